# Command: scalecheck repro eks-pods-per-node.yaml
# Right: EKS's default CNI gives a t3.medium 17 pods, so small 1 -> 3.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: eu-west-1}
managedNodeGroups:
  - {name: small, instanceType: t3.medium, minSize: 1, maxSize: 4}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: idle}
spec:
  replicas: 40
  template:
    metadata: {labels: {app: idle}}
    spec:
      containers: [{name: main, image: demo, resources: {}}]
