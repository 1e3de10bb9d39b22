"""Where the API server is and how to prove who we are: a named kubeconfig, or the pod's service account.

`~/.kube/config` and `$KUBECONFIG` are never read: an autoscaler must not reach a cluster by accident.
The reader of the `kubernetes` package would add 105 ms to a start that has a target of 78 ms.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from .identity import Plugin, Source, Stored, tls_context
from .proxies import https_proxy

T = TypeVar("T")

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class ConfigError(Exception):
    """A configuration file cannot be used. The message names the file and the cause."""


class Credentials(NamedTuple):
    server: str
    source: Source
    proxy: str = ""
    server_name: str = ""
    """The name to expect in the server's certificate, if it is not the one in `server`."""


class _Cluster(msgspec.Struct, rename="kebab", omit_defaults=True):
    server: str
    certificate_authority: str = ""
    certificate_authority_data: bytes = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: list[dict[str, Any]] | None = None


class _User(msgspec.Struct, rename="kebab"):
    client_certificate: str = ""
    client_certificate_data: bytes = b""
    client_key: str = ""
    client_key_data: bytes = b""
    token: str = ""
    token_file: str = msgspec.field(name="tokenFile", default="")
    exec: dict[str, Any] | None = None
    auth_provider: object = None


class _Context(msgspec.Struct):
    cluster: str
    user: str = ""


class _Entry(msgspec.Struct):
    name: str
    cluster: _Cluster | None = None
    user: _User | None = None
    context: _Context | None = None


class _Kubeconfig(msgspec.Struct, rename="kebab"):
    current_context: str
    contexts: list[_Entry]
    clusters: list[_Entry]
    users: list[_Entry] | None = None


def read_config(path: str, schema: type[T]) -> T:
    """Read a YAML or JSON file into `schema`."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        try:
            # JSON is YAML too, but this spares the import of the YAML parser.
            return msgspec.json.decode(text, type=schema)
        except msgspec.DecodeError:
            return msgspec.yaml.decode(text, type=schema)
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise ConfigError(f"cannot read {path}: {' '.join(str(error).split())}") from None


def load_credentials(kubeconfig: str) -> Credentials:
    """From the file `kubeconfig`, or from the service account if that is empty."""
    try:
        if not kubeconfig:
            return _credentials(*_in_cluster(), _SERVICE_ACCOUNT)
        return _credentials(*_current(read_config(kubeconfig, _Kubeconfig)), Path(kubeconfig).parent)
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot use {kubeconfig or 'the service account'}: {error}") from None


def _in_cluster() -> tuple[_Cluster, _User]:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    if not host or not port:
        raise ConfigError("--kubeconfig is not given, and this is not a pod (KUBERNETES_SERVICE_HOST is unset)")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return _Cluster(server, certificate_authority="ca.crt"), _User(token_file="token")


def _current(config: _Kubeconfig) -> tuple[_Cluster, _User]:
    context = {entry.name: entry.context for entry in config.contexts}.get(config.current_context)
    if not context:
        raise ValueError(f"no context is named {config.current_context!r}")
    cluster = {entry.name: entry.cluster for entry in config.clusters}.get(context.cluster)
    if not cluster:
        raise ValueError(f"no cluster is named {context.cluster!r}")
    user = {entry.name: entry.user for entry in config.users or ()}.get(context.user) or _User()
    if user.auth_provider:
        raise ValueError("auth-provider is not supported; use an exec plugin, a token or a client certificate")
    return cluster, user


def _credentials(cluster: _Cluster, user: _User, folder: Path) -> Credentials:
    def content(data: bytes, name: str) -> bytes:
        return data or ((folder / name).read_bytes() if name else b"")

    if not cluster.server.startswith(("https://", "http://")):
        raise ValueError(f"the server {cluster.server!r} is not an http or https URL")
    authority = content(cluster.certificate_authority_data, cluster.certificate_authority)
    tls_with = partial(tls_context, authority, cluster.insecure_skip_tls_verify)
    certificate = content(user.client_certificate_data, user.client_certificate)
    tls = tls_with(certificate, content(user.client_key_data, user.client_key) if certificate else b"")
    source: Source = Stored(partial(content, user.token.encode(), user.token_file), tls)
    if not source.current().token and user.exec:
        described = msgspec.to_builtins(
            replace(cluster, certificate_authority="", certificate_authority_data=authority)
        )
        source = Plugin(user.exec, described, folder, tls, tls_with)
    return Credentials(cluster.server, source, _proxy(cluster), cluster.tls_server_name)


def _proxy(cluster: _Cluster) -> str:
    proxy = cluster.proxy_url or https_proxy(cluster.server)
    if not proxy or not cluster.server.startswith("https://"):
        return ""
    scheme, separator, _ = proxy.partition("://")
    if separator and scheme not in ("http", "https"):
        raise ValueError(f"a {scheme} proxy is not supported")
    return proxy if separator else f"http://{proxy}"
