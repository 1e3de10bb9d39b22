"""The autoscaler's events, without the repeats that every loop would otherwise produce."""

import threading
from collections import OrderedDict

from ...runtime import clock, log
from ...runtime.events import EventRecorder, Reference
from ..model.nodes import Node
from ..model.pods import Pod
from ..model.stand_ins import StandIn
from ..options import Options

_QUIET_SECONDS = 300


class Events:
    def __init__(self, recorder: EventRecorder, options: Options) -> None:
        self.status_uid = ""
        self._recorder, self._options = recorder, options
        self._recorded_at: OrderedDict[tuple[Reference, str, str], float] = OrderedDict()
        self._lock = threading.Lock()

    def on_pod(self, pod: Pod, reason: str, message: str, *, warning: bool = False) -> None:
        if not isinstance(pod, StandIn):
            self.on(Reference("Pod", pod.shape.namespace, pod.name, pod.uid), reason, message, warning=warning)
        elif pod.owner:
            self.on(Reference(*pod.owner), reason, message, warning=warning)

    def on_node(self, node: Node, reason: str, message: str, *, warning: bool = False) -> None:
        self.on(Reference("Node", "", node.name, node.uid), reason, message, warning=warning)

    def on_status(self, reason: str, message: str, *, warning: bool = False) -> None:
        """News of the whole cluster. It is logged, and attached to the status ConfigMap if there is one."""
        options = self._options
        (log.warning if warning else log.info)(message)
        if options.write_status_configmap:
            about = Reference("ConfigMap", options.namespace, options.status_config_map_name, self.status_uid)
            self.on(about, reason, message, warning=warning)

    def on(self, about: Reference, reason: str, message: str, *, warning: bool = False) -> None:
        key, now = (about, reason, message if about.kind == "ConfigMap" else ""), clock.timer()
        with self._lock:
            while self._recorded_at and next(iter(self._recorded_at.values())) < now - _QUIET_SECONDS:
                self._recorded_at.popitem(last=False)
            recorded = key not in self._recorded_at and self._recorder.record(about, reason, message, warning=warning)
            if recorded and not self._options.record_duplicated_events:
                self._recorded_at[key] = now
