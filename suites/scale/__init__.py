"""A thousand nodes or pods. These cases run only when asked for."""
