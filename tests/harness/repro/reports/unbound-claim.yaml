# Command: scalecheck repro unbound-claim.yaml
# Right: db-0 stays pending on its claim, and nothing grows.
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
    nodeName: n1
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: db-0
    namespace: shop
    labels: {app: db}
    ownerReferences:
    - {kind: StatefulSet, name: db, controller: true}
  spec:
    containers:
    - name: c
      image: x
      resources:
        requests: {cpu: '2'}
    volumes:
    - name: d
      persistentVolumeClaim: {claimName: data}
  status:
    phase: Pending
    conditions:
    - {type: PodScheduled, status: 'False', reason: Unschedulable, message: pod has
        unbound immediate PersistentVolumeClaims}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: shop}
  spec:
    storageClassName: gp2-immediate
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1Gi}
  status: {phase: Pending}
