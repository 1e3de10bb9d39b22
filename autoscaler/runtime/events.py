"""Kubernetes events, written in the background so that they never hold up a decision."""

import queue
import threading
from typing import NamedTuple

from . import clock, log
from .client import ApiError, Client
from .objects import timestamp

_BACKLOG = 1000


class Reference(NamedTuple):
    """The object that an event is about."""

    kind: str
    namespace: str
    name: str
    uid: str = ""
    api_version: str = "v1"


class EventRecorder:
    def __init__(self, client: Client, component: str) -> None:
        self._client, self._component = client.sibling(), component
        self._backlog: queue.Queue[tuple[Reference, str, str, str, int]] = queue.Queue()
        threading.Thread(target=self._run, name="events", daemon=True).start()

    def record(self, about: Reference, reason: str, message: str, *, warning: bool = False) -> bool:
        """Returns False if the event was dropped because too many are waiting."""
        # Pods come by the thousand; they must not crowd out the few events about anything else.
        if self._backlog.qsize() >= (_BACKLOG if about.kind == "Pod" else 5 * _BACKLOG):
            return False
        self._backlog.put((about, reason, message, "Warning" if warning else "Normal", clock.wall_nanoseconds()))
        return True

    def flush(self, timeout: float) -> None:
        """Give waiting events a last chance before the process ends."""
        with self._backlog.all_tasks_done:
            self._backlog.all_tasks_done.wait_for(lambda: not self._backlog.unfinished_tasks, timeout)

    def _run(self) -> None:
        while True:
            about, reason, message, kind, nanoseconds = self._backlog.get()
            event = {
                "metadata": {"name": f"{about.name[:230].rstrip('.-')}.{nanoseconds:x}"},
                "involvedObject": {
                    "apiVersion": about.api_version,
                    "kind": about.kind,
                    "namespace": about.namespace,
                    "name": about.name,
                    "uid": about.uid,
                },
                "reason": reason,
                "message": message,
                "type": kind,
                "count": 1,
                "firstTimestamp": timestamp(nanoseconds / 1e9),
                "lastTimestamp": timestamp(nanoseconds / 1e9),
                "source": {"component": self._component},
                "reportingComponent": self._component,
            }
            try:
                self._client.post(f"/api/v1/namespaces/{about.namespace or 'default'}/events", event)
            except ApiError as error:
                log.warning(f"Failed to record {reason} on {about.kind} {about.name}: {error}")
            self._backlog.task_done()
