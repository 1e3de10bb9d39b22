"""Both sides of every default timer, shown by moving the clock."""
