"""Counts a subject's loops, and holds it between them: at a call, at a write or, failing both, only by a metric."""
