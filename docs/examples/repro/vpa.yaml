apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: search
          resources:
            requests: {cpu: 500m, memory: 1Gi}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: search}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
  updatePolicy: {updateMode: Recreate, minReplicas: 1}
  resourcePolicy:
    containerPolicies:
      - {containerName: search, controlledResources: [cpu], maxAllowed: {cpu: 3}}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: search-7c9f8d6b5-k2v9q}
containers:
  - name: search
    usage: {cpu: 2900000000n, memory: 800Mi}
