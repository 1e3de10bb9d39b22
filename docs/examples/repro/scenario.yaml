format: scalecheck-scenario
version: 1
flags: [--scale-down-utilization-threshold=0.6]
nodeGroups:            # As in a shape. Its nodes are called workers-1, workers-2 and so on.
  - {name: workers, size: 2, min: 1, max: 5, cpu: 4, memory: 16Gi}
nodes:                 # How single nodes depart from their group: also labels, taints, capacity, cordoned, ready.
  workers-2:
    annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}
workloads:
  - kind: ReplicaSet   # A ReplicaSet, a DaemonSet or a Pod can say where its pods start.
    name: web
    replicas: 2
    nodes: [workers-1, workers-2]
    template:
      metadata:
        labels: {app: web}
      spec:
        containers:
          - name: web
            resources:
              requests: {cpu: 1}
objects:
  - kind: PodDisruptionBudget
    metadata: {name: web}
    spec:
      minAvailable: 2
      selector:
        matchLabels: {app: web}
