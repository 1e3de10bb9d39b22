# Small nodes under Calico, as kops sets them up.
version: 1
networking:
  calico:
    cpuRequest: 100m
nodeGroups:
  - {name: nodes, size: 2, min: 2, max: 10, cpu: 2, memory: 4Gi}
