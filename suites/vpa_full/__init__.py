"""The three VPA programs at once: requests follow usage."""
