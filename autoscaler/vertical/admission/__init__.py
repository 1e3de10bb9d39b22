"""The webhook that sets the requests of new pods and checks VPA objects."""
