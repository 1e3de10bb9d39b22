# Command: scalecheck repro flux.yaml --node-group w=m5.large:1:5:3
# Right: scale-down is off, so w stays at 3.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: scaler, namespace: ops}
spec:
  chart: {spec: {chart: cluster-autoscaler}}
  values:
    extraArgs: {scale-down-enabled: false}
