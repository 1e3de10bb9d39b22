"""A gRPC channel to a server that the operator runs beside the autoscaler."""

import grpc

from ...runtime.flags import parse_address
from ...runtime.proxies import is_loopback


def open_channel(address: str, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
    """Raises `ValueError` for an address that is not `host:port`."""
    try:
        host, port = parse_address(address)
    except ValueError as error:
        raise ValueError(f"address {address!r}: {error}") from None
    target = address if host else f"localhost:{port}"
    options = [
        ("grpc.enable_http_proxy", int(bool(host) and not is_loopback(host))),
        ("grpc.max_receive_message_length", -1),
        # By default gRPC waits up to two minutes before it tries a server that has come back.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
    ]
    return grpc.secure_channel(target, credentials, options) if credentials else grpc.insecure_channel(target, options)
