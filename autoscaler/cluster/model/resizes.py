"""What a pod holds while it is being resized in place: the scheduler keeps room for both the old size and the new."""

from . import wire
from .nodes import amounts


def hold_granted_requests(pod: wire.Pod) -> None:
    """Rewrite the requests in the pod's spec to what it holds on its node."""
    spec, status = pod.spec, pod.status
    granted = {each.name: each for each in (*status.init_container_statuses, *status.container_statuses)}
    lasting = (*spec.containers, *(each for each in spec.init_containers if each.restart_policy == "Always"))
    for container in lasting:
        if container.name in granted:
            _hold(container.resources, granted[container.name], status)
    if spec.resources and spec.resources.requests:
        _hold(spec.resources, status, status)


def _hold(asked: wire.Resources, granted: wire.Granted, status: wire.PodStatus) -> None:
    if granted.resources is None:
        return
    sizes = [granted.resources.requests, granted.allocated_resources or granted.resources.requests]
    if sizes[0] == sizes[1] == asked.requests:
        return
    # The kubelet will never grant an infeasible size, so no room is kept for it.
    if not any((each.type, each.reason) == ("PodResizePending", "Infeasible") for each in status.conditions):
        sizes.append(asked.requests)
    held: wire.Quantities = {}
    for size in sizes:
        most = amounts(held)
        held |= {name: size[name] for name, amount in amounts(size).items() if amount >= most.get(name, 0)}
    asked.requests = asked.requests | held
