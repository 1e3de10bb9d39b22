"""An admission webhook, through which the fake cloud answers a write while the writer waits."""

import base64
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import msgspec

from ...cloud.model import RefusalError
from ...kube.objects import Object
from ...kube.serving import HttpsServer, JsonHandler
from ...kube.tls import Authority
from ...model.network import Address
from .objects import API_GROUP

_LONGEST_TIMEOUT = 30  # Seconds; the API allows no more.


class Webhook(HttpsServer):
    """`review` gets each AdmissionRequest in a thread of its own, and may raise RefusalError."""

    def __init__(self, review: Callable[[Object], None], folder: Path, address: Address) -> None:
        authority = Authority(folder, "webhook-ca")
        self.review = review
        self.failure: Exception | None = None
        super().__init__(address, authority.issue("webhook", address.dial), _Handler)
        self._client_config = {
            "url": f"https://{address.dial}:{self.server_address[1]}/",
            "caBundle": base64.b64encode(authority.certificate.read_bytes()).decode(),
        }

    def registration(self) -> Object:
        shared = {
            "clientConfig": self._client_config,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "NoneOnDryRun",
            "timeoutSeconds": _LONGEST_TIMEOUT,
        }
        writes = {"operations": ["CREATE", "UPDATE"], "apiVersions": ["*"]}
        sizes = writes | {"apiGroups": [API_GROUP], "resources": ["machinedeployments", "machinedeployments/scale"]}
        reports = writes | {"apiGroups": [""], "resources": ["configmaps"]}
        return {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "fake-cloud"},
            "webhooks": [
                shared | {"name": "sizes.scalecheck.invalid", "rules": [sizes], "failurePolicy": "Fail"},
                # The registration outlives the server by a moment, in which the next case may write a ConfigMap.
                shared | {"name": "reports.scalecheck.invalid", "rules": [reports], "failurePolicy": "Ignore"},
            ],
        }


class _Handler(JsonHandler):
    server: Webhook

    def do_POST(self) -> None:  # noqa: N802 - the name that http.server calls
        envelope = msgspec.json.decode(self.rfile.read(int(self.headers["Content-Length"])))
        request = envelope.pop("request")
        response = {"uid": request["uid"], "allowed": True}
        try:
            self.server.review(request)
        except RefusalError as refusal:
            response |= {"allowed": False, "status": {"message": str(refusal)}}
        except Exception as error:  # noqa: BLE001 - our own bug must not pass for a cloud's refusal
            self.server.failure = error
        self.reply(HTTPStatus.OK, envelope | {"response": response})
