"""Evicts or resizes the pods whose requests are far from their recommendation."""
