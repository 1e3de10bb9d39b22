"""An admission controller under test, called by the real API server over TLS."""

import base64
import ssl
import time
from collections.abc import Callable, Sequence

from ...kube.api import ApiError
from ...kube.objects import Object
from ...kube.tls import Authority, Identity
from ...model.component import ADMISSION
from ...model.errors import HarnessError, SubjectError
from ...subjects import vpa
from ...subjects.deployed import SUBJECT_LABEL
from ..sites import site_of
from ..stage import Stage
from .advice import Advice, vpa_manifest

__tracebackhide__ = True

_PROBE_PAUSE = 0.01
_UNANSWERED = "failed calling webhook"


def poll(stage: Stage, holds: Callable[[], object]) -> bool:
    """For the few things that no watch reports: a port that opens, or a route inside the API server."""
    start = time.monotonic()
    while not holds():
        if (waited := time.monotonic() - start) > stage.settings.patience:
            return False
        # Ever rarer, so that on a busy machine the asking does not starve what is being waited for.
        stage.holds_within(lambda: False, max(_PROBE_PAUSE, waited / 8))
    return True


class Admission:
    """It lists VPAs, controllers and LimitRanges as it starts. Nothing shows when it hears of later changes."""

    def __init__(
        self, stage: Stage, flags: Sequence[str], namespaces: Sequence[str], *, registers_itself: bool
    ) -> None:
        self._stage, self._port, self._folder = stage, site_of(stage, ADMISSION).port(), stage.private_folder()
        self._identity = identity = self._certify()
        wiring = [
            f"--port={self._port.number}",
            f"--tls-cert-file={identity.certificate}",
            f"--tls-private-key={identity.key}",
            f"--client-ca-file={identity.authority}",
        ]
        stage.await_rest()
        if registers_itself:
            wiring += [
                "--register-by-url=true",
                f"--webhook-address=https://{self._port.address.dial}",
                f"--webhook-port={self._port.number}",
            ]
        else:
            wiring.append("--register-webhook=false")
            self._register(namespaces)
        self._subject = stage.launch(ADMISSION, case=flags, wiring=wiring, tuning=vpa.ADMISSION_TUNING)
        if not registers_itself:
            self.wait_until(lambda: _UNANSWERED not in (self.refusal() or ""), "the webhook to answer")

    @property
    def log(self) -> str:
        return self._subject.log

    @property
    def authority(self) -> str:
        """The certificate authority in its files, as a webhook's `caBundle`."""
        return base64.b64encode(self._identity.authority.read_bytes()).decode()

    @property
    def serves_its_files(self) -> bool:
        """Whether it presents the certificate that is in its files now."""
        try:
            ssl.get_server_certificate(self._port.from_harness, ca_certs=str(self._identity.authority), timeout=10)
        except OSError:
            return False
        return True

    def refusal(self, **spec: object) -> str | None:
        """Why a VPA with these fields in its spec is refused, or None if it is admitted. Nothing is stored."""
        return _refusal(lambda: self.admitted(**spec))

    def refusal_of_change(self, advice: Advice, **spec: object) -> str | None:
        """The same for a change to a stored VPA, which is made if it is admitted."""
        return _refusal(lambda: self._stage.api.patch(advice.object, {"spec": spec}))

    def admitted(self, **spec: object) -> Object:
        """The spec as it would be stored."""
        metadata = {"name": "trial", "namespace": self._stage.namespace}
        manifest = vpa_manifest("trial", {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}, **spec)
        return dict(self._stage.api.create(manifest, dry_run=True)["spec"])

    def rotate_certificates(self) -> None:
        """Overwrites its certificate, key and authority with new ones."""
        self._stage.timeline.add("case", "replaces the webhook's certificates")
        self._certify()

    def wait_until(self, holds: Callable[[], object], what: str) -> None:
        if not poll(self._stage, holds):
            raise SubjectError(f"waited {self._stage.settings.patience:g} s for {what}")

    def _certify(self) -> Identity:
        return Authority(self._folder, "webhook-ca").issue("webhook", self._port.address.dial)

    def _register(self, namespaces: Sequence[str]) -> None:
        """Upstream's would wait 10 s first. A failed call refuses the object, so that none passes by unseen."""
        rules = ("", "pods", ["CREATE"]), ("autoscaling.k8s.io", "verticalpodautoscalers", ["CREATE", "UPDATE"])
        # The API server may still hold this configuration when the next case begins.
        scope = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}
        webhook = {
            "name": "vpa.k8s.io",
            "clientConfig": {
                "url": f"https://{self._port.address.dial}:{self._port.number}",
                "caBundle": self.authority,
            },
            "rules": [
                {"apiGroups": [group], "apiVersions": ["v1"], "resources": [resource], "operations": operations}
                for group, resource, operations in rules
            ],
            "namespaceSelector": {"matchExpressions": [scope]},
            "objectSelector": {"matchExpressions": [{"key": SUBJECT_LABEL, "operator": "DoesNotExist"}]},
            "admissionReviewVersions": ["v1"],
            "failurePolicy": "Fail",
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }
        head = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
        self._stage.create(head | {"metadata": {"name": self._stage.namespace}, "webhooks": [webhook]})
        if not poll(self._stage, lambda: _UNANSWERED in (self.refusal() or "")):
            raise HarnessError("the API server does not call the webhook that was registered")


def _refusal(request: Callable[[], object]) -> str | None:
    try:
        request()
    except ApiError as error:
        if "webhook" not in str(error):
            raise
        return str(error)
    return None
