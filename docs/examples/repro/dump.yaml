# kubectl get nodes,pods -A -o yaml, cut down
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-1-11.ec2.internal
      labels: {eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
    spec: {providerID: "aws:///eu-west-1a/i-0aaaaaaaaaaaaaaa1"}
    status:
      capacity: {cpu: "4", memory: 15896020Ki, pods: "58"}
      allocatable: {cpu: 3920m, memory: 14879188Ki, pods: "58"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-1-12.ec2.internal
      labels: {eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
    spec: {providerID: "aws:///eu-west-1a/i-0aaaaaaaaaaaaaaa2"}
    status:
      capacity: {cpu: "4", memory: 15896020Ki, pods: "58"}
      allocatable: {cpu: 3920m, memory: 14879188Ki, pods: "58"}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: cache-0
      namespace: shop
      ownerReferences: [{kind: StatefulSet, name: cache, controller: true}]
    spec:
      nodeName: ip-10-0-1-11.ec2.internal
      containers:
        - {name: cache, image: "cache:7", resources: {requests: {cpu: 500m}}}
      volumes: [{name: data, emptyDir: {}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: api-6d4b75cb6d-x2x7k
      namespace: shop
      labels: {app: api, pod-template-hash: 6d4b75cb6d}
      ownerReferences: [{kind: ReplicaSet, name: api-6d4b75cb6d, controller: true}]
    spec:
      nodeName: ip-10-0-1-12.ec2.internal
      containers:
        - {name: api, image: "api:3", resources: {requests: {cpu: 500m}}}
    status: {phase: Running}
