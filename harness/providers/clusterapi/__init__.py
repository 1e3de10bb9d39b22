"""The `clusterapi` provider: groups are MachineDeployments, and the autoscaler changes their replicas."""
