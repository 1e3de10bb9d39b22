"""The VPA updater: which pods it evicts or resizes, given a recommendation."""
