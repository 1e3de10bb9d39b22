# Command: scalecheck repro rollout.yaml --node-group w=m5.large:1:5:2
# Right: w 2 -> 4.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: shop}}
  strategy: {canary: {}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: main, image: demo, resources: {requests: {cpu: 1500m}}}]
