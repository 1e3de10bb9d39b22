# Command: scalecheck repro no-disk.yaml --node-group w=m5.large:1:5
# Right: the pod runs on the first node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: scratch}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: scratch}}
    spec:
      containers: [{name: main, image: demo, resources: {requests: {cpu: 100m, ephemeral-storage: 1Gi}}}]
