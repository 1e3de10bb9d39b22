"""Which proxy the environment names for a server, by the rules of Go's HTTP client."""

import ipaddress
import os
from contextlib import suppress
from urllib import request
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def https_proxy(server: str) -> str:
    """The proxy for the URL `server`, or nothing. Loopback never goes through one."""
    url = urlsplit(server)
    host, exempt = url.hostname or "", [entry.strip() for entry in _variable("NO_PROXY").split(",")]
    if url.scheme != "https" or is_loopback(host) or "*" in exempt or any(_within(host, each) for each in exempt):
        return ""
    # The standard library matches names and ports, but not networks.
    names = {"no": ",".join(entry.removeprefix("*") for entry in exempt)}
    address = f"[{host}]" if ":" in host else host
    by_name = request.proxy_bypass_environment(f"{address}:{url.port or 443}", names)  # type: ignore[attr-defined]
    return "" if by_name else _variable("HTTPS_PROXY")


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _within(host: str, network: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    return False
