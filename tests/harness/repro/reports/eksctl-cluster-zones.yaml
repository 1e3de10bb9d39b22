# Command: scalecheck repro eksctl-cluster-zones.yaml
# Right: one pod in each zone.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: eu-west-1}
availabilityZones: [eu-west-1a, eu-west-1b]
managedNodeGroups:
  - {name: general, instanceType: m5.large, minSize: 2, maxSize: 4}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: shop}}
    spec:
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: shop}}}]
      containers: [{name: main, image: demo, resources: {requests: {cpu: 100m}}}]
