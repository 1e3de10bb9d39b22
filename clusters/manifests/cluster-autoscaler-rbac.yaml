# What a Cluster Autoscaler may do. It reads what the scheduler reads, and cannot delete a pod or a node.
# Nothing is granted that upstream's own manifests, chart and FAQ do not grant.
apiVersion: v1
kind: ServiceAccount
metadata: {name: cluster-autoscaler, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-autoscaler}
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers, services]
    verbs: &read [get, list, watch]
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: *read}
  - {apiGroups: [batch], resources: [jobs], verbs: *read}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceclaims, resourceslices], verbs: *read}
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: *read
  - {apiGroups: [""], resources: [nodes], verbs: [update]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [""], resources: [podtemplates], verbs: [create, get, list, update, watch]}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers, capacityquotas, provisioningrequests], verbs: *read}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [delete]}
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [capacitybuffers/status, capacityquotas/status, provisioningrequests/status]
    verbs: [patch, update]
  # In any namespace, because --namespace moves its status, its priorities and its lease.
  - {apiGroups: [""], resources: [configmaps], verbs: [create, delete, get, list, update, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-autoscaler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-autoscaler}
subjects: [{kind: ServiceAccount, name: cluster-autoscaler, namespace: kube-system}]
