# Command: scalecheck repro from-zero.yaml --node-group w=m5.large:0:5
# Right: w 0 -> 3, no pod pending.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: main, image: demo, resources: {requests: {cpu: 1500m}}}]
