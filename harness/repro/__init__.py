"""From a bug report to a replay.

`readers` turn what was pasted into a `format.Scenario`. `loader` builds its cluster, `replay` runs the subjects on it,
and `render` tells the outcome.
"""
