"""The VPA admission controller: the requests of new pods, and the validity of VPA objects."""
