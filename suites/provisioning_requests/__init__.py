"""ProvisioningRequests, which ask whether a set of pods has room, or for all the nodes that it needs at once."""
