"""Reads users' YAML within stated limits, with errors that name the file and the place."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from .errors import InputError

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 1_000_000

Schema = TypeVar("Schema")


class _TextLoader(yaml.CSafeLoader):
    """Leaves scalars as typed, for the schema to interpret: the label `no` stays text, and `1.30` keeps its zero."""

    yaml_implicit_resolvers = {  # noqa: RUF012 - how PyYAML is configured
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


def read(path: Path, schema: type[Schema], *, version: int) -> Schema:
    """The file's one document, which must be of this format version and match the schema."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    documents = parse(data, str(path))
    if len(documents) != 1:
        raise InputError(f"{path}: expected one YAML document, found {len(documents)}")
    (document,) = documents
    # Before the schema, or a file from a later release would be blamed for its new keys.
    if isinstance(document, dict) and document.get("version", str(version)) != str(version):
        raise InputError(f"{path}: `version` is {document['version']!r}, but this release reads version {version}")
    try:
        return msgspec.convert(document, schema, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}") from None


def parse(data: bytes, origin: str) -> list[Any]:
    """The documents that are not empty, with every scalar as text."""
    try:
        _check_structure(data)
        return [document for document in yaml.load_all(data, _TextLoader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{origin}{line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{origin}: not UTF-8 or UTF-16 text ({error.reason} at byte {error.position})") from None
    except (ValueError, LookupError, AttributeError):
        raise InputError(f"{origin}: a value does not match its `!!` tag") from None


@dataclass
class _Collection:
    anchor: str | None
    values_before: int
    is_mapping: bool
    children: int = 0
    keys: set[str] = field(default_factory=set)


def _check_structure(data: bytes) -> None:
    """Refuses alias bombs, deep nesting and repeated keys from the event stream, before anything is built."""
    values = 0
    anchor_sizes: dict[str | None, int] = {}
    enclosing: list[_Collection] = []
    for event in yaml.parse(data, _TextLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = enclosing.pop()
            anchor_sizes[closed.anchor] = values - closed.values_before
        if not isinstance(event, yaml.NodeEvent):
            continue
        if enclosing:
            _add_child(enclosing[-1], event)
        if isinstance(event, yaml.CollectionStartEvent):
            enclosing.append(_Collection(event.anchor, values, isinstance(event, yaml.MappingStartEvent)))
            anchor_sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor expands without end.
        values += anchor_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if values > MAX_VALUES:
            raise _refusal(event, f"more than {MAX_VALUES:,} values once aliases are expanded")
        if len(enclosing) > MAX_DEPTH:
            raise _refusal(event, f"nested more than {MAX_DEPTH} levels deep")


def _add_child(parent: _Collection, event: yaml.NodeEvent) -> None:
    if parent.is_mapping and parent.children % 2 == 0 and isinstance(event, yaml.ScalarEvent):
        if event.value in parent.keys:
            raise _refusal(event, f"the key `{event.value}` is given twice")
        parent.keys.add(event.value)
    parent.children += 1


def _refusal(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
