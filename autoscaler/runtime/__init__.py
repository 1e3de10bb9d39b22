"""What both autoscalers stand on: flags, logging, the Kubernetes API, leader election and the monitoring server.

Start-up time is paid by every conformance case, so nothing is re-exported here: import the module you need.
"""
