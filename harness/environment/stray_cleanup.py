"""Erases what slow controllers still create for a case that has ended."""

from ..backends.plane import ControlPlane
from ..kube.objects import Object
from ..process.worker import Worker


class StrayCleanup:
    """Listens to the mirror, and erases in the worker's thread."""

    def __init__(self, plane: ControlPlane, worker: Worker) -> None:
        self._plane, self._worker = plane, worker
        for pod in plane.mirror.list("Pod"):
            self.observe(None, pod)

    def observe(self, _: Object | None, after: Object | None) -> None:
        if after and self._plane.is_stray(after):
            self._worker.submit(lambda: self._plane.etcd_writer.erase([after]))
