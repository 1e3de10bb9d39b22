"""Who we are to the API server: a token and a client certificate, from files or from a credential plugin."""

import os
import ssl
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec

from . import clock

_EXPIRY_MARGIN = 10
"""Seconds before its end at which a credential is replaced, so that it cannot expire on its way."""


class Identity(NamedTuple):
    token: str
    tls: ssl.SSLContext


class Source(Protocol):
    def current(self) -> Identity:
        """Raises `OSError`."""

    def reject(self, identity: Identity) -> None:
        """The server has answered 401 to this identity."""


def tls_context(authority: bytes, insecure: bool, certificate: bytes, key: bytes) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if insecure:
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
    elif authority:
        tls.load_verify_locations(cadata=authority.decode())
    else:
        tls.load_default_certs()
    if certificate:
        # OpenSSL takes a key only from a path. An anonymous file keeps it off the disk.
        with os.fdopen(os.memfd_create("client-key"), "wb", buffering=0) as chain:
            chain.write(certificate + b"\n" + key)
            tls.load_cert_chain(f"/proc/self/fd/{chain.fileno()}")
    return tls


class Stored(NamedTuple):
    """`read_token` is called for every request, because the kubelet rotates a service account's token."""

    read_token: Callable[[], bytes]
    tls: ssl.SSLContext

    def current(self) -> Identity:
        return Identity(self.read_token().decode().strip(), self.tls)

    def reject(self, identity: Identity) -> None:
        pass


class _Issued(msgspec.Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class Plugin:
    """A kubeconfig's `exec` command. It is run again when its credential expires or is rejected."""

    def __init__(
        self,
        command: dict[str, Any],
        cluster: dict[str, Any],
        folder: Path,
        tls: ssl.SSLContext,
        tls_with: Callable[[bytes, bytes], ssl.SSLContext],
    ) -> None:
        # Imported here, so that only those who use a plugin wait the 105 ms that it takes.
        from kubernetes.config.exec_provider import ExecProvider
        from kubernetes.config.kube_config import ConfigNode

        if missing := {"command", "apiVersion"} - command.keys():
            raise ValueError(f"the credential plugin has no {' and no '.join(sorted(missing))}")
        self._name = command["command"]
        self._provider = ExecProvider(ConfigNode("exec", command), str(folder), ConfigNode("cluster", cluster))
        self._tls, self._tls_with = tls, tls_with
        self._identity: Identity | None = None
        self._expires = 0.0
        self._lock = threading.Lock()

    def current(self) -> Identity:
        with self._lock:
            if self._identity is None or clock.wall() > self._expires - _EXPIRY_MARGIN:
                self._identity, self._expires = self._issue()
            return self._identity

    def reject(self, identity: Identity) -> None:
        with self._lock:
            if identity is self._identity:
                self._identity = None

    def _issue(self) -> tuple[Identity, float]:
        from kubernetes.config import ConfigException

        try:
            issued = msgspec.convert(self._provider.run(), _Issued)
            certificate, key = issued.client_certificate_data.encode(), issued.client_key_data.encode()
            if not issued.token and not certificate:
                raise ValueError("it gave neither a token nor a certificate")
            tls = self._tls_with(certificate, key) if certificate else self._tls
        except (ConfigException, OSError, TypeError, ValueError) as error:
            raise OSError(f"the credential plugin {self._name} failed: {error}") from None
        expiry = issued.expiration_timestamp
        return Identity(issued.token, tls), expiry.timestamp() if expiry else float("inf")
