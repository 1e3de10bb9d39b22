# The autoscaling.k8s.io/v1 API. The schema has upstream's types, closed sets of values and bounds. The other rules
# between fields are left to the admission controller under test.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalers.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, a stand-in for test clusters
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscaler
    plural: verticalpodautoscalers
    singular: verticalpodautoscaler
    shortNames: [vpa]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.updatePolicy.updateMode}
        - {name: CPU, type: string, jsonPath: ".status.recommendation.containerRecommendations[0].target.cpu"}
        - {name: Memory, type: string, jsonPath: ".status.recommendation.containerRecommendations[0].target.memory"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetRef]
              properties:
                targetRef:
                  type: object
                  required: [kind, name]
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                recommenders:
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                startupBoost: &boost
                  type: object
                  properties:
                    cpu:
                      type: object
                      required: [type]
                      properties:
                        type: {type: string, enum: [Factor, Quantity]}
                        factor: {type: integer, format: int32}
                        quantity: &quantity
                          x-kubernetes-int-or-string: true
                          pattern: '^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?(\d+\.?\d*|\.\d+))?$'
                        durationSeconds: {type: integer, format: int32}
                      x-kubernetes-validations:
                        - rule: "self.type == 'Factor' ? has(self.factor) && !has(self.quantity)
                            : has(self.quantity) && !has(self.factor)"
                          message: set the one of factor and quantity that type names
                updatePolicy:
                  type: object
                  properties:
                    updateMode: {type: string, enum: ["Off", Initial, Recreate, InPlaceOrRecreate, InPlace, Auto]}
                    minReplicas: {type: integer, format: int32}
                    evictAfterOOMSeconds: {type: integer, format: int32, minimum: 1}
                    evictionRequirements:
                      type: array
                      items:
                        type: object
                        required: [resources, changeRequirement]
                        properties:
                          resources: &names {type: array, items: {type: string}}
                          changeRequirement:
                            type: string
                            enum: [TargetHigherThanRequests, TargetLowerThanRequests]
                resourcePolicy:
                  type: object
                  properties:
                    containerPolicies:
                      type: array
                      items:
                        type: object
                        properties:
                          containerName: {type: string}
                          mode: {type: string, enum: [Auto, "Off"]}
                          minAllowed: &amounts
                            type: object
                            additionalProperties: *quantity
                          maxAllowed: *amounts
                          controlledResources: *names
                          controlledValues: {type: string, enum: [RequestsAndLimits, RequestsOnly]}
                          oomBumpUpRatio: *quantity
                          oomMinBumpUp: *quantity
                          memoryAggregationIntervalSeconds: {type: integer, format: int32, minimum: 1}
                          memoryAggregationIntervalCount: {type: integer, format: int64, minimum: 1}
                          startupBoost: *boost
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64, minimum: 0}
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
                      lastTransitionTime: {type: string, format: date-time}
                recommendation:
                  type: object
                  properties:
                    containerRecommendations:
                      type: array
                      items:
                        type: object
                        required: [target]
                        properties:
                          containerName: {type: string}
                          target: *amounts
                          lowerBound: *amounts
                          upperBound: *amounts
                          uncappedTarget: *amounts
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalercheckpoints.autoscaling.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, a stand-in for test clusters
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names:
    kind: VerticalPodAutoscalerCheckpoint
    plural: verticalpodautoscalercheckpoints
    singular: verticalpodautoscalercheckpoint
    shortNames: [vpacheckpoint]
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                vpaObjectName: {type: string}
                containerName: {type: string}
            status:
              type: object
              properties:
                version: {type: string}
                totalSamplesCount: {type: integer}
                lastUpdateTime: &time {type: string, format: date-time, nullable: true}
                firstSampleStart: *time
                lastSampleStart: *time
                cpuHistogram: &histogram
                  type: object
                  properties:
                    referenceTimestamp: *time
                    totalWeight: {type: number}
                    bucketWeights: {type: object, x-kubernetes-preserve-unknown-fields: true}
                memoryHistogram: *histogram
