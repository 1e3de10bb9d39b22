# Command: scalecheck repro priorities-unused.yaml --node-group wide=m5.4xlarge:0:3 --node-group narrow=m5.large:1:5
# Right: a note that the priorities do nothing without the priority expander.
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
data:
  priorities: |
    90: [wide]
    1: [narrow]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: main, image: demo, resources: {requests: {cpu: 1500m}}}]
