apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: scaler, namespace: ops}
spec:
  chart: {spec: {chart: cluster-autoscaler}}
  values:
    extraArgs: {scale-down-enabled: false}
