# What each VPA component may do. A subject that needs more fails its cases with the API server's refusal in its log.
# No component is granted anything that upstream's own manifest does not grant it.
apiVersion: v1
kind: ServiceAccount
metadata: {name: vpa-recommender, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: vpa-updater, namespace: kube-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: vpa-admission, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vpa-target-reader}
rules:
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
  - {apiGroups: ["*"], resources: ["*/scale"], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vpa-target-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vpa-target-reader}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
  - {kind: ServiceAccount, name: vpa-admission, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vpa-recommender}
rules:
  - {apiGroups: [""], resources: [events, pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers/status], verbs: [patch]}
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalercheckpoints]
    verbs: [create, delete, list, patch, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vpa-recommender}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vpa-recommender}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vpa-updater}
rules:
  - {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, patch, watch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [vpa-admission-controller], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vpa-updater}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vpa-updater}
subjects:
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: vpa-admission}
rules:
  - {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [create]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [vpa-webhook-config]
    verbs: [delete, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: vpa-admission}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vpa-admission}
subjects:
  - {kind: ServiceAccount, name: vpa-admission, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: vpa-recommender-lease, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-recommender, vpa-recommender-lease]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: vpa-recommender-lease, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vpa-recommender-lease}
subjects:
  - {kind: ServiceAccount, name: vpa-recommender, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: vpa-updater-lease, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-updater]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: vpa-updater-lease, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vpa-updater-lease}
subjects:
  - {kind: ServiceAccount, name: vpa-updater, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: vpa-admission-lease, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [vpa-admission-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: vpa-admission-lease, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vpa-admission-lease}
subjects:
  - {kind: ServiceAccount, name: vpa-admission, namespace: kube-system}
