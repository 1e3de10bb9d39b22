"""What is particular to the externalgrpc provider."""
