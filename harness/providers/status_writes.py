"""Holds an autoscaler at the write of its status ConfigMap, for providers that it does not call in every loop."""

import contextlib
import functools
import re
from collections.abc import Callable, Mapping, Sequence

from ..backends.plane import ControlPlane
from ..kube.objects import Object
from ..model.component import AUTOSCALER
from ..model.errors import SubjectError
from ..pacing.gate import Gate, HeldAt
from ..pacing.metric import MetricWatch
from ..process.scope import Scope
from ..subjects.launcher import Subject
from .cache import Cache
from .protocol import Connection
from .webhook import Webhook

_FINISHED = re.compile(rb'\ncluster_autoscaler_function_duration_seconds_count\{function="main"\} (\S+)')
_HAS_BEGUN = b'\ncluster_autoscaler_last_activity{activity="main"}'


class StatusWrites:
    """An autoscaler writes its status before its first loop and at the end of each. Its watches go on meanwhile.

    `between_loops` is called after each loop, even of an autoscaler whose loops nobody steps.
    """

    def __init__(self, plane: ControlPlane, scope: Scope, between_loops: Callable[[], None] = lambda: None) -> None:
        self._plane, self._scope, self._between_loops = plane, scope, between_loops
        self._writers: list[tuple[Subject, Gate, MetricWatch]] = []
        Webhook(plane, scope, self._review, group="", resources=["configmaps"])

    def connection(
        self, flags: Sequence[str], variables: Mapping[str, str] | None = None, caches: Sequence[Cache] = ()
    ) -> Connection:
        gate = Gate(HeldAt.WRITE, self._plane.changes)
        self._scope.callback(gate.end)
        return Connection(flags, gate, variables or {}, functools.partial(self._follow, gate), caches)

    def _follow(self, gate: Gate, subject: Subject) -> None:
        watch = MetricWatch(gate, lambda: _finished_loops(_metrics_page(subject)), self._between_loops)
        self._scope.callback(watch.close)
        self._scope.watch(watch.check)
        self._writers.append((subject, gate, watch))

    def _review(self, request: Object) -> None:
        """Replicas share an account. A write is taken to be that of the oldest that is not being held already."""
        is_autoscaler = request["userInfo"]["username"].endswith(f":{AUTOSCALER.account}")
        if not (is_autoscaler and "status" in request["object"].get("data", {})):
            return
        self._between_loops()
        if running := [writer for writer in self._writers.copy() if writer[0].is_running]:
            subject, _, watch = min(running, key=lambda writer: writer[1].is_holding)
            page = _metrics_page(subject)
            watch.note_write(_finished_loops(page) + (_HAS_BEGUN in page))


def _metrics_page(subject: Subject) -> bytes:
    """The subject's metrics page, which is empty while it does not serve one."""
    with contextlib.suppress(SubjectError):
        return subject.http_get("/metrics").data
    return b""


def _finished_loops(metrics_page: bytes) -> float:
    count = _FINISHED.search(metrics_page)
    return float(count[1]) if count else 0
