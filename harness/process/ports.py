"""Loopback ports for programs that cannot be handed a socket."""

import ephemeral_port_reserve

LOOPBACK = "127.0.0.1"


def free_port(host: str = LOOPBACK) -> int:
    """A port that the kernel gives to nobody else for a minute, so parallel workers cannot collide."""
    port: int = ephemeral_port_reserve.reserve(host)
    return port
