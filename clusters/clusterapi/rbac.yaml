# What a Cluster Autoscaler may do to Cluster API. It marks Machines and sets replicas, and cannot delete anything.
# Nothing is granted that upstream's own manifests, chart and instructions do not grant.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-autoscaler-management}
rules:
  - {apiGroups: [cluster.x-k8s.io], resources: [machinesets], verbs: [get, list, watch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machines], verbs: [get, list, update, watch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments/scale], verbs: [get, patch, update]}
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [fakemachinetemplates, oldermachinetemplates]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-autoscaler-management}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-autoscaler-management}
subjects: [{kind: ServiceAccount, name: cluster-autoscaler, namespace: kube-system}]
