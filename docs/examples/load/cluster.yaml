version: 1
nodeGroups:
  - {name: workers, size: 2, min: 1, max: 12, cpu: 4, memory: 16Gi, price: 0.19}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: web
          resources: {requests: {cpu: 1, memory: 2Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: report, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: report
          resources: {requests: {cpu: 3500m, memory: 8Gi}}
