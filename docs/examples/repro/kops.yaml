apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo.example.com}
spec:
  networking:
    calico: {cpuRequest: 250m}
  clusterAutoscaler:
    enabled: true
    expander: least-waste
    scaleDownUtilizationThreshold: "0.6"
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels: {kops.k8s.io/cluster: demo.example.com}
spec:
  role: Node
  machineType: m5.xlarge
  minSize: 1
  maxSize: 10
  subnets: [eu-west-1a]
  nodeLabels: {tier: general}
  cloudLabels:
    k8s.io/cluster-autoscaler/node-template/label/tier: general
