# As much of Cluster API as a Cluster Autoscaler reads. Each release asks for the preferred version, which is v1beta2.
#
# No webhook converts between versions. An object is kept in the version `stored`, which has the fields of all the
# others, and the API server prunes it to the schema of the version that a client asks for.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: machinedeployments.cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {kind: MachineDeployment, plural: machinedeployments, shortNames: [md]}
  versions:
    - &stored
      name: stored
      served: true
      storage: true
      schema: {openAPIV3Schema: &open {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
      additionalPrinterColumns: [{name: Replicas, type: integer, jsonPath: .spec.replicas}]
    - <<: *stored
      name: v1beta2
      storage: false
      schema:
        openAPIV3Schema:
          <<: *open
          properties:
            spec:
              <<: *open
              properties:
                template:
                  <<: *open
                  properties:
                    spec:
                      <<: *open
                      properties:
                        infrastructureRef:
                          type: object
                          properties: {apiGroup: &text {type: string}, kind: *text, name: *text}
    - &older
      <<: *stored
      name: v1beta1
      storage: false
      schema:
        openAPIV3Schema:
          <<: *open
          properties:
            spec:
              <<: *open
              properties:
                template:
                  <<: *open
                  properties:
                    spec:
                      <<: *open
                      properties:
                        infrastructureRef:
                          type: object
                          properties: {apiVersion: *text, kind: *text, name: *text}
    - {<<: *older, name: v1alpha3}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: machinesets.cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {kind: MachineSet, plural: machinesets, shortNames: [ms]}
  # An autoscaler reads only the revision and the replicas of a MachineSet that has an owner, and those never moved.
  versions:
    - &stored
      name: stored
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
    - {<<: *stored, name: v1beta2, storage: false}
    - {<<: *stored, name: v1beta1, storage: false}
    - {<<: *stored, name: v1alpha3, storage: false}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: machines.cluster.x-k8s.io}
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {kind: Machine, plural: machines, shortNames: [ma]}
  versions:
    - &stored
      name: stored
      served: true
      storage: true
      schema: {openAPIV3Schema: &open {type: object, x-kubernetes-preserve-unknown-fields: true}}
      additionalPrinterColumns: [{name: Phase, type: string, jsonPath: .status.phase}]
    - <<: *stored
      name: v1beta2
      storage: false
      schema:
        openAPIV3Schema:
          <<: *open
          properties:
            status:
              type: object
              properties:
                phase: &text {type: string}
                nodeRef: {type: object, properties: {name: *text}}
                deprecated: *open
    - &older
      <<: *stored
      name: v1beta1
      storage: false
      schema:
        openAPIV3Schema:
          <<: *open
          properties:
            status:
              type: object
              properties: {phase: *text, nodeRef: *open, failureReason: *text, failureMessage: *text}
    - {<<: *older, name: v1alpha3}
---
# Two infrastructure providers share an API group. Its preferred version is v1beta2, which only the first has.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fakemachinetemplates.infrastructure.cluster.x-k8s.io}
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: FakeMachineTemplate, plural: fakemachinetemplates}
  versions:
    - &current
      name: v1beta2
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    - {<<: *current, name: v1beta1, storage: false}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: oldermachinetemplates.infrastructure.cluster.x-k8s.io}
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: OlderMachineTemplate, plural: oldermachinetemplates}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
