"""What is particular to the AWS provider."""
