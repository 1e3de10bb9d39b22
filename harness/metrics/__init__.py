"""A fake `metrics.k8s.io` that replays scripted usage with its own timestamps."""
