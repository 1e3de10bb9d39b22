"""A fake gRPC expander, which a Cluster Autoscaler asks which node group to grow."""

from .server import Expander, Offer

__all__ = ["Expander", "Offer"]
