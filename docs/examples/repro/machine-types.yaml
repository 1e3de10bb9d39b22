version: 1
types:
  cx32: {cpu: 4, memory: 8Gi}
  gex44: {cpu: 14, memory: 64Gi, gpus: 1, pods: 110, arch: amd64}
