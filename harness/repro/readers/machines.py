"""Machine types: the shipped tables, and the user's additions."""

import csv
import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import re2

from ...model import documents
from ...model.folders import CLUSTERS
from ...model.units import Quantity, amount

FORMAT_VERSION = 1
CLOUDS = ("aws", "azure", "gce")

_GCE_CUSTOM = re.compile(r"([a-z]\d[a-z]?-)?custom-(?P<cpu>\d{1,3})-(?P<memory>\d{1,8})(-ext)?")
# Ours, and DigitalOcean's.
_SPELT_OUT = re.compile(r"([a-z\d]+-)?(?P<cpu>\d{1,4})(x|vcpu-)(?P<memory>\d{1,8}(\.\d{1,3})?)(gi|gb[\w-]*)")
_NO_BOUND = Decimal(0), Decimal("Infinity")


class MachineType(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A machine as its cloud lists it."""

    cpu: Quantity
    memory: Quantity
    gpus: int = 0
    pods: int | None = None
    """How many pods it has addresses for."""
    arch: str = "amd64"
    cloud: str | None = None

    def __post_init__(self) -> None:
        for quantity in (self.cpu, self.memory, self.gpus, self.pods or 0):
            amount(quantity)

    def is_like(self, other: "MachineType") -> bool:
        """Generations of one size differ a little in memory, as c4.large and c5.large do."""
        least, most = sorted([amount(self.memory), amount(other.memory)])
        is_same = (amount(self.cpu), self.gpus, self.arch) == (amount(other.cpu), other.gpus, other.arch)
        return is_same and least >= most * Decimal("0.9")


@dataclass(frozen=True)
class Wanted:
    """An instance selector of AWS. Each range is the least and the most."""

    cpu: tuple[Decimal, Decimal] = _NO_BOUND
    memory: tuple[Decimal, Decimal] = _NO_BOUND
    gpus: int | None = None
    arch: str = "amd64"
    allow: str = ""
    deny: str = ""


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int
    types: dict[str, MachineType]


@functools.cache
def _rows(cloud: str) -> dict[str, dict[str, str]]:
    with (CLUSTERS / "machines" / f"{cloud}.csv").open(encoding="utf-8") as file:
        return {row["name"].lower(): row for row in csv.DictReader(file)}


def _mebibytes(count: str) -> str:
    return f"{count}Mi" if int(count) % 1024 else f"{int(count) // 1024}Gi"


def _shipped(name: str) -> MachineType | None:
    for cloud in CLOUDS:
        if row := _rows(cloud).get(name):
            pods = int(row["pods"]) if row["pods"] else None
            return MachineType(row["cpu"], _mebibytes(row["memoryMi"]), int(row["gpus"]), pods, row["arch"], cloud)
    if custom := _GCE_CUSTOM.fullmatch(name):
        return MachineType(custom["cpu"], _mebibytes(custom["memory"]), cloud="gce")
    spelt = _SPELT_OUT.fullmatch(name)
    return MachineType(spelt["cpu"], f"{spelt['memory']}Gi") if spelt else None


def searcher(pattern: str) -> Callable[[str], Any]:
    """A search in Go's own dialect, which takes linear time whatever was pasted."""
    options = re2.Options()
    options.log_errors = False
    try:
        search: Callable[[str], Any] = re2.compile(pattern, options).search
    except (re2.error, UnicodeError):
        raise ValueError(f"{pattern!r} is not a regular expression; was a * lost to Markdown?") from None
    return search


class MachineTypes:
    """Names are matched in any letter case."""

    def __init__(self, additions: Iterable[Path] = ()) -> None:
        self._added = {
            name.lower(): machine
            for file in additions
            for name, machine in documents.read(file, _File, version=FORMAT_VERSION).types.items()
        }

    def get(self, name: str) -> MachineType | None:
        shipped, added = _shipped(name.lower()), self._added.get(name.lower())
        if shipped and added:
            return msgspec.structs.replace(added, cloud=shipped.cloud, pods=added.pods or shipped.pods)
        return added or shipped

    def select(self, wanted: Wanted) -> str | None:
        """The smallest type that fits. Among equals, one of the everyday families and without GPUs comes first."""
        allows, denies = searcher(wanted.allow), searcher(wanted.deny or "^$")
        fitting = [
            (int(row["gpus"]), int(row["cpu"]), int(row["memoryMi"]), not re.match("[mcr][5-9]", name), name)
            for name, row in _rows("aws").items()
            if wanted.cpu[0] <= int(row["cpu"]) <= wanted.cpu[1]
            and wanted.memory[0] <= int(row["memoryMi"]) * 2**20 <= wanted.memory[1]
            and wanted.gpus in (None, int(row["gpus"]))
            and row["arch"] == wanted.arch
            and allows(name)
            and not denies(name)
        ]
        return min(fitting)[-1] if fitting else None


def how_to_add(names: Iterable[str]) -> str:
    rows = "".join(f"\n    {name}: {{cpu: CORES, memory: SIZE, gpus: COUNT}}" for name in names)
    return (
        "these machine types are not in the table. Add --machine-types FILE, with their figures:"
        f"\n  version: {FORMAT_VERSION}\n  types:{rows}"
    )
