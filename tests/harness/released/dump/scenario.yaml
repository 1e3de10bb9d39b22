format: scalecheck-scenario
version: 1
flags: [--expander=priority, --skip-nodes-with-local-storage=false]
nodeGroups:
- name: general
  size: 2
  min: 1
  max: 2
  cpu: '4'
  memory: 15896020Ki
  pods: 58
  reserved: {cpu: 80m, memory: '1041235968'}
  labels: {eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
expanderPriorities:
  50: [(^|/)general$]
  10: [(^|/)general$]
workloads:
- kind: ReplicaSet
  name: cache
  namespace: shop
  nodes: [general-1]
  template:
    spec:
      containers:
      - name: cache
        resources:
          requests: {cpu: 500m}
      volumes:
      - name: data
        emptyDir: {}
- kind: ReplicaSet
  name: api
  namespace: shop
  nodes: [general-2]
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        resources:
          requests: {cpu: 500m}
