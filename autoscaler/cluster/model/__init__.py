"""What the autoscaler knows about the cluster and the cloud, as plain values."""
