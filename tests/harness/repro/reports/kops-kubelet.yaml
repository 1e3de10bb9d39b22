# Command: scalecheck repro kops-kubelet.yaml
# Right: 1400m is allocatable, so workers 1 -> 2.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo.example.com}
spec:
  kubelet: {maxPods: 20, kubeReserved: {cpu: 600m}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: workers}
spec: {role: Node, machineType: m5.large, minSize: 1, maxSize: 4}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers: [{name: main, image: demo, resources: {requests: {cpu: 900m}}}]
