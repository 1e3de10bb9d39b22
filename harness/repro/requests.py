"""What pods ask of their nodes."""

from collections.abc import Iterable
from decimal import Decimal

from ..kube.objects import Object
from ..model.shape import GPU_RESOURCE
from ..model.units import amount

RESOURCES = {"cpu": Decimal("0.001"), "memory": Decimal(2**20), GPU_RESOURCE: Decimal(1)}
"""The unit in which each is counted."""


def requested(specs: Iterable[Object], resource: str) -> Decimal:
    """By the pods that have these specs, together."""

    def asked(part: Object) -> Decimal:
        request = part.get("resources", {}).get("requests", {}).get(resource)
        return amount(request) if request else Decimal(0)

    total = Decimal(0)
    for spec in specs:
        initial = spec.get("initContainers", ())
        running = sum(map(asked, [*spec["containers"], *(each for each in initial if each.get("restartPolicy"))]))
        total += max(asked(spec), running, *map(asked, initial))
    return total


def is_daemon(pod: Object) -> bool:
    return any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences", ()))
