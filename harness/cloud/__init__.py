"""The fake cloud: one model, with a thin front for each protocol."""
