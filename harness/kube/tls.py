"""Certificates made for one run, and the endpoints that they open."""

import base64
import ssl
from dataclasses import dataclass
from pathlib import Path

import msgspec
import trustme
import urllib3

from ..model.errors import HarnessError

REQUEST_TIMEOUT = urllib3.Timeout(connect=5, read=60)


@dataclass(frozen=True)
class Identity:
    """PEM files: a certificate, its key, and the authority that both sides trust."""

    authority: Path
    certificate: Path
    key: Path


class Authority:
    """A certificate authority that exists for one run."""

    def __init__(self, folder: Path, name: str) -> None:
        self._issuer = trustme.CA()
        self._prefix = folder / name
        self.certificate = folder / f"{name}.crt"
        self._issuer.cert_pem.write_to_path(self.certificate)

    def issue(self, user: str, *hosts: str, group: str | None = None) -> Identity:
        """An identity that serves as a client, and as a server on loopback and on `hosts`."""
        issued = self._issuer.issue_cert("127.0.0.1", "localhost", *hosts, common_name=user, organization_name=group)
        identity = Identity(self.certificate, Path(f"{self._prefix}-{user}.crt"), Path(f"{self._prefix}-{user}.key"))
        issued.cert_chain_pems[0].write_to_path(identity.certificate)
        issued.private_key_pem.write_to_path(identity.key)
        return identity


@dataclass(frozen=True)
class Endpoint:
    """A TLS server, and the identity with which the harness calls it."""

    name: str
    host: str
    port: int
    identity: Identity

    @property
    def url(self) -> str:
        return f"https://{self.host}:{self.port}"

    def write_kubeconfig(self, path: Path, *, token: str | None = None) -> Path:
        """A self-contained kubeconfig for this identity, or for the holder of `token`."""
        identity = self.identity
        certified = {"client-certificate-data": _inline(identity.certificate), "client-key-data": _inline(identity.key)}
        cluster = {"server": self.url, "certificate-authority-data": _inline(identity.authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "scalecheck", "cluster": cluster}],
            "users": [{"name": "scalecheck", "user": {"token": token} if token else certified}],
            "contexts": [{"name": "scalecheck", "context": {"cluster": "scalecheck", "user": "scalecheck"}}],
            "current-context": "scalecheck",
        }
        path.touch(mode=0o600)
        path.write_bytes(msgspec.json.encode(config))
        return path


class UnreachableError(HarnessError):
    """No HTTP answer came."""


class Connection:
    """Pooled mutual-TLS connections that ignore proxy settings and never retry."""

    def __init__(self, endpoint: Endpoint) -> None:
        context = ssl.create_default_context(cafile=endpoint.identity.authority)
        context.load_cert_chain(endpoint.identity.certificate, endpoint.identity.key)
        self._name = endpoint.name
        self._pool = urllib3.HTTPSConnectionPool(
            endpoint.host, endpoint.port, ssl_context=context, maxsize=8, retries=False, timeout=REQUEST_TIMEOUT
        )

    def send(
        self, method: str, path: str, body: object = None, *, media_type: str = "application/json"
    ) -> urllib3.BaseHTTPResponse:
        try:
            return self._pool.urlopen(
                method,
                path,
                body=None if body is None else msgspec.json.encode(body),
                headers={"Content-Type": media_type, "User-Agent": "scalecheck"},
            )
        except urllib3.exceptions.HTTPError as error:
            raise UnreachableError(f"{self._name} did not answer {method} {path}: {error}") from None

    def close(self) -> None:
        self._pool.close()


def _inline(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()
