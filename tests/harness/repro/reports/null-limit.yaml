# Command: scalecheck repro null-limit.yaml --node-group w=m5.large:1:5
# Right: no CPU limit.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
        - name: main
          image: demo
          resources:
            requests: {cpu: 250m}
            limits: {cpu: null, memory: 1Gi}
