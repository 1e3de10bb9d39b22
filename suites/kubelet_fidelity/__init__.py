"""The fake kubelet reports what a real one does. These cases run only on kind."""
