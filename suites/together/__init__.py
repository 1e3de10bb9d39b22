"""The Cluster Autoscaler and the VPA in one cluster."""
