"""Child processes and the local resources that they need."""
