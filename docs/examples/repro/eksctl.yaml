apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: eu-west-1}
managedNodeGroups:
  - name: general
    instanceType: m5.xlarge
    minSize: 1
    maxSize: 4
    desiredCapacity: 1
  - name: gpu
    instanceType: g4dn.xlarge
    minSize: 0
    maxSize: 2
    desiredCapacity: 0
    labels: {k8s.amazonaws.com/accelerator: nvidia-tesla-t4}
    taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
