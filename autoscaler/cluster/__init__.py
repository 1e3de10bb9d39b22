"""A Cluster Autoscaler. `model` and `decide` are pure; `providers` and `kube` do the I/O; `loop` joins them."""
