"""Which nodes go, when, and how they are drained."""
