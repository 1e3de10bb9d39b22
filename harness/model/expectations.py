"""Known defects of released subjects. Cases assert the intended behaviour; these say who falls short, and how."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from . import documents
from .component import COMPONENTS

FORMAT_VERSION = 1


class Defect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    component: str
    releases: list[str]
    """Alternatives, each a range such as `>=1.25,<1.28`."""
    reason: str
    link: str
    cases: dict[str, str]
    """For each case's id, text that its failure must contain. Failing in another way is no known defect."""
    provider: Literal["externalgrpc", "clusterapi"] | None = None
    """Set if it shows only with this one."""

    def __post_init__(self) -> None:
        names = [component.name for component in COMPONENTS]
        if self.component not in names:
            raise ValueError(f"`component`: {self.component!r} is none of {', '.join(names)}")
        for releases in self.releases:
            try:
                SpecifierSet(releases)
            except InvalidSpecifier:
                raise ValueError(f"`releases`: {releases!r} is not a range such as >=1.25,<1.28") from None

    def affects(self, release: str) -> bool:
        return any(release in SpecifierSet(releases) for releases in self.releases)


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int
    defects: list[Defect]


class Expectations:
    def __init__(self, files: Iterable[Path]) -> None:
        self.defects = [
            defect for file in files for defect in documents.read(file, _File, version=FORMAT_VERSION).defects
        ]

    def for_case(self, case_id: str, releases: Mapping[str, str], provider: str) -> list[Defect]:
        """`releases` has the release of each component that the case ran, where that is known."""
        return [
            defect
            for defect in self.defects
            if case_id in defect.cases and defect.component in releases and defect.affects(releases[defect.component])
            if defect.provider in (None, provider)
        ]
