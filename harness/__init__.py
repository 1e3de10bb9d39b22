"""A pytest conformance harness for Kubernetes autoscalers.

PYTEST_DONT_REWRITE: the command and remote workers import this package before pytest does, which would warn of it.
"""
