"""Decisions: functions of a snapshot, the options and a given time. Nothing here does I/O or reads a clock."""
