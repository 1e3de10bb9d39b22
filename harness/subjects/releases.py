"""The flags, feature gates and features that each release of upstream has."""

import functools
from pathlib import Path

import msgspec
from packaging.specifiers import SpecifierSet

from ..model import documents
from ..model.component import COMPONENTS, Component
from ..model.names import require_known

GATE_PREFIX = "feature-gates="
"""A gate is treated as a flag of this name, followed by the gate's."""


class Feature(msgspec.Struct, frozen=True):
    """Behaviour that came with some release, and that no flag announces."""

    title: str
    """Says what earlier releases lack."""
    component: str
    releases: str

    def is_in(self, release: str) -> bool:
        return release in SpecifierSet(self.releases)


class History(msgspec.Struct, frozen=True):
    """The flags of one component over its releases."""

    known: str
    flags: dict[str, str]
    gates: dict[str, str] = {}

    def flags_of(self, release: str | None = None) -> set[str]:
        """The flags of that release, or of any. A release that is not known has none for certain."""
        if release and release not in SpecifierSet(self.known):
            return set()
        return {
            prefix + name
            for prefix, table in (("", self.flags), (GATE_PREFIX, self.gates))
            for releases, names in table.items()
            if release is None or release in SpecifierSet(releases)
            for name in names.split()
        }


class _File(msgspec.Struct, frozen=True):
    version: int
    features: dict[str, Feature]
    components: dict[str, History]


@functools.cache
def _data() -> _File:
    return documents.read(Path(__file__).with_suffix(".yaml"), _File, version=1)


def history_of(component: Component) -> History:
    """The reference recommender has a name of its own, and the account of any other."""
    return _data().components[next(each.name for each in COMPONENTS if each.account == component.account)]


def feature_named(name: str) -> Feature:
    require_known([name], _data().features, "a feature that `needs` knows")
    return _data().features[name]
