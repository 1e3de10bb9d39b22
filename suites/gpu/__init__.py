"""GPU nodes, which turn Ready before their device plugin advertises a GPU."""
