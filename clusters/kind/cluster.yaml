# What every kind cluster starts from. The harness adds its ports, its shared folder and the control plane's flags.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
networking:
  apiServerAddress: 127.0.0.1
  apiServerPort: -1 # The engine chooses, so parallel workers cannot collide.
  # The only real pods use the node's own network. These two would put a DaemonSet's pod on every fake node.
  disableDefaultCNI: true
  kubeProxyMode: none
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    containerLogMaxSize: 10Gi # Rotation would move a subject's log under its reader.
    rotateCertificates: false # No controller would sign the request.
