"""Which node groups count as similar, and how a scale-up is shared among them."""
