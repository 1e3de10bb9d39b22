"""Talking to a control plane: its API, its etcd and its audit log."""
