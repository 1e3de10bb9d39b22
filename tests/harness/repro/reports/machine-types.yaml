# Command: scalecheck repro machine-types.yaml
# Right: all three types are known.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: eu-west-1}
managedNodeGroups:
  - {name: cheap, instanceTypes: [m5d.large, m5.large], minSize: 1, maxSize: 3}
  - {name: wide, instanceType: m5.16xlarge, minSize: 0, maxSize: 3}
  - {name: training, instanceType: p5.48xlarge, minSize: 0, maxSize: 1}
