"""From a bug report to a replay.

`reading` turns what was pasted into a `scenario.Scenario`, and `running` plays one on a stage for an `outcome.Outcome`.
"""
