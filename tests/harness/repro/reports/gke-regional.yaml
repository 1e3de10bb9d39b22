# Command: scalecheck repro gke-regional.yaml
# Right: three zonal groups of 1 to 3, so 3 -> 6 nodes and no pod pending.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: gke-0
    labels: {kubernetes.io/hostname: gke-0, kubernetes.io/os: linux, topology.kubernetes.io/zone: us-central1-a,
      cloud.google.com/gke-nodepool: default-pool}
  spec: {}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: gke-1
    labels: {kubernetes.io/hostname: gke-1, kubernetes.io/os: linux, topology.kubernetes.io/zone: us-central1-b,
      cloud.google.com/gke-nodepool: default-pool}
  spec: {}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: gke-2
    labels: {kubernetes.io/hostname: gke-2, kubernetes.io/os: linux, topology.kubernetes.io/zone: us-central1-c,
      cloud.google.com/gke-nodepool: default-pool}
  spec: {}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-0
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: '3'}
    nodeName: gke-0
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-1
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: '3'}
    nodeName: gke-1
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-2
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: '3'}
    nodeName: gke-2
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-p0
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: '3'}
  status: {phase: Pending}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-p1
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: '3'}
  status: {phase: Pending}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-p2
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {kind: ReplicaSet, name: web, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: '3'}
  status: {phase: Pending}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: cluster-autoscaler-status, namespace: kube-system}
  data: {status: "autoscalerStatus: Running\nnodeGroups:\n- health:\n    cloudProviderTarget:\
      \ 1\n    maxSize: 3\n    minSize: 1\n    status: Healthy\n  name: https://www.googleapis.com/compute/v1/projects/p/zones/us-central1-a/instanceGroups/gke-prod-default-pool-0a1b2c3d-grp\n\
      - health:\n    cloudProviderTarget: 1\n    maxSize: 3\n    minSize: 1\n    status:\
      \ Healthy\n  name: https://www.googleapis.com/compute/v1/projects/p/zones/us-central1-b/instanceGroups/gke-prod-default-pool-1a1b2c3d-grp\n\
      - health:\n    cloudProviderTarget: 1\n    maxSize: 3\n    minSize: 1\n    status:\
      \ Healthy\n  name: https://www.googleapis.com/compute/v1/projects/p/zones/us-central1-c/instanceGroups/gke-prod-default-pool-2a1b2c3d-grp\n"}
