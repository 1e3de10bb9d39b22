"""The Python Vertical Pod Autoscaler: three programs, `recommender`, `updater` and `admission`."""
