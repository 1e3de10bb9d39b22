"""Cluster shapes and manifests."""
