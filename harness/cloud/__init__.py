"""The fake cloud: one model of node groups and their machines, which knows nothing of any provider."""
