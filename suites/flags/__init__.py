"""How many empty nodes go at once: --max-empty-bulk-delete (E) and --max-scale-down-parallelism (P)."""
