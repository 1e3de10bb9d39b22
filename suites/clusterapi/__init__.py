"""What is particular to the Cluster API provider."""
