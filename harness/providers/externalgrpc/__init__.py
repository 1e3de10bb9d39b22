"""The `externalgrpc` provider: the autoscaler calls the fake cloud over gRPC."""
