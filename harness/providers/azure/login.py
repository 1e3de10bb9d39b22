"""The made-up service principal, and the files and variables that point an autoscaler at the fake Azure."""

import secrets
import time
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

import msgspec

from ...kube.objects import Object
from . import ids
from .subscription import ArmError

TENANT = "adfs"
"""With any other tenant, Microsoft's library first asks its own public host whether to trust the authority."""
CLIENT_ID = "00000000-0000-4000-8000-000000000003"

SETTINGS = (
    *("disableAzureStackCloud", "enableDetailedCSEMessage", "enableDynamicInstanceList", "enableForceDelete"),
    *("enableFastDeleteOnFailedProvisioning", "enableLabelPredictionsOnTemplate", "enableVMSSEtag"),
    "strictCacheUpdates",
)
"""The keys of the configuration file that a case may set. None of them chooses a host, an identity or a cache."""
VARIABLES = ("AZURE_CLUSTER_AUTOSCALER_USER_AGENT_SUFFIX", "AZURE_ENABLE_DETAILED_CSE_MESSAGE")
"""The same for the provider's environment variables."""

# These would override the file. Empty, they count as unset, even if the user has passed one on by name.
_OVERRIDES = (
    *("ARM_CLOUD", "ARM_BASE_URL_FOR_AP_CLIENT", "ARM_SUBSCRIPTION_ID", "ARM_RESOURCE_GROUP", "ARM_TENANT_ID"),
    *("ARM_CLIENT_ID", "ARM_CLIENT_SECRET", "ARM_CLIENT_CERT_PATH", "ARM_CLIENT_CERT_PASSWORD"),
    *("ARM_USE_MANAGED_IDENTITY_EXTENSION", "ARM_USER_ASSIGNED_IDENTITY_ID"),
    *("ARM_USE_WORKLOAD_IDENTITY_EXTENSION", "ARM_USE_FEDERATED_WORKLOAD_IDENTITY_EXTENSION"),
    *("AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE"),
    *("AZURE_ENABLE_VMS_AGENT_POOLS", "AZURE_REGIONAL_AUTHORITY_NAME", "MSAL_FORCE_REGION"),
    *("HOSTED_RESOURCE_PROXY_URL", "HOSTED_SUBSCRIPTION_ID", "HOSTED_RESOURCE_GROUP"),
)
_TOKEN_LIFETIME = 10 * 365 * 24 * 3600  # Seconds; longer than any move of the clock.


class Login:
    """One autoscaler's secret and token, which are good only at one server."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._secret, self._token = secrets.token_hex(16), secrets.token_hex(16)

    def discovery(self) -> Object:
        authority = f"{self._url}/{TENANT}"

        return {
            "issuer": authority,
            "authorization_endpoint": f"{authority}/oauth2/authorize",
            "token_endpoint": f"{authority}/oauth2/token",
        }

    def grant(self, form: Mapping[str, str]) -> Object:
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, self._secret):
            raise ArmError(HTTPStatus.UNAUTHORIZED, "invalid_client", "this is not the made-up service principal")
        return {
            "token_type": "Bearer",
            "access_token": self._token,
            "expires_in": _TOKEN_LIFETIME,
            "expires_on": str(round(time.time()) + _TOKEN_LIFETIME),
        }

    def require_token(self, authorization: str | None) -> None:
        if authorization != f"Bearer {self._token}":
            raise ArmError(HTTPStatus.UNAUTHORIZED, "InvalidAuthenticationToken", "this server gave no such token")

    def write_config(self, folder: Path, settings: Mapping[str, object]) -> Path:
        """Without a subscription, or with a managed identity, the provider would ask the metadata address."""
        config = {
            "cloud": "AzureStackCloud",  # The one name under which the endpoints are read from a file.
            "tenantId": TENANT,
            "aadClientId": CLIENT_ID,
            "aadClientSecret": self._secret,
            "useManagedIdentityExtension": False,
            "subscriptionId": ids.SUBSCRIPTION,
            "resourceGroup": ids.RESOURCE_GROUP,
            "location": ids.LOCATION,
            "vmType": "vmss",
        }
        return _write(folder / "azure.json", config | dict(settings))

    def write_environment(self, folder: Path, authority: Path) -> dict[str, str]:
        """Returns the variables that name the file, and the certificate authority as the only one to trust."""
        uses = ("resourceManagerEndpoint", "activeDirectoryEndpoint", "serviceManagementEndpoint", "tokenAudience")
        endpoints = {"name": "AzureStackCloud"} | dict.fromkeys(uses, f"{self._url}/")
        return dict.fromkeys(_OVERRIDES, "") | {
            "AZURE_ENVIRONMENT_FILEPATH": str(_write(folder / "environment.json", endpoints)),
            "AZURE_AUTHORITY_HOST": f"{self._url}/",
            "SSL_CERT_FILE": str(authority),
            "SSL_CERT_DIR": str(folder / "no-other-authorities"),
        }


def _write(path: Path, content: Mapping[str, object]) -> Path:
    path.write_bytes(msgspec.json.encode(content))
    return path
