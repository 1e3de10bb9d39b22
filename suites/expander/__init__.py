"""The gRPC expander: a server of the operator's own that picks the group to grow."""
