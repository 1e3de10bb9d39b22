# Command: scalecheck repro group-over-zones.yaml
# Right: the group adds nodes in all three zones, and ends with 9 and no pod pending.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: eu-west-1}
managedNodeGroups:
  - {name: general, instanceType: m5.xlarge, minSize: 3, maxSize: 20, desiredCapacity: 3, availabilityZones: [eu-west-1a, eu-west-1b, eu-west-1c]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 9
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
      containers: [{name: web, resources: {requests: {cpu: 3}}}]
