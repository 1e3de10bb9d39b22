"""Tells the cluster that the webhook is there: its configuration for the API server, its Lease for the updater."""

import socket
from http import HTTPStatus
from typing import Any

import msgspec

from ...runtime import clock
from ...runtime.client import JSON_PATCH, ApiError, Client
from ...runtime.objects import timestamp
from ..process import ADMISSION_LEASE, leases_path, own_namespace
from ..vpa import VPAS
from .options import Options

RENEWAL_SECONDS = 10

_NAME = "vpa-webhook-config"
_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


def webhook(options: Options, authority: bytes) -> dict[str, Any]:
    where: dict[str, Any] = {"service": {"namespace": own_namespace(), "name": options.webhook_service}}
    if options.register_by_url:
        where = {"url": f"{options.webhook_address}:{options.webhook_port}"}
    scopes = ("In", [options.vpa_object_namespace]), ("NotIn", options.ignored_vpa_object_namespaces)
    return {
        "name": "vpa.k8s.io",
        "admissionReviewVersions": ["v1"],
        "clientConfig": {**where, "caBundle": authority},
        "rules": [
            {"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]},
            {
                "operations": ["CREATE", "UPDATE"],
                "apiGroups": ["autoscaling.k8s.io"],
                "apiVersions": ["*"],
                "resources": [VPAS],
            },
        ],
        "namespaceSelector": {
            "matchExpressions": [
                {"key": "kubernetes.io/metadata.name", "operator": operator, "values": names}
                for operator, names in scopes
                if any(names)
            ]
        },
        "failurePolicy": "Fail" if options.webhook_failure_policy_fail else "Ignore",
        "sideEffects": "None",
        "timeoutSeconds": options.webhook_timeout_seconds,
    }


def register(client: Client, options: Options, authority: bytes) -> None:
    """An existing configuration is changed rather than replaced, so that no pod slips through in between."""
    labels, webhooks = dict(options.webhook_labels), [webhook(options, authority)]
    changes = {"/webhooks": webhooks, "/metadata/labels": labels}
    try:
        patch = [{"op": "add", "path": path, "value": value} for path, value in changes.items()]
        client.patch(f"{_CONFIGURATIONS}/{_NAME}", patch, JSON_PATCH)
    except ApiError as error:
        if error.status != 404:
            raise
        client.post(_CONFIGURATIONS, {"metadata": {"name": _NAME, "labels": labels}, "webhooks": webhooks})


def renew_lease(client: Client) -> None:
    spec = {
        "holderIdentity": socket.gethostname(),
        "leaseDurationSeconds": RENEWAL_SECONDS,
        "renewTime": timestamp(clock.wall(), micro=True),
    }
    # Read and replaced, because upstream's role grants no patch on Leases.
    try:
        lease = msgspec.json.decode(client.get(leases_path(ADMISSION_LEASE)))
        client.put(leases_path(ADMISSION_LEASE), lease | {"spec": spec})
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            client.post(leases_path(), {"metadata": {"name": ADMISSION_LEASE}, "spec": spec})
        # A conflict means that another replica has just renewed it.
        elif error.status != HTTPStatus.CONFLICT:
            raise
