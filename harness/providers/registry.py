"""The providers by name. Each is imported only when it is used, because every pytest run loads this module."""

import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .protocol import Provider

PROVIDERS = {
    "externalgrpc": "externalgrpc.provider:ExternalGrpc",
    "clusterapi": "clusterapi.provider:ClusterApi",
    "aws": "aws.provider:Aws",
    "azure": "azure.provider:Azure",
}
WITHOUT_PYTHON_AUTOSCALER = ("azure",)
"""The providers that only a build of the user's can be tested with."""


def provider_named(name: str) -> "type[Provider]":
    found: type[Provider] = pkgutil.resolve_name(f"{__package__}.{PROVIDERS[name]}")
    return found
