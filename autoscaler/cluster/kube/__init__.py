"""The Kubernetes side: what is watched, and every write."""
