"""Unseen chores during a case: skipping fixed waits, and removing what an earlier case's controllers still make."""

from ..backends.plane import ControlPlane
from ..kube.objects import Object, is_unschedulable
from ..process.worker import Worker

KEEP_FRESH_ANNOTATION = "scalecheck.invalid/keep-fresh"
"""A pending pod that has it keeps its true age."""

PENDING_POD_AGE = 60  # Seconds. The autoscaler waits until a pod is 2 s old, and a GPU pod 30 s.
_JOB_FINALIZER = "batch.kubernetes.io/job-tracking"


def has_own_scheduler(pod: Object) -> bool:
    return bool(pod["spec"].get("schedulerName", "default-scheduler") != "default-scheduler")


class Stagehand:
    def __init__(self, plane: ControlPlane) -> None:
        self.worker = Worker("ageing and sweeping", plane.pulse)
        self._plane = plane
        self._aged: set[str] = set()
        plane.mirror.listeners.append(self._observe)
        for pod in plane.mirror.list("Pod"):
            self._observe(None, pod)

    def is_due_to_age(self, pod: Object) -> bool:
        waits = is_unschedulable(pod) or (has_own_scheduler(pod) and "nodeName" not in pod["spec"])
        metadata = pod["metadata"]
        # A Job keeps a pod that its kubelet is done with, and makes no other, until 10 s after it ended.
        waits |= metadata.get("deletionGracePeriodSeconds") == 0 and _JOB_FINALIZER in metadata.get("finalizers", ())
        return (
            waits and metadata["uid"] not in self._aged and KEEP_FRESH_ANNOTATION not in metadata.get("annotations", {})
        )

    def close(self) -> None:
        self._plane.mirror.listeners.remove(self._observe)
        self.worker.close()

    def _observe(self, _: Object | None, after: Object | None) -> None:
        if after is None:
            return
        if self._plane.is_stray(after):
            self.worker.submit(lambda: self._plane.backdoor.erase([after]))
        elif after["kind"] == "Pod" and self.is_due_to_age(after):
            self.worker.submit(lambda: self._plane.backdoor.age(after, PENDING_POD_AGE))
            self._aged.add(after["metadata"]["uid"])
