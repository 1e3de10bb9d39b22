# Command: scalecheck repro eksctl-selector.yaml
# Right: 8 CPU / 32Gi machines, and the pod runs.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: eu-west-1}
managedNodeGroups:
  - {name: large, minSize: 1, maxSize: 3, instanceSelector: {vCPUs: 8, memory: 32GiB}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: main, image: demo, resources: {requests: {cpu: "4"}}}]
