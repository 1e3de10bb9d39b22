"""Public bug reports, each reduced to a case."""
