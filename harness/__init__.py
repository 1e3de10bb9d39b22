"""A pytest conformance harness for Kubernetes autoscalers."""
