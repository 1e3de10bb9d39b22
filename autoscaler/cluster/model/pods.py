"""Pods, cut down to what scaling needs. There can be 150,000 of them, so whatever repeats is shared."""

from enum import Enum, auto
from functools import lru_cache
from sys import intern, maxsize
from typing import NamedTuple

import msgspec

from ...runtime.objects import Struct, Unreadable, seconds
from . import wire
from .nodes import PREFIX
from .resizes import hold_granted_requests
from .shapes import Shape, shape_of

_NO_SETTINGS: dict[str, str] = {}
_STUCK_AFTER = 30


class Controller(NamedTuple):
    kind: str
    """Bare for Kubernetes' own kinds; `Kind.group` for a custom one, which may reuse a name such as StatefulSet."""
    namespace: str
    name: str


class Verdict(Enum):
    """What its scheduler has said about a pod that has no node."""

    NONE_YET = auto()
    UNSCHEDULABLE = auto()
    OTHER = auto()


class Pod(msgspec.Struct, kw_only=True, eq=False, gc=False):
    name: str
    shape: Shape
    uid: str = ""
    created: float = 0
    deleted: float = 0
    node: str = ""
    nominated_node: str = ""
    verdict: Verdict = Verdict.OTHER
    scheduler: str = ""
    priority: int = 0
    preempts: bool = True
    grace_period: int = 30
    controller: Controller | None = None
    daemon: bool = False
    mirror: bool = False
    uses_local_storage: bool = False
    own_claims: tuple[tuple[str, str], ...] = ()
    """Each of its DRA templates, with the claim that was made from it."""
    settings: dict[str, str] = msgspec.field(default_factory=dict)
    """The autoscaler's own annotations, without their prefix."""
    unreadable: str = ""
    """Why its object could not be read, if so. Its node then stays, and counts as full."""

    @property
    def key(self) -> str:
        return f"{self.shape.namespace}/{self.name}"

    @property
    def belongs_to_node(self) -> bool:
        """Such a pod comes and goes with its node, and is never moved."""
        return self.daemon or self.mirror

    def long_terminating(self, wall: float) -> bool:
        return 0 < self.deleted < wall - self.grace_period - _STUCK_AFTER


class DaemonSet(NamedTuple):
    pod: Pod
    node_critical: bool
    """Its pod will preempt its way on to any new node."""


_shared_controller = lru_cache(maxsize=4096)(Controller)


def read_pod(pod: wire.Pod) -> Pod:
    metadata, spec = pod.metadata, pod.spec
    hold_granted_requests(pod)
    settings = {k.removeprefix(PREFIX): v for k, v in metadata.annotations.items() if k.startswith(PREFIX)}
    if request := metadata.annotations.get("autoscaling.x-k8s.io/consume-provisioning-request"):
        settings["consume-provisioning-request"] = request
    controller = None
    if owner := metadata.controller:
        group = owner.api_version.rpartition("/")[0]
        kind = owner.kind if group in ("", "apps", "batch") else f"{owner.kind}.{group}"
        controller = _shared_controller(kind, metadata.namespace, owner.name)
    return Pod(
        name=metadata.name,
        shape=shape_of(pod),
        uid=metadata.uid,
        created=seconds(metadata.creation_timestamp),
        deleted=seconds(metadata.deletion_timestamp),
        node=intern(spec.node_name),
        nominated_node=pod.status.nominated_node_name,
        verdict=Verdict.OTHER if spec.node_name or spec.scheduling_gates else _verdict(pod.status),
        scheduler=intern(spec.scheduler_name),
        priority=spec.priority,
        preempts=spec.preemption_policy != "Never",
        grace_period=spec.termination_grace_period_seconds,
        controller=controller,
        daemon=(owner is not None and owner.kind == "DaemonSet") or settings.get("daemonset-pod") == "true",
        mirror="kubernetes.io/config.mirror" in metadata.annotations,
        uses_local_storage=_uses_local_storage(spec, settings.get("safe-to-evict-local-volumes", "")),
        own_claims=tuple((each.name, each.resource_claim_name) for each in pod.status.resource_claim_statuses),
        settings=settings or _NO_SETTINGS,
    )


class _Binding(Struct):
    node_name: str = ""


class _BoundPod(Struct):
    spec: _Binding = msgspec.field(default_factory=_Binding)


def unreadable_pod(found: Unreadable) -> Pod:
    return Pod(
        name=found.metadata.name,
        shape=shape_of(wire.Pod(metadata=found.metadata)),
        uid=found.metadata.uid,
        node=found.part(_BoundPod).spec.node_name,
        # It must not pass for expendable, whatever the cutoff.
        priority=maxsize,
        unreadable=found.reason,
    )


def read_daemon_set(daemon_set: wire.DaemonSet) -> DaemonSet:
    template, metadata = daemon_set.spec.template, daemon_set.metadata
    template.metadata.namespace = metadata.namespace
    controller = Controller("DaemonSet", metadata.namespace, metadata.name)
    return DaemonSet(
        Pod(name=metadata.name, shape=shape_of(template), controller=controller, daemon=True),
        template.spec.priority_class_name == "system-node-critical" and template.spec.preemption_policy != "Never",
    )


def _verdict(status: wire.PodStatus) -> Verdict:
    for condition in status.conditions:
        if condition.type == "PodScheduled" and (condition.reason or condition.status != "False"):
            refused = (condition.status, condition.reason) == ("False", "Unschedulable")
            return Verdict.UNSCHEDULABLE if refused else Verdict.OTHER
    return Verdict.NONE_YET


def _uses_local_storage(spec: wire.PodSpec, disposable: str) -> bool:
    return any(
        (volume.host_path or (volume.empty_dir and volume.empty_dir.medium != "Memory"))
        and volume.name not in disposable.split(",")
        for volume in spec.volumes
    )
