# What a Cluster Autoscaler may do to Cluster API. It marks Machines and sets replicas, and cannot delete anything.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-autoscaler-management}
rules:
  - {apiGroups: [cluster.x-k8s.io], resources: [machinesets], verbs: [get, list, watch]}
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinedeployments/scale, machines]
    verbs: [get, list, patch, update, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-autoscaler-management}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-autoscaler-management}
subjects: [{kind: ServiceAccount, name: cluster-autoscaler, namespace: kube-system}]
