# Command: scalecheck repro capi-topology.yaml
# Right: group general, 1..4, 4 CPU, 16Gi.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    class: standard
    version: v1.31.0
    workers:
      machineDeployments:
        - class: worker
          name: general
          metadata:
            annotations:
              cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
              cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "4"
              capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
              capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi
