"""When groups grow, which one does, and how far."""
