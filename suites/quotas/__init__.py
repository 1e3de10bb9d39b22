"""CapacityQuotas, which limit the nodes that a label selector matches."""
