"""Makes pods older than the fixed waits that no case is about."""

from ..backends.plane import ControlPlane
from ..kube.objects import Object, has_own_scheduler, is_unschedulable
from ..process.worker import Worker

KEEP_FRESH_ANNOTATION = "scalecheck.invalid/keep-fresh"
"""A pending pod that has it keeps its true age."""

PENDING_POD_AGE = 60  # Seconds. The autoscaler waits until a pod is 2 s old, and a GPU pod 30 s.
_JOB_FINALIZER = "batch.kubernetes.io/job-tracking"


class PodAgeing:
    """Ages each pod at most once, in the worker's thread."""

    def __init__(self, plane: ControlPlane, worker: Worker) -> None:
        self._plane, self._worker = plane, worker
        self._aged: set[str] = set()

    def is_due(self, pod: Object) -> bool:
        waits = is_unschedulable(pod) or (has_own_scheduler(pod) and "nodeName" not in pod["spec"])
        metadata = pod["metadata"]
        # A Job keeps a pod that its kubelet is done with, and makes no other, until 10 s after it ended.
        waits |= metadata.get("deletionGracePeriodSeconds") == 0 and _JOB_FINALIZER in metadata.get("finalizers", ())
        return (
            waits and metadata["uid"] not in self._aged and KEEP_FRESH_ANNOTATION not in metadata.get("annotations", {})
        )

    def observe(self, _: Object | None, after: Object | None) -> None:
        if after and after["kind"] == "Pod" and self.is_due(after):
            self._worker.submit(lambda: self._plane.etcd_writer.age(after, PENDING_POD_AGE))
            self._aged.add(after["metadata"]["uid"])
