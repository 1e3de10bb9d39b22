"""The recommender's post-processor that gives pinned workloads whole CPUs."""
