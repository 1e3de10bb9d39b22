"""What the autoscaler does when the cloud, its nodes or it itself goes wrong."""
