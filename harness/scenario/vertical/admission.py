"""An admission controller under test, called by the real API server over TLS."""

import base64
import contextlib
import ssl
from collections.abc import Callable, Sequence

from ...environment.case import CaseEnvironment
from ...kube.api import ApiError
from ...kube.objects import Object
from ...kube.tls import Authority, Identity
from ...model.component import ADMISSION
from ...model.errors import HarnessError, MissingFeatureError
from ...subjects import vpa
from ...subjects.deployed import SUBJECT_LABEL
from .advice import Advice, vpa_manifest

__tracebackhide__ = True

_UNANSWERED = "failed calling webhook"
_CLOCK_STEP = 4.0  # Seconds. A request that two moves span is still within its time limit of 10.


class Admission:
    """It lists VPAs, controllers and LimitRanges as it starts. Nothing shows when it hears of later changes."""

    def __init__(
        self,
        environment: CaseEnvironment,
        flags: Sequence[str],
        namespaces: Sequence[str],
        *,
        needs: Sequence[str],
        registers_itself: bool,
    ) -> None:
        self._environment, self._port, self._folder = (
            environment,
            environment.subjects.site(ADMISSION).port(),
            environment.scope.private_folder(),
        )
        self._identity = identity = self._certify()
        wiring = [
            f"--port={self._port.number}",
            f"--tls-cert-file={identity.certificate}",
            f"--tls-private-key={identity.key}",
            f"--client-ca-file={identity.authority}",
        ]
        environment.rest.wait()
        if registers_itself:
            wiring += [
                "--register-by-url=true",
                f"--webhook-address=https://{self._port.address.dial}",
                f"--webhook-port={self._port.number}",
            ]
        else:
            wiring.append("--register-webhook=false")
            self._register(namespaces)
        self._subject = environment.subjects.launch(
            ADMISSION, case=flags, wiring=wiring, tuning=vpa.TUNING, needs=needs
        )
        environment.timeline.add("case", " ".join(["starts", self._subject.title, *flags]))
        if not registers_itself:
            self.wait_until(lambda: _UNANSWERED not in (self.refusal() or ""), "the webhook to answer")

    @property
    def log(self) -> str:
        return self._subject.log

    @property
    def resources_asked_for(self) -> set[str]:
        """The resources about which it has made requests to the API server."""
        return {each.resource for each in self._environment.audit.requests() if each.account == ADMISSION.account}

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
        """Why a change to a stored VPA is refused, or None. If it is admitted, the change is made."""
        return _refusal(lambda: self._environment.plane.api.patch(advice.object, {"spec": spec}))

    def admitted(self, **spec: object) -> Object:
        """The spec as it would be stored."""
        metadata = {"name": "trial", "namespace": self._environment.namespace}
        manifest = vpa_manifest("trial", {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}, **spec)
        return dict(self._environment.plane.api.create(manifest, dry_run=True)["spec"])

    def rotate_certificates(self) -> None:
        """Overwrites its certificate, key and authority with new ones."""
        self._environment.timeline.add("case", "replaces the webhook's certificates")
        self._certify()

    def wait_until(self, holds: Callable[[], object], what: str) -> None:
        if not self._environment.waits.poll(holds):
            raise self._environment.waits.timeout(what)

    def run_until(self, holds: Callable[[], object], what: str) -> None:
        """Waits for something that it does on a timer. The clock moves on meanwhile, where it can be moved."""

        def holds_or_moves() -> object:
            if not (result := holds()):
                with contextlib.suppress(MissingFeatureError):
                    self._environment.clock.advance(_CLOCK_STEP)
            return result

        self.wait_until(holds_or_moves, what)

    def _certify(self) -> Identity:
        return Authority(self._folder, "webhook-ca").issue("webhook", self._port.address.dial)

    def _register(self, namespaces: Sequence[str]) -> None:
        """Upstream's would wait 10 s first. A failed call refuses the object, so that none passes by unseen."""
        rules = ("", "pods", ["CREATE"]), ("autoscaling.k8s.io", "verticalpodautoscalers", ["CREATE", "UPDATE"])
        # The API server may still hold this configuration when the next case begins.
        scope = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}
        if not namespaces:
            scope |= {"operator": "NotIn", "values": ["kube-system"]}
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
        self._environment.create(head | {"metadata": {"name": self._environment.namespace}, "webhooks": [webhook]})
        if not self._environment.waits.poll(lambda: _UNANSWERED in (self.refusal() or "")):
            raise HarnessError("the API server does not call the webhook that was registered")


def _refusal(request: Callable[[], object]) -> str | None:
    try:
        request()
    except ApiError as error:
        if "webhook" not in str(error):
            raise
        return str(error)
    return None
