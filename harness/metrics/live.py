"""What pods and nodes use right now in a live cluster, where nobody has scripted it."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from ..kube.mirror import Mirror
from ..kube.objects import Object, is_live, name_of, namespace_of
from ..model.units import amount, quantity_text, timestamp

LOAD_ANNOTATION = "scalecheck.invalid/load"
"""On a pod or its controller, such as `cpu=2,memory=1Gi`. The running pods share it, each in its first container."""

_IDLE = {"cpu": Decimal("0.01"), "memory": Decimal(32 * 2**20)}
_DEEPEST_OWNERSHIP = 3


class LiveUsage:
    """Without an annotation, a container uses half of what its controller's template requests.

    The pod's own requests would not do: a VPA changes those, and its recommendation would then feed on itself.
    """

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def pod_metrics(self) -> list[Object]:
        return [_metrics("PodMetrics", pod) | {"containers": _containers(used)} for pod, used in self._usage()]

    def node_metrics(self) -> list[Object]:
        totals: defaultdict[str, defaultdict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
        for pod, used in self._usage():
            for container in used.values():
                for resource, size in container.items():
                    totals[pod["spec"]["nodeName"]][resource] += size
        return [
            _metrics("NodeMetrics", node) | {"usage": _texts({each: totals[name_of(node)][each] for each in _IDLE})}
            for node in self._mirror.list("Node")
        ]

    def _usage(self) -> Iterator[tuple[Object, dict[str, dict[str, Decimal]]]]:
        running = [pod for pod in self._mirror.list("Pod") if is_live(pod) and pod["status"].get("phase") == "Running"]
        owners = [self._top_owner(pod) for pod in running]
        sharing = Counter(owner["metadata"]["uid"] for owner in owners)
        for pod, owner in zip(running, owners, strict=True):
            template = owner.get("spec", {}).get("template", pod)
            asked = {each["name"]: each.get("resources", {}) for each in template["spec"]["containers"]}
            used = {
                each["name"]: _half_of(asked.get(each["name"], {}).get("requests", {}))
                for each in pod["spec"]["containers"]
            }
            first = next(iter(used.values()))
            first |= {resource: total / sharing[owner["metadata"]["uid"]] for resource, total in _load(owner).items()}
            first |= _load(pod)
            yield pod, used

    def _top_owner(self, item: Object) -> Object:
        for _ in range(_DEEPEST_OWNERSHIP):
            references = (each for each in item["metadata"].get("ownerReferences", ()) if each.get("controller"))
            owners = (self._mirror.get(each["kind"], each["name"], namespace_of(item)) for each in references)
            if not (owner := next(owners, None)) or "containers" not in owner["spec"].get("template", {}).get(
                "spec", {}
            ):
                break
            item = owner
        return item


def _half_of(requests: Object) -> dict[str, Decimal]:
    used = dict(_IDLE)
    for resource in used.keys() & requests.keys():
        with contextlib.suppress(ValueError):  # Kubernetes allows amounts that no machine has.
            used[resource] = amount(requests[resource]) / 2
    return used


def _load(item: Object) -> dict[str, Decimal]:
    """A part that cannot be read is left out, as a mistyped annotation must not break the metrics API."""
    load = {}
    for part in item["metadata"].get("annotations", {}).get(LOAD_ANNOTATION, "").split(","):
        resource, _, size = (each.strip() for each in part.partition("="))
        with contextlib.suppress(ValueError):
            load[resource.lower()] = amount(size)
    return {resource: size for resource, size in load.items() if resource in _IDLE}


def _metrics(kind: str, item: Object) -> Object:
    metadata = {key: item["metadata"][key] for key in ("name", "namespace", "labels") if key in item["metadata"]}
    # A reading that spans a pod's start is dropped by the HPA, so the window is short.
    return {"kind": kind, "metadata": metadata, "timestamp": timestamp(), "window": "1s"}


def _containers(used: dict[str, dict[str, Decimal]]) -> list[Object]:
    return [{"name": name, "usage": _texts(sizes)} for name, sizes in used.items()]


def _texts(sizes: dict[str, Decimal]) -> dict[str, str]:
    return {"cpu": quantity_text(sizes["cpu"]), "memory": str(int(sizes["memory"]))}
