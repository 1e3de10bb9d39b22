"""Turns what a reporter pasted into a scenario. It is all data: nothing here runs or fetches any of it."""
