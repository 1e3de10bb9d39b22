"""Machine types: the shipped table, and the user's additions."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from ...model import documents
from ...model.folders import CLUSTERS
from ...model.units import Quantity, amount

FORMAT_VERSION = 1
SHIPPED = CLUSTERS / "machines" / "types.yaml"


class MachineType(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    cpu: Quantity
    memory: Quantity
    gpus: int = 0
    pods: int = 110
    arch: str = "amd64"

    def __post_init__(self) -> None:
        for quantity in (self.cpu, self.memory, self.gpus, self.pods):
            amount(quantity)


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int
    types: dict[str, MachineType]


class MachineTypes:
    def __init__(self, additions: Iterable[Path] = ()) -> None:
        self._types = {
            name.lower(): machine
            for file in (SHIPPED, *additions)
            for name, machine in documents.read(file, _File, version=FORMAT_VERSION).types.items()
        }

    def __getitem__(self, name: str) -> MachineType:
        if name.lower() not in self._types:
            raise ValueError(
                f"the machine type {name!r} is not in the table. Add --machine-types FILE, with:\n"
                f"  version: {FORMAT_VERSION}\n  types:\n    {name}: {{cpu: 4, memory: 16Gi}}"
            )
        return self._types[name.lower()]
