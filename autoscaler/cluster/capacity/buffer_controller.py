"""Works out each capacity buffer's pod and size, and writes them to its status."""

from collections.abc import Sequence

from ...runtime import log
from ...runtime.client import ApiError
from ...runtime.moment import Moment
from ...runtime.objects import seconds
from ..decide import buffers
from ..metrics import Metrics
from ..model.capacity import ACTIVE_CAPACITY, Buffer, Condition, Name, ResourceQuota, condition, read_template
from ..options import Options
from .buffer_templates import BufferTemplates
from .objects import BUFFERS, SCALABLES, Objects

_READY, _LIMITED = "ReadyForProvisioning", "LimitedByQuotas"
_GROUPS = {"Job": ("batch",), "ReplicationController": ("", "core")}


class BufferController:
    """A buffer keeps its last status for as long as the API server cannot be asked about it."""

    def __init__(self, api: Objects, options: Options, metrics: Metrics) -> None:
        self._api = api
        self._buffers, self._workloads = api.watch(BUFFERS, Buffer), api.scalables(*SCALABLES)
        # Upstream's chart does not allow this watch.
        self._quotas = api.watch("/api/v1/resourcequotas", ResourceQuota, optional=True)
        self._templates = BufferTemplates(api, dry_run=options.capacity_buffer_pod_dry_run_enabled)
        self._reconciled_at: dict[str, float] = {}
        self._oldest = metrics.registry.gauge(
            "capacity_buffer_oldest_reconciliation_timestamp_seconds",
            "When the buffer that has waited longest was last reconciled, or created if it is new",
            "new_buffer",
        )

    def reconcile(self, now: Moment) -> None:
        own = [each for each in self._buffers.items() if each.spec.provisioning_strategy in ("", ACTIVE_CAPACITY)]
        own.sort(key=lambda each: (seconds(each.metadata.creation_timestamp), each.metadata.name))
        self._templates.forget_old(now.timer)
        shares = buffers.QuotaShares(self._quotas.items() if own else ())
        for buffer in own:
            try:
                if self._reconcile(buffer, shares, now):
                    self._reconciled_at[buffer.metadata.uid] = now.wall
            except ApiError as error:
                log.warning(f"Failed to reconcile CapacityBuffer {buffer.metadata.key}: {error}")
        created = {each.metadata.uid: seconds(each.metadata.creation_timestamp) for each in own}
        self._reconciled_at = {uid: at for uid, at in self._reconciled_at.items() if uid in created}
        new = [at for uid, at in created.items() if uid not in self._reconciled_at]
        self._oldest.labels("true").set(min(new, default=now.wall))
        self._oldest.labels("false").set(min(self._reconciled_at.values(), default=now.wall))

    def _reconcile(self, buffer: Buffer, shares: buffers.QuotaShares, now: Moment) -> bool:
        try:
            source, workload_size = self._source(buffer)
            template = self._templates.keep(buffer, source, now.timer)
            pattern = read_template(bytes(template.template), buffer.metadata.namespace)
            wanted = buffers.size(buffer.spec, pattern, workload_size)
        except ValueError as error:
            return self._report(buffer, [condition(_READY, False, "error", f"The buffer is not ready: {error}")])
        allowed, quotas = shares.take(pattern, wanted)
        cut = f"Cut from {wanted} to {allowed} replicas by {', '.join(quotas)}" if quotas else ""
        found = [
            condition(_READY, True, "AttributesSetSuccessfully"),
            condition(_LIMITED, bool(quotas), "ResourceQuotasAllocated", cut),
        ]
        return self._report(buffer, found, Name(name=template.metadata.name), template.metadata.generation, allowed)

    def _source(self, buffer: Buffer) -> tuple[bytes, int | None]:
        """The template that the buffer refers to, and the size of its workload if it has one."""
        namespace, named, scaled = buffer.metadata.namespace, buffer.spec.pod_template_ref, buffer.spec.scalable_ref
        if named and not scaled:
            if template := self._api.template(namespace, named.name):
                return bytes(template.template), None
            raise ValueError(f"there is no PodTemplate {named.name}")
        if named or not scaled:
            raise ValueError("it needs either a podTemplateRef or a scalableRef")
        if scaled.kind not in self._workloads or scaled.api_group not in _GROUPS.get(scaled.kind, ("apps",)):
            raise ValueError(f"this autoscaler cannot follow a {scaled.kind} of the group {scaled.api_group!r}")
        if workload := self._workloads[scaled.kind].get(f"{namespace}/{scaled.name}"):
            return bytes(workload.spec.template), workload.spec.replicas or workload.spec.parallelism or 0
        raise ValueError(f"there is no {scaled.kind} {scaled.name}")

    def _report(
        self,
        buffer: Buffer,
        found: Sequence[Condition],
        template: Name | None = None,
        generation: int | None = None,
        replicas: int | None = None,
    ) -> bool:
        status = buffer.status
        fields = {
            "provisioningStrategy": (status.provisioning_strategy, ACTIVE_CAPACITY),
            "podTemplateRef": (status.pod_template_ref, template),
            "podTemplateGeneration": (status.pod_template_generation, generation),
            "replicas": (status.replicas, replicas),
        }
        return self._api.report(
            self._buffers, buffer, found, {key: new for key, (old, new) in fields.items() if old != new}
        )
