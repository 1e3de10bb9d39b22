"""What is particular to the Azure provider."""
