"""What happened in a case, loop by loop."""
