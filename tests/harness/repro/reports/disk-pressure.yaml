# Command: scalecheck repro disk-pressure.yaml
# Right: the pod cannot use n1, so a node is added.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    labels: {kubernetes.io/hostname: n1, kubernetes.io/os: linux, topology.kubernetes.io/zone: eu-west-1a,
      eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
  spec:
    taints:
    - {key: node.kubernetes.io/disk-pressure, effect: NoSchedule}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
    - {type: DiskPressure, status: 'True'}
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
        requests: {cpu: 2500m}
  status: {phase: Pending}
