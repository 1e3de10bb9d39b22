# An ordinary group, and a tainted GPU group that scales from zero.
version: 1
gpuLabel: k8s.amazonaws.com/accelerator
nodeGroups:
  - {name: general, size: 1, min: 1, max: 10}
  - name: gpu
    max: 4
    cpu: 8
    memory: 32Gi
    gpus: 2
    labels: {k8s.amazonaws.com/accelerator: nvidia-tesla-t4}
    taints: ["nvidia.com/gpu:NoSchedule"]
