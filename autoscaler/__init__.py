"""The default subjects: a Cluster Autoscaler (`cluster`) and a Vertical Pod Autoscaler (`vertical`)."""
