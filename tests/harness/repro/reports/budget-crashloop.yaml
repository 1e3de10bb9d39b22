# Command: scalecheck repro budget-crashloop.yaml
# Right: one replica is not ready, the budget allows nothing, and n1 stays.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    labels: {kubernetes.io/hostname: n1, kubernetes.io/os: linux, topology.kubernetes.io/zone: eu-west-1a,
      eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
  spec: {}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: n2
    labels: {kubernetes.io/hostname: n2, kubernetes.io/os: linux, topology.kubernetes.io/zone: eu-west-1a,
      eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
  spec: {}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-a
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: 500m}
    nodeName: n1
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-b
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: 500m}
    nodeName: n2
  status:
    phase: Running
    conditions:
    - {type: Ready, status: 'False'}
    containerStatuses:
    - name: c
      ready: false
      restartCount: 40
      state:
        waiting: {reason: CrashLoopBackOff}
- apiVersion: v1
  kind: Pod
  metadata:
    name: big
    namespace: shop
    labels: {app: big}
    ownerReferences:
    - {kind: ReplicaSet, name: big, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: 2500m}
    nodeName: n2
  status: {phase: Running}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec:
    maxUnavailable: 1
    selector:
      matchLabels: {app: web}
  status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 2}
