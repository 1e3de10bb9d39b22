format: scalecheck-scenario
version: 1
flags: [--expander=priority, --skip-nodes-with-local-storage=false]
nodeGroups:
- name: general
  size: 1
  min: 1
  max: 2
  cpu: '4'
  memory: 16Gi
  resources: {ephemeral-storage: 80Gi}
  labels: {node.kubernetes.io/instance-type: m5.xlarge, beta.kubernetes.io/instance-type: m5.xlarge, alpha.eksctl.io/nodegroup-name: general,
    eks.amazonaws.com/nodegroup: general, eks.amazonaws.com/capacityType: ON_DEMAND}
- name: gpu
  size: 0
  min: 0
  max: 2
  cpu: '4'
  memory: 16Gi
  gpus: 1
  resources: {ephemeral-storage: 80Gi}
  labels: {node.kubernetes.io/instance-type: g4dn.xlarge, beta.kubernetes.io/instance-type: g4dn.xlarge, alpha.eksctl.io/nodegroup-name: gpu,
    eks.amazonaws.com/nodegroup: gpu, eks.amazonaws.com/capacityType: ON_DEMAND, k8s.amazonaws.com/accelerator: nvidia-tesla-t4}
  taints: ['nvidia.com/gpu:NoSchedule']
expanderPriorities:
  50: [(^|/)general$]
  10: [(^|/)general$, (^|/)gpu$]
workloads:
- kind: Deployment
  name: web
  namespace: shop
  replicas: 6
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        resources:
          requests: {cpu: 1900m, memory: 1Gi}
- kind: Job
  name: reindex
  namespace: shop
  template:
    spec:
      containers:
      - name: reindex
        resources:
          requests: {cpu: '12'}
objects:
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec:
    maxUnavailable: 1
    selector:
      matchLabels: {app: web}
