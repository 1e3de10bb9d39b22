# Command: scalecheck repro whole-node.yaml
# Right: once an m5.xlarge has booted, less than 4 cores are allocatable, so the pod stays pending.
managedNodeGroups:
  - {name: general, instanceType: m5.xlarge, minSize: 0, maxSize: 5, desiredCapacity: 0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: whole}
spec:
  template:
    spec:
      containers: [{name: web, resources: {requests: {cpu: 4, memory: 15Gi}}}]
