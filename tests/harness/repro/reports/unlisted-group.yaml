# Command: scalecheck repro unlisted-group.yaml
# Right: the autoscaler's status does not list `system`, so it is not managed and keeps 2 nodes.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: sys1
    labels: {kubernetes.io/hostname: sys1, kubernetes.io/os: linux, topology.kubernetes.io/zone: eu-west-1a,
      eks.amazonaws.com/nodegroup: system, node.kubernetes.io/instance-type: m5.xlarge}
  spec: {}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: sys2
    labels: {kubernetes.io/hostname: sys2, kubernetes.io/os: linux, topology.kubernetes.io/zone: eu-west-1a,
      eks.amazonaws.com/nodegroup: system, node.kubernetes.io/instance-type: m5.xlarge}
  spec: {}
  status:
    capacity: {cpu: '4', memory: 16Gi, pods: '58'}
    allocatable: {cpu: 3920m, memory: 15Gi, pods: '58'}
    conditions:
    - {type: Ready, status: 'True'}
- apiVersion: v1
  kind: Node
  metadata:
    name: app1
    labels: {kubernetes.io/hostname: app1, kubernetes.io/os: linux, topology.kubernetes.io/zone: eu-west-1a,
      eks.amazonaws.com/nodegroup: apps, node.kubernetes.io/instance-type: m5.xlarge}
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
        requests: {cpu: 2500m}
    nodeName: app1
  status: {phase: Running}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: cluster-autoscaler-status, namespace: kube-system}
  data: {status: "autoscalerStatus: Running\nnodeGroups:\n- health:\n    cloudProviderTarget:\
      \ 1\n    maxSize: 5\n    minSize: 1\n    status: Healthy\n  name: eks-apps-4ac2f1\n"}
