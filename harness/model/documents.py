"""Reads users' YAML within stated limits, with errors that name the file and the place."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from .errors import InputError
from .files import read_bytes

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 1_000_000

Schema = TypeVar("Schema")

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


def read(
    path: Path, schema: type[Schema], *, version: int, max_bytes: int = MAX_BYTES, max_values: int = MAX_VALUES
) -> Schema:
    """The file's one document, which must be of this format version and match the schema."""
    documents = parse(read_bytes(path, max_bytes), str(path), max_values=max_values)
    if len(documents) != 1:
        raise InputError(f"{path}: expected one YAML document, found {len(documents)}")
    return convert(documents[0], schema, str(path), version=version)


def convert(document: Any, schema: type[Schema], origin: str, *, version: int) -> Schema:
    # The version is checked first, or a file from a later release would be blamed for its new keys.
    if isinstance(document, dict) and document.get("version", str(version)) != str(version):
        raise InputError(f"{origin}: `version` is {document['version']!r}, but this release reads version {version}")
    try:
        return msgspec.convert(document, schema, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin}: {error}") from None


def parse(
    data: bytes | str,
    origin: str,
    *,
    first_line: int = 1,
    max_values: int = MAX_VALUES,
    repeats: list[str] | None = None,
) -> list[Any]:
    """The documents that are not empty.

    Scalars stay as typed, for a schema to interpret: the label `no` stays text, and `1.30` keeps its zero.
    With `repeats`, a key that is given twice has its later value and is added to that list, instead of being refused.
    """
    try:
        return _Builder(data, max_values, repeats).documents()
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + first_line}" if error.problem_mark else ""
        is_stray = "cannot start any token" in str(error.problem)
        hint = " (a tab? YAML is indented with spaces. Or a Markdown fence?)" if is_stray else ""
        raise InputError(f"{origin}{line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{origin}: not UTF-8 or UTF-16 text ({error.reason} at byte {error.position})") from None
    except (ValueError, LookupError, AttributeError):
        raise InputError(f"{origin}: a value does not match its `!!` tag") from None


class _Builder:
    """Makes values of libyaml's events, and refuses alias bombs, deep nesting and contradicting keys as they come.

    PyYAML's own loader has no limits, and takes several times as long over a cluster's dump.
    """

    def __init__(self, data: bytes | str, max_values: int, repeats: list[str] | None) -> None:
        self._repeats = repeats
        self._loader = yaml.CSafeLoader(data)
        self._next: Callable[[], Any] = self._loader.get_event
        self._max_values = max_values
        self._values = 0
        self._aliased = 0
        self._anchors: dict[str, tuple[Any, int]] = {}

    def documents(self) -> list[Any]:
        starts = (event for event in iter(self._next, None) if type(event) is yaml.DocumentStartEvent)
        return [document for _ in starts if (document := self._value(self._next(), 1)) is not None]

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self._values
        if kind is yaml.AliasEvent:
            return self._expand(event)
        self._values += 1
        if before >= self._max_values:
            raise _refusal(event, f"more than {self._max_values:,} values")
        if event.anchor:
            self._anchors[event.anchor] = None, MAX_VALUES + 1  # An alias inside its own anchor expands without end.
        built: Any
        if kind is yaml.ScalarEvent:
            built = (
                self._tagged(event) if event.tag else None if event.value in _NULLS and not event.style else event.value
            )
        elif depth > MAX_DEPTH:
            raise _refusal(event, f"nested more than {MAX_DEPTH} levels deep")
        elif kind is yaml.MappingStartEvent:
            built = self._mapping(depth + 1)
        else:
            built = []
            while type(inner := self._next()) is not yaml.SequenceEndEvent:
                built.append(self._value(inner, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = built, self._values - before
        return built

    def _mapping(self, depth: int) -> dict[str, Any]:
        built: dict[str, Any] = {}
        bases: list[Any] = []
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = event.value if type(event) is yaml.ScalarEvent and not event.anchor else self._value(event, depth)
            if type(key) is not str:
                raise _refusal(event, "a key must be text; is this a template that has not been rendered?")
            value = self._value(self._next(), depth)
            if key == "<<":
                bases[:0] = value if isinstance(value, list) else [value]
            elif built.setdefault(sys.intern(key), value) is not value and built[key] != value:
                if self._repeats is None:
                    raise _refusal(event, f"the key `{key}` is given twice")
                self._repeats.append(key)
                built[key] = value
        if not bases:
            return built
        if not all(isinstance(base, dict) for base in bases):
            raise _refusal(event, "`<<` takes mappings")
        return {key: value for base in reversed(bases) for key, value in base.items()} | built

    def _expand(self, alias: Any) -> Any:
        if alias.anchor not in self._anchors:
            raise _refusal(alias, f"there is no anchor `{alias.anchor}`; text that starts with * needs quotes")
        value, size = self._anchors[alias.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_VALUES:
            raise _refusal(alias, f"more than {MAX_VALUES:,} values once aliases are expanded")
        return value

    def _tagged(self, event: Any) -> Any:
        """The tag is checked, but the value stays text like any other."""
        node = yaml.ScalarNode(event.tag, event.value, event.start_mark, event.end_mark)
        return None if self._loader.construct_object(node) is None else event.value


def _refusal(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
