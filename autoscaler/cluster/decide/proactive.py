"""Stand-ins for the replicas that a controller is about to make, or that no scheduler has judged yet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..model.capacity import Scalable
from ..model.pods import Controller, Pod, Verdict
from ..model.stand_ins import stand_ins
from ..options import Options

BACKOFF_SECONDS = 5 * 60


def parallel_pods(kind: str, workload: Scalable) -> int:
    """How many pods the controller will have at once, without waiting for any of them to run."""
    spec, status = workload.spec, workload.status
    stuck = any(each.status == "True" for each in status.conditions if each.type in ("ReplicaFailure", "Failed"))
    if stuck or spec.suspend or workload.metadata.deletion_timestamp:
        return 0
    if kind != "Job":
        return 0 if spec.pod_management_policy == "OrderedReady" else spec.replicas or 0
    if spec.completions is None:
        # A work queue starts no further pod once one has succeeded.
        return 0 if status.succeeded else spec.parallelism or 0
    return max(0, min(spec.parallelism or 0, spec.completions - status.succeeded))


class Capped(NamedTuple):
    pods: list[Pod]
    injected: int
    skipped: int


class Forecast:
    """Remembers the controllers that no node group could help."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._resume_at: dict[Controller, float] = {}
        self._controller_of: dict[Pod, Controller] = {}

    def stand_ins(
        self, pods: Iterable[Pod], pending: Iterable[Pod], wanted: Mapping[Controller, int], now: float
    ) -> list[Pod]:
        """`pending` has those of `pods` that get a node anyway.

        A controller needs a pod that waits for a node. Without one, nothing shows that it can make any more.
        """
        self._resume_at = {controller: end for controller, end in self._resume_at.items() if now < end}
        served = set(pending)
        accounted: Counter[Controller] = Counter()
        newest: dict[Controller, Pod] = {}
        for pod in pods:
            controller = pod.controller
            if controller is None or pod.deleted or controller not in wanted:
                continue
            is_unjudged = pod.verdict is Verdict.NONE_YET and not pod.nominated_node
            accounted[controller] += pod in served or not is_unjudged
            is_sample = pod in served or (is_unjudged and pod.priority >= self._options.expendable_pods_priority_cutoff)
            if is_sample and pod.created >= newest.get(controller, pod).created:
                newest[controller] = pod
        self._controller_of = {}
        for controller, sample in newest.items():
            missing = 0 if controller in self._resume_at else wanted[controller] - accounted[controller]
            for copy in stand_ins(f"{controller.kind}/{controller.name}", sample.shape, missing):
                copy.created, copy.settings = sample.created, sample.settings | copy.settings
                self._controller_of[copy] = controller
        return list(self._controller_of)

    def cap(self, homeless: Sequence[Pod]) -> Capped:
        """Drops stand-ins, and never another pod, until the pods are within the limit."""
        others = [pod for pod in homeless if pod not in self._controller_of]
        own = [pod for pod in homeless if pod in self._controller_of]
        kept = own[: max(0, self._options.pod_injection_limit - len(others))]
        return Capped(others + kept, len(kept), len(own) - len(kept))

    def back_off(self, unhelped: Iterable[Pod], now: float) -> None:
        for pod in self._controller_of.keys() & unhelped:
            self._resume_at[self._controller_of[pod]] = now + BACKOFF_SECONDS
