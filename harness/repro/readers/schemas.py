"""Decides what becomes of a field that no reader honours: it is ignored if `schemas.yaml` calls it harmless."""

import fnmatch
import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from ...kube.objects import Object
from ...model import documents
from .. import fields
from ..fields import Form, LeftOut
from .findings import Findings

_OF_EVERY_OBJECT = {"apiVersion", "kind", "metadata", "status"}
_UNCLASSIFIED = "is not known here, so nothing says that it cannot matter; is it misspelt, or indented wrongly?"


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    harmless: str = ""
    refused: dict[str, str] = {}


_EMPTY = _Section()


@functools.cache
def _pattern(words: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, words.split())) or "(?!)")


@functools.cache
def _sources() -> dict[str, dict[str, _Section]]:
    path = Path(__file__).with_suffix(".yaml")
    return msgspec.convert(documents.parse(path.read_bytes(), path.name)[0], dict[str, dict[str, _Section]])


def _section(source: str, name: str) -> _Section:
    return _sources()[source].get(name, _EMPTY)


def is_harmless(source: str, key: str, section: str = "top") -> bool:
    return bool(_pattern(_section(source, section).harmless).fullmatch(key))


def why_refused(source: str, key: str, section: str = "top") -> str | None:
    return _section(source, section).refused.get(key)


def read(findings: Findings, source: str, item: Any, form: dict[str, Form], origin: str, path: str = "") -> Object:
    """The fields of `item` that the form has. Each of the others, at any depth, is ignored or refused."""
    item = fields.prune(item, fields.whole, path=path or ".")
    left_out = {(path, key) for key, value in item.items() if key not in form and value not in (None, "", [], {})}
    picked: Object = fields.prune({key: item[key] for key in form if key in item}, form, left_out, path)
    classify(findings, source, left_out, origin)
    return picked


def pick(findings: Findings, source: str, item: Object, form: dict[str, Form], origin: str) -> Object:
    """The same for an object of Kubernetes', whose kind, metadata and status need no classifying."""
    left_out = strays(item, form)
    picked = fields.pick(item, form, left_out)
    classify(findings, source, left_out, origin)
    return picked


def strays(item: Object, form: dict[str, Form]) -> LeftOut:
    """The top-level keys that neither the form nor every object has."""
    return {("", key) for key in item.keys() - form.keys() - _OF_EVERY_OBJECT if item[key]}


def classify(findings: Findings, source: str, left_out: Iterable[tuple[str, str]], origin: str) -> None:
    new = set(left_out) - findings.classified[source]
    findings.classified[source] |= new
    for path, key in sorted(new):
        section, name = path.rpartition(".")[2].removesuffix("[]") or "top", key[:63]
        if is_harmless(source, key, section):
            findings.notes.ignore("Fields that cannot change the outcome", name)
        else:
            reason = why_refused(source, key, section) or _UNCLASSIFIED
            findings.refuse(name, f"{origin}: `{f'{path}.{name}'.lstrip('.')}` {reason}")
