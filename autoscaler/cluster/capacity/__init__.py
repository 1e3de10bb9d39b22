"""The optional features that ask for capacity or limit it. One that is off is not imported, and watches nothing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...runtime.client import Client
from ...runtime.moment import Moment
from ..decide.limits import NodeQuota
from ..kube.watch import ClusterWatch
from ..metrics import Metrics
from ..model.pods import Pod
from ..model.snapshot import Snapshot
from ..options import Options

if TYPE_CHECKING:
    from .buffer_controller import BufferController
    from .buffer_pods import BufferPods
    from .proactive import Proactive
    from .quotas import Quotas
    from .requests import Requests


class Capacity:
    """What the loop calls. Make it before waiting for the watch to be synced."""

    def __init__(self, options: Options, client: Client, watch: ClusterWatch, metrics: Metrics) -> None:
        self.requests: Requests | None = None
        self.proactive: Proactive | None = None
        self.quotas: Sequence[NodeQuota] = ()
        """The limits that the last `reconcile` found."""
        self._quotas: Quotas | None = None
        self._buffer_controller: BufferController | None = None
        self._buffer_pods: BufferPods | None = None
        if options.has_capacity_features:
            self._enable(options, client, watch, metrics)

    def reconcile(self, snapshot: Snapshot, now: Moment) -> None:
        """Brings the statuses of quotas and buffers up to date."""
        if self._quotas:
            self.quotas = self._quotas.reconcile(snapshot.nodes)
        if self._buffer_controller:
            self._buffer_controller.reconcile(now)

    def pending(self, real: Sequence[Pod], snapshot: Snapshot, now: Moment) -> Sequence[Pod]:
        """The pods to find room for: with stand-ins, and without the pods that wait for a request."""
        pods = real
        if self.proactive:
            pods = [*pods, *self.proactive.stand_ins(snapshot.pods, real, now)]
        if self.requests:
            pods = [pod for pod in pods if "consume-provisioning-request" not in pod.settings]
        if self._buffer_pods:
            pods = [*pods, *self._buffer_pods.stand_ins()]
        return pods

    def _enable(self, options: Options, client: Client, watch: ClusterWatch, metrics: Metrics) -> None:
        from . import buffer_controller, buffer_pods, objects, proactive, quotas, requests

        api = objects.Objects(client, watch)
        if options.enable_provisioning_requests:
            self.requests = requests.Requests(api, options)
        if options.enable_proactive_scaleup:
            self.proactive = proactive.Proactive(api, options, metrics)
        if options.capacity_quotas_enabled:
            self._quotas = quotas.Quotas(api)
        if options.capacity_buffer_controller_enabled:
            self._buffer_controller = buffer_controller.BufferController(api, options, metrics)
        if options.capacity_buffer_pod_injection_enabled:
            self._buffer_pods = buffer_pods.BufferPods(api, options)
