"""Recognises a container running out of memory, from a change to its pod or from the kubelet's eviction event."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec import field

from ...runtime.objects import Object, Struct, seconds
from ...runtime.quantity import whole
from ..amounts import MEMORY
from ..pods import Pod


class Kill(NamedTuple):
    pod_key: str
    container: str
    memory: int
    at: float


class Involved(Struct):
    kind: str = ""
    namespace: str = ""
    name: str = ""


class Event(Object):
    involved_object: Involved = field(default_factory=Involved)


def kills_between(old: Pod, new: Pod) -> Iterator[Kill]:
    before = {status.name: status for status in old.status.container_statuses}
    for status in new.status.container_statuses:
        if not (was := before.get(status.name)) or status.name not in new.sizes:
            continue
        restarted = status.restart_count > was.restart_count
        # A container that is never restarted shows the kill as its state; a quick restart only as its last state.
        kill, pod = status.state.oom_kill if restarted or not was.state.terminated else None, new
        if not kill and restarted and not was.state.oom_kill:
            kill, pod = status.last_state.oom_kill, old
        if kill:
            requested = pod.sizes[status.name].requests.get(MEMORY, 0)
            yield Kill(new.metadata.key, status.name, requested, seconds(kill.finished_at))


def kills_in(event: Event) -> list[Kill]:
    """The containers that an `Evicted` event blames for memory pressure, with what each was using."""
    keys = ("offending_containers", "offending_containers_usage", "starved_resource")
    columns = [event.metadata.annotations.get(key, "").split(",") for key in keys]
    pod, at = event.involved_object, seconds(event.metadata.creation_timestamp)
    with suppress(ValueError):
        return [
            Kill(f"{pod.namespace}/{pod.name}", container, whole(usage), at)
            for container, usage, starved in zip(*columns, strict=True)
            if starved == MEMORY and pod.kind == "Pod"
        ]
    return []
