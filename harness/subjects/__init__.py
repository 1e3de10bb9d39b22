"""The programs under test, all found, probed and started in the same way."""
