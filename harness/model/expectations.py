"""Known defects of subjects. Cases assert the intended behaviour; these say who falls short, and how."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from . import documents
from .component import COMPONENTS
from .errors import BrokenSubjectError, InputError
from .folders import SUITES

FORMAT_VERSION = 1
_SHIPPED = SUITES / "expectations"

# One shipped entry was released without a text, and users have copied that file. It gets the text that it has now.
_RELEASED_WITHOUT_TEXT = {
    "the drained node is left out of the simulation, although the scheduler still counts it as a domain": "1 == 0"
}


class Defect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One defect, as a file has it."""

    component: str
    reason: str
    cases: dict[str, str | None]
    """For each case's id, text that its failure must contain. Failing in another way is no known defect."""
    releases: list[str] | None = None
    """Alternatives, each a range such as `>=1.25,<1.28`. Without any, it holds whatever the subject announces."""
    link: str = ""
    provider: str | list[str] | None = None
    """The provider or providers, if the defect shows only with those."""

    @property
    def providers(self) -> list[str]:
        """Empty if it shows with any."""
        return [self.provider] if isinstance(self.provider, str) else self.provider or []

    def __post_init__(self) -> None:
        names = [component.name for component in COMPONENTS]
        if self.component not in names:
            raise ValueError(f"`component`: {self.component!r} is none of {', '.join(names)}")
        for releases in self.releases or ():
            try:
                SpecifierSet(releases)
            except InvalidSpecifier:
                raise ValueError(f"`releases`: {releases!r} is not a range such as >=1.25,<1.28") from None
        for case, text in self.cases.items():
            if not (text or "").strip() and self.reason not in _RELEASED_WITHOUT_TEXT:
                raise ValueError(f"the text for {case} is empty and would excuse any failure; quote a part of its own")


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int
    defects: list[Defect] = []
    fixed: list[str] = []
    """Cases that must pass whatever any file says of them, as when a fork has picked upstream's fix."""


@dataclass(frozen=True)
class Entry:
    """One case of one defect."""

    defect: Defect
    origin: Path
    written_id: str
    full_id: str
    """The case's id, with the absolute path of its file."""

    @property
    def is_shipped(self) -> bool:
        return self.origin.parent == _SHIPPED

    def applies_to(self, releases: Mapping[str, str | None]) -> bool:
        """`releases` has what each component that the case ran has announced."""
        defect = self.defect
        if defect.component not in releases or defect.releases is None:
            return defect.component in releases
        release = releases[defect.component]
        return release is not None and any(release in SpecifierSet(each) for each in defect.releases)

    def obstacle(self, releases: Mapping[str, str | None]) -> str | None:
        """Why it could never apply to this subject, whichever release that is."""
        component, head = self.defect.component, f"{self.origin}: {self.written_id}"
        if component not in releases:
            return f"{head} starts no {component}" if releases else None
        if self.defect.releases is not None and releases[component] is None:
            return f"{head} is limited to `releases`, and this {component} announces none"
        return None

    def names(self, failure: BaseException) -> bool:
        """A number in the text matches only a whole number, so that `0 == 1` does not excuse `10 == 15`."""
        text = self.defect.cases[self.written_id] or ""
        text = text if text.strip() else _RELEASED_WITHOUT_TEXT[self.defect.reason]
        before, after = r"(?<!\d)" * text[0].isdecimal(), r"(?!\d)" * text[-1].isdecimal()
        said = failure.cause if isinstance(failure, BrokenSubjectError) else str(failure)
        return bool(re.search(before + re.escape(text) + after, said))


class Expectations:
    """The path in an id is looked for beside its file, and then in each of `roots`."""

    def __init__(self, files: Iterable[Path], roots: Sequence[Path], providers: Collection[str]) -> None:
        self.entries: list[Entry] = []
        self._by_case: defaultdict[str, list[Entry]] = defaultdict(list)
        fixed: set[str] = set()
        for file in files:
            content = documents.read(file, _File, version=FORMAT_VERSION)
            # A user's file that has the path of a shipped one must not inherit its defects.
            folders = [SUITES] if file.parent == _SHIPPED else [file.parent, *roots]
            fixed.update(_full_id(each, folders) for each in content.fixed)
            for defect in content.defects:
                if unknown := [each for each in defect.providers if each not in providers]:
                    raise InputError(f"{file}: `provider`: {unknown[0]!r} is none of {', '.join(providers)}")
                self.entries += [Entry(defect, file, each, _full_id(each, folders)) for each in defect.cases]
        self.entries = [entry for entry in self.entries if entry.full_id not in fixed]
        for entry in self.entries:
            self._by_case[entry.full_id].append(entry)

    def for_case(self, full_id: str, provider: str) -> list[Entry]:
        entries = self._by_case.get(full_id, ())
        return [entry for entry in entries if provider in entry.defect.providers or not entry.defect.providers]


def shipped_files() -> list[Path]:
    """The files that list the known defects of upstream's releases."""
    return sorted(_SHIPPED.glob("*.yaml"))


def _full_id(written: str, roots: Sequence[Path]) -> str:
    file, colons, name = written.strip().partition("::")
    found = next((root / file for root in roots if (root / file).is_file()), roots[0] / file)
    return f"{found.resolve()}{colons}{name}"
