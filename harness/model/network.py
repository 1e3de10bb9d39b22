"""Addresses that depend on who is asking, because on kind the cluster has a loopback of its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Address:
    """Where a server on this machine must listen for certain clients, and what those dial."""

    listen: str = "127.0.0.1"
    dial: str = "127.0.0.1"


ON_LOOPBACK = Address()


@dataclass(frozen=True)
class Port:
    """A port for a subject to serve on."""

    address: Address
    """Where the subject listens, and what the API server dials to reach it."""
    number: int
    from_harness: tuple[str, int]
