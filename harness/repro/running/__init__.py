"""Builds a scenario's cluster, and runs the subjects on it."""
