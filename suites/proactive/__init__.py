"""Proactive scale-up, which adds nodes for the replicas that no scheduler has judged yet."""
