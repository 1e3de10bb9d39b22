"""What one case runs on: its fakes and subjects, the waits, the cluster's rest, the clock and the invariants."""
