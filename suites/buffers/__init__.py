"""CapacityBuffers, which keep room for pods that do not exist yet."""
