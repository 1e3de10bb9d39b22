"""Conformance cases, a folder per behaviour."""
