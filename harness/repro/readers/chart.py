"""Reads the values of the autoscaler's Helm chart, bare or wherever another tool has wrapped them."""

import re
from collections.abc import Iterator
from typing import Any

from ...kube.objects import Object
from ...model import documents
from .. import fields
from ..fields import Form, as_given, integer, prune, text, texts
from . import arguments, schemas
from .findings import Findings, Limits, Pasted

OWN_KEYS = {"autoscalingGroups", "autoscalingGroupsnamePrefix", "expanderPriorities", "autoDiscovery"}
KEYS = {*OWN_KEYS, "extraArgs", "customArgs"}
"""Other charts have the last two as well."""

_NAME = re.compile(r"(?i)cluster[-_]?autoscaler")
_EMBEDDED = re.compile(r"values(Content|Template)?|.*values.*\.ya?ml")
_ELSEWHERE = ("valuesFrom", "valuesFile", "valuesFiles", "valueFiles", "additionalValuesFiles")
_SETTING = re.compile(rf"(?:[\w-]+\.)*?((?:{'|'.join(KEYS)})\b.*)")
_STEP = re.compile(r"(?:\\\.|[^.\[\]])+")
_GROUPS: Form = [lambda group: fields.pick(fields.whole(group), {"name": text, "minSize": integer, "maxSize": integer})]
_OF_SCALING = re.compile(r"arg|flag|command|scaling|scaledown|group|pool|nodes|expander|priorit|size|object|manifest")
_MOST_STEPS = 8


def read_values(findings: Findings, values: Object, origin: str) -> None:
    form: dict[str, Form] = {
        "extraArgs": _extra_arguments,
        "customArgs": [text],
        **dict.fromkeys(("autoscalingGroups", "autoscalingGroupsnamePrefix"), _GROUPS),
        **dict.fromkeys(("expanderPriorities", "autoDiscovery"), as_given),
        "extraObjects": [as_given],
    }
    if idle := [key for key, value in values.items() if key not in form and _is_idle(key, value)]:
        findings.notes.ignore("Values that the chart does not read", *(key[:63] for key in idle))
    read = schemas.read(findings, "chart", {key: values[key] for key in values if key not in idle}, form, origin)
    findings.chart_origins.add(origin)
    found = [*read.get("extraArgs", ()), *arguments.in_list(read.get("customArgs", ()))]
    arguments.record(findings, found, origin)
    discovery = read.get("autoDiscovery")
    findings.discovers_groups |= isinstance(discovery, dict) and bool(discovery.get("clusterName"))
    for each in (*read.get("autoscalingGroups", ()), *read.get("autoscalingGroupsnamePrefix", ())):
        if len(each) < 3:
            raise ValueError("an autoscaling group needs `name`, `minSize` and `maxSize`")
        arguments.record_limits(findings, each["name"], Limits(each["minSize"], each["maxSize"]))
    read_priorities(findings, read.get("expanderPriorities") or {}, origin)
    findings.kept["objects"] += [Pasted(each, origin) for each in read.get("extraObjects", ())]


def _is_idle(key: str, value: Any) -> bool:
    """Whether an unknown value could not have been meant for the autoscaler, by mistake or by a fork of the chart."""
    letters = re.sub("[-_]", "", repr({key: value})).lower()
    names = re.findall(r"\w+", letters)
    is_meant = _OF_SCALING.search(letters) or any(map(arguments.flag_spelt, names))
    return not (is_meant or schemas.is_harmless("chart", key))


def are_values(document: Object) -> bool:
    """Whether they are the autoscaler's by their own keys."""
    if document.keys() & OWN_KEYS:
        return True
    listed = [each for key in ("extraArgs", "customArgs") if isinstance(each := document.get(key), dict | list)]
    names = (str(name).lstrip("-").partition("=")[0].partition("_")[0] for each in listed for name in each)
    return arguments.are_an_autoscalers((name, None) for name in names)


def read_wrapped(findings: Findings, document: Object, origin: str) -> bool:
    """Searches a release of Flux, Argo CD, Helmfile, Kustomize or the like, or an umbrella chart's values."""
    places = list(_mappings(document, origin))
    found = [each for each in places if are_values(each)]
    settings = [pair for each in places for pair in _settings(each)]
    if are_values(from_settings := nested(settings)):
        found.append(from_settings)
    for values in found:
        if values.keys() & OWN_KEYS or not values.keys() & {"image", "enabled"} or "cloudProvider" in values:
            read_values(findings, values, origin)
        else:
            # The VPA's charts have a section for each component, with keys that are not this chart's.
            read_values(findings, {key: values[key] for key in values.keys() & KEYS}, origin)
    releases = [each for each in places if _names_the_chart(each)]
    if releases:
        # A list of releases has other charts' files too.
        scope = places if "kind" in document and "helmCharts" not in document else releases
        findings.kept["values elsewhere"] += [
            Pasted({"key": key}, origin) for each in scope for key in _references(each)
        ]
    return bool(found or releases)


def finish(findings: Findings) -> None:
    """A release that keeps its values in another file needs that file."""
    for pasted in findings.kept["values elsewhere"]:
        if not findings.chart_origins - {pasted.origin}:
            key = pasted.item["key"]
            findings.refuse(
                key, f"{pasted.origin}: `{key}` names values of the autoscaler that are not given; add them"
            )


def _names_the_chart(mapping: Object) -> bool:
    names = [mapping.get("chart"), mapping.get("chartName"), mapping.get("path")]
    names += [mapping.get("name")] if mapping.keys() & {"repo", "repository"} else []
    return any(isinstance(name, str) and _NAME.search(name) for name in names)


def _sets_nothing_of_weight(source: Any) -> bool:
    """Flux can take a single value from elsewhere."""
    first = str(source.get("targetPath", "")).partition(".")[0] if isinstance(source, dict) else ""
    return first == "autoDiscovery" or schemas.is_harmless("chart", first)


def _references(mapping: Object) -> Iterator[str]:
    for key in _ELSEWHERE:
        sources = mapping[key] if isinstance(mapping.get(key), list) else [mapping.get(key)]
        if any(each and not _sets_nothing_of_weight(each) for each in sources):
            yield key
    listed = mapping.get("values")
    if isinstance(listed, list) and any(re.fullmatch(r"\S+\.(ya?ml|gotmpl)", str(each)) for each in listed):
        yield "values"


def _mappings(value: Any, origin: str, may_parse: bool = True) -> Iterator[Object]:
    if isinstance(value, list):
        for each in value:
            yield from _mappings(each, origin, may_parse)
    elif isinstance(value, dict):
        yield value
        for key, inner in () if value.keys() & OWN_KEYS else value.items():
            if may_parse and _EMBEDDED.fullmatch(key):
                for part in inner if isinstance(inner, list) else [inner]:
                    is_text = isinstance(part, str) and any(name in part for name in KEYS)
                    parsed = documents.parse(part, f"{origin}: `{key}`") if is_text else part
                    yield from _mappings(parsed, origin, not is_text)
            elif key != "annotations":
                yield from _mappings(inner, origin, may_parse)


def _settings(mapping: Object) -> Iterator[tuple[str, Any]]:
    """What `helm --set` would be given: as a name and a value, or as a mapping of them."""
    if isinstance(mapping.get("name"), str) and "value" in mapping:
        yield mapping["name"], mapping["value"]
    yield from ((key, value) for key, value in mapping.items() if "." in key or "[" in key)


def nested(settings: list[tuple[str, Any]]) -> Object:
    """The values that settings such as `autoscalingGroups[0].name` come to."""
    values: Object = {}
    for name, value in settings:
        if (own := _SETTING.fullmatch(name[:500])) and len(steps := _STEP.findall(own[1])) <= _MOST_STEPS:
            place = values
            for step in steps[:-1]:
                if not isinstance(place.get(step), dict):
                    place[step] = {}
                place = place[step]
            place[steps[-1]] = value.replace("\\,", ",") if isinstance(value, str) else value
    for key in values.keys() & {"autoscalingGroups", "autoscalingGroupsnamePrefix", "customArgs"}:
        values[key] = _listed(values[key])
    if isinstance(table := values.get("expanderPriorities"), dict):
        values["expanderPriorities"] = {rank: _listed(patterns) for rank, patterns in table.items()}
    return values


def _listed(value: Any) -> Any:
    return list(value.values()) if isinstance(value, dict) else value


def _extra_arguments(value: Any) -> list[arguments.Flag]:
    if isinstance(value, list):
        return arguments.in_list(map(text, value))
    # The chart drops what follows an underscore, so that a flag can be repeated.
    pairs = [(name.lstrip("-").partition("_")[0], given) for name, given in texts(value).items()]
    return [(name, arguments.without_arrow(given) or None) for name, given in pairs]


def read_priorities(findings: Findings, table: Any, origin: str) -> None:
    if isinstance(table, str):
        table = next(iter(documents.parse(table, f"{origin}: the expander's priorities")), {})
    by_priority = prune(
        table,
        fields.mapping(text, lambda patterns: prune(patterns or [], [text], path="priorities")),
        path="priorities",
    )
    if by_priority and findings.priorities:
        findings.notes.guess("Given twice, and the later one counts", "the expander's priorities")
    findings.priorities = {integer(priority): each for priority, each in by_priority.items()} or findings.priorities
