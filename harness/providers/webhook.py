"""An admission webhook, through which a provider answers a write while the writer waits."""

import base64
from collections.abc import Callable, Sequence
from http import HTTPStatus

import msgspec

from ..backends.plane import ControlPlane
from ..cloud.model import RefusalError
from ..kube.objects import Object
from ..kube.serving import HttpsServer, JsonHandler
from ..kube.tls import Authority
from ..model.errors import HarnessError
from ..process.scope import Scope

_LONGEST_TIMEOUT = 30  # Seconds; the API allows no more.
_PROBE_LABEL = "scalecheck.invalid/probe"


class Webhook(HttpsServer):
    """Is in force once it has been made, and until the scope ends.

    `review` gets each AdmissionRequest for these resources in a thread of its own, and may raise RefusalError.
    """

    def __init__(
        self,
        plane: ControlPlane,
        scope: Scope,
        review: Callable[[Object], None],
        *,
        group: str,
        resources: Sequence[str],
    ) -> None:
        authority, address = Authority(scope.private_folder(), "webhook-ca"), plane.access.bridge
        self.review = review
        self.failure: Exception | None = None
        self.is_reached = False
        super().__init__(address, authority.issue("webhook", address.dial), _Handler)
        scope.callback(self.close)
        scope.watch(self._check)
        client = {
            "url": f"https://{address.dial}:{self.server_address[1]}/",
            "caBundle": base64.b64encode(authority.certificate.read_bytes()).decode(),
        }
        plane.api.create(_registration(f"fake-cloud-{self.server_address[1]}", client, group, resources))
        self._await_registration(plane)

    def _await_registration(self, plane: ControlPlane) -> None:
        """Only a call shows that the API server has taken it up."""
        metadata = {"name": "probe", "namespace": "default", "labels": {_PROBE_LABEL: "true"}}
        for _attempt in range(1000):
            plane.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, dry_run=True)
            if self.is_reached:
                return
        raise HarnessError("the API server does not call the fake cloud's webhook")

    def _check(self) -> None:
        if self.failure:
            raise HarnessError(f"the fake cloud failed: {self.failure!r}") from self.failure


def _registration(name: str, client: Object, group: str, resources: Sequence[str]) -> Object:
    def webhook(name: str, group: str, resources: Sequence[str]) -> Object:
        rule = {"operations": ["CREATE", "UPDATE"], "apiVersions": ["*"], "apiGroups": [group], "resources": resources}
        return {
            "name": f"{name}.scalecheck.invalid",
            "clientConfig": client,
            "rules": [rule],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "NoneOnDryRun",
            "timeoutSeconds": _LONGEST_TIMEOUT,
            # The registration outlives the server by a moment, in which the next case may write a core object.
            "failurePolicy": "Fail" if group else "Ignore",
        }

    probe = webhook("probe", "", ["configmaps"]) | {"objectSelector": {"matchLabels": {_PROBE_LABEL: "true"}}}
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [webhook("writes", group, resources), probe],
    }


class _Handler(JsonHandler):
    server: Webhook

    def do_POST(self) -> None:  # noqa: N802 - the name that http.server calls
        envelope = msgspec.json.decode(self.rfile.read(int(self.headers["Content-Length"])))
        request = envelope.pop("request")
        response = {"uid": request["uid"], "allowed": True}
        self.server.is_reached = True
        try:
            if not request.get("dryRun"):
                self.server.review(request)
        except RefusalError as refusal:
            response |= {"allowed": False, "status": {"message": str(refusal)}}
        except Exception as error:  # noqa: BLE001 - our own bug must not pass for a cloud's refusal
            self.server.failure = error
        self.reply(HTTPStatus.OK, envelope | {"response": response})
