# A controller that no VPA knows by name, and can reach only through its scale subresource.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: herds.scalecheck.invalid
spec:
  group: scalecheck.invalid
  scope: Namespaced
  names: {kind: Herd, plural: herds}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .spec.selector
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
