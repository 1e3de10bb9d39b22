"""CPU and memory as numbers, so that `1` equals `1000m` and `1Gi` equals `1073741824`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...kube.objects import Object, name_of
from ...model.units import Quantity, amount

MAIN = "main"
"""The container that is meant when none is named."""
MI, GI = 2**20, 2**30


class Resources(NamedTuple):
    """An amount of CPU and of memory. Either may be absent."""

    cpu: int | None = None
    """Millicores."""
    memory: int | None = None
    """Bytes."""

    def quantities(self) -> dict[str, str]:
        given = ("cpu", self.cpu, "m"), ("memory", self.memory, "")
        return {name: f"{number}{unit}" for name, number, unit in given if number is not None}


def resources(cpu: Quantity | None = None, memory: Quantity | None = None) -> Resources:
    return Resources(
        None if cpu is None else math.ceil(amount(cpu) * 1000), None if memory is None else math.ceil(amount(memory))
    )


def read_resources(quantities: Mapping[str, Quantity]) -> Resources:
    return resources(quantities.get("cpu"), quantities.get("memory"))


@dataclass(frozen=True)
class Pod:
    """A pod as it was at one moment."""

    object: Object

    def __repr__(self) -> str:
        return f"<pod {self.name}>"

    @property
    def name(self) -> str:
        return name_of(self.object)

    @property
    def annotations(self) -> dict[str, str]:
        return dict(self.object["metadata"].get("annotations", {}))

    @property
    def qos_class(self) -> str:
        return str(self.object["status"]["qosClass"])

    def requests(self, container: str = MAIN) -> Resources:
        return read_resources(self._resources(container).get("requests", {}))

    def limits(self, container: str = MAIN) -> Resources:
        return read_resources(self._resources(container).get("limits", {}))

    def _resources(self, container: str) -> Object:
        spec = self.object["spec"]
        by_name: dict[str, Object] = {
            each["name"]: each.get("resources", {}) for each in (*spec["containers"], *spec.get("initContainers", ()))
        }
        return by_name[container]
