"""Turns ready capacity buffers into stand-ins. It reads only their status, which another controller may write."""

from ..model.capacity import ACTIVE_CAPACITY, GROUP, Buffer, PodTemplate, condition, read_template
from ..model.pods import Pod
from ..model.stand_ins import Owner, stand_ins
from ..options import Options
from .objects import BUFFERS, TEMPLATES, Objects


class BufferPods:
    """Keeps each buffer's condition `Provisioning`."""

    def __init__(self, api: Objects, options: Options) -> None:
        self._api, self._options = api, options
        self._buffers, self._templates = api.watch(BUFFERS, Buffer), api.watch(TEMPLATES, PodTemplate)

    def stand_ins(self) -> list[Pod]:
        active = [each for each in self._buffers.items() if each.status.provisioning_strategy == ACTIVE_CAPACITY]
        return [pod for buffer in active for pod in self._pods_of(buffer)]

    def _pods_of(self, buffer: Buffer) -> list[Pod]:
        about, status = buffer.metadata, buffer.status
        if not status.holds("ReadyForProvisioning") or status.pod_template_ref is None or status.replicas is None:
            return self._decline(buffer, "NotReadyForProvisioning", "The buffer is not ready")
        if status.replicas <= 0:
            return self._decline(buffer, "BufferIsEmpty", "The buffer has no replicas")
        template = self._api.template(about.namespace, status.pod_template_ref.name)
        if template is None:
            return self._decline(
                buffer, "FailedToGetPodTemplate", f"There is no PodTemplate {status.pod_template_ref.name}"
            )
        if status.pod_template_generation not in (None, template.metadata.generation):
            # The size was worked out for another version of the template.
            return []
        try:
            pattern = read_template(bytes(template.template), about.namespace)
        except ValueError as error:
            return self._decline(buffer, "FailedToMakeFakePods", str(error))
        if pattern.priority < self._options.expendable_pods_priority_cutoff:
            return self._decline(buffer, "PodsAreExpendable", "Pods of so low a priority neither add nor hold nodes")
        self._api.report(self._buffers, buffer, [condition("Provisioning", True, "FakePodsInjected")])
        owner = Owner("CapacityBuffer", about.namespace, about.name, about.uid, f"{GROUP}/v1beta1")
        return stand_ins(about.name, pattern.shape, status.replicas, owner)

    def _decline(self, buffer: Buffer, reason: str, message: str) -> list[Pod]:
        self._api.report(self._buffers, buffer, [condition("Provisioning", False, reason, message)])
        return []
