"""Finds out what the scheduler has heard of, from its message on a pod that fits nowhere."""

import itertools
import re
from collections.abc import Callable

from ..kube.etcd_writer import EtcdWriter
from ..kube.mirror import Mirror
from ..kube.objects import Object, condition, is_unschedulable, name_of
from ..model.errors import HarnessError

_PREFIX = "scalecheck-probe-"
_NOWHERE = {"scalecheck.invalid/nowhere": ""}
_PORT = {"containerPort": 1, "hostPort": 1, "protocol": "SCTP"}
_MOST_PROBES = 1000


def is_probe(item: Object) -> bool:
    return name_of(item).startswith(_PREFIX)


class SchedulerProbe:
    """The scheduler hears of nodes, of bound pods and of pending pods in three queues, and any of them may lag."""

    def __init__(self, mirror: Mirror, writer: EtcdWriter, wait: Callable[[Callable[[], object], str], None]) -> None:
        self._mirror, self._writer, self._wait = mirror, writer, wait
        self._serials = itertools.count(1)

    def await_nodes(self) -> None:
        """Returns once the scheduler counts as many nodes as there are."""

        def counts_right(message: str) -> bool:
            tried = re.match(r"0/(\d+) ", message)
            return (int(tried[1]) if tried else 0) == len(self._mirror.list("Node"))

        self._ask({"nodeSelector": _NOWHERE}, counts_right, "keeps counting nodes that no longer exist")

    def await_bound_pods(self, node: str) -> None:
        """Binds one more pod to this node, and returns once the scheduler has heard of it and so of all before it."""
        on_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
        beside_nothing = {"labelSelector": {"matchLabels": _NOWHERE}, "topologyKey": "kubernetes.io/hostname"}
        required = "requiredDuringSchedulingIgnoredDuringExecution"
        affinity = {
            "nodeAffinity": {required: {"nodeSelectorTerms": [on_node]}},
            "podAffinity": {required: [beside_nothing]},
        }
        last = self._plant({"nodeName": node}, "Running")
        self._ask(
            {"affinity": affinity},
            # Old releases look at a node's room before its ports.
            lambda message: "free ports" in message or "Too many pods" in message,
            "does not hear of the pods that are bound",
        )
        self._writer.erase([last])

    def _ask(self, spec: Object, is_right: Callable[[str], bool], complaint: str) -> None:
        if not any(is_right(self._message_on(spec)) for _ in range(_MOST_PROBES)):
            raise HarnessError(f"the scheduler {complaint}")

    def _message_on(self, spec: Object) -> str:
        probe = self._plant(spec, "Pending")

        def judged() -> Object:
            return self._mirror.get("Pod", name_of(probe), "default") or probe

        self._wait(lambda: is_unschedulable(judged()), "the scheduler to judge a pod")
        message: str = condition(judged(), "PodScheduled")["message"]
        self._writer.erase([probe])
        self._mirror.sync()
        return message

    def _plant(self, spec: Object, phase: str) -> Object:
        container = {"name": "probe", "image": "none", "ports": [_PORT]}
        pod = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": f"{_PREFIX}{next(self._serials)}", "namespace": "default"},
            "spec": {"containers": [container], "tolerations": [{"operator": "Exists"}], **spec},
            "status": {"phase": phase},
        }
        self._writer.plant([pod])
        return pod
