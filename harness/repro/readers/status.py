"""Reads the autoscaler's status, which is the one place in a cluster that has the groups' limits and targets."""

import re

from ...kube.objects import Object
from ...model import documents
from ...model.units import FOREVER
from ..fields import Form, integer, text
from . import arguments, schemas
from .findings import Findings, Limits

_OLD_GROUP = re.compile(
    r"Name: +(?P<name>\S+)\s+Health:(?P<counts>.{0,400}?)minSize=(?P<min>\d{1,9}), maxSize=(?P<max>\d{1,9})"
    r"(?P<backoff>(?:(?!Name:)[\s\S]){0,600}?ScaleUp: +Backoff)?"
)
_HEALTH: Form = {
    **dict.fromkeys(("minSize", "maxSize", "cloudProviderTarget"), integer),
    "nodeCounts": {"registered": {"total": integer}, "longUnregistered": integer},
}
_GROUP: Form = {"name": text, "health": _HEALTH, "scaleUp": {"status": text, "backoffInfo": {"errorCode": text}}}


def read_text(findings: Findings, status: str, origin: str) -> None:
    if not (read_old(findings, status) or status.startswith("Cluster-autoscaler status at")):
        for report in documents.parse(status, f"{origin}: the autoscaler's status"):
            read(findings, report, origin)


def read_old(findings: Findings, status: str) -> bool:
    """It was free text before 1.30."""
    groups = list(_OLD_GROUP.finditer(status))
    for group in groups:
        counts = {key: int(count) for key, count in re.findall(r"\b([a-zA-Z]{1,30})=(\d{1,9})", group["counts"])}
        limits = Limits(
            int(group["min"]), int(group["max"]), None, counts.get("cloudProviderTarget"), counts.get("registered")
        )
        _record(findings, group["name"], limits, counts.get("longUnregistered", 0), "" if group["backoff"] else None)
    return bool(groups)


def read(findings: Findings, report: Object, origin: str) -> None:
    for group in schemas.read(findings, "status", report, {"nodeGroups": [_GROUP]}, origin).get("nodeGroups", ()):
        if "name" in group and (health := group.get("health")) is not None:
            counts, growth = health.get("nodeCounts", {}), group.get("scaleUp", {})
            sizes = health.get("cloudProviderTarget"), counts.get("registered", {}).get("total")
            error = growth.get("backoffInfo", {}).get("errorCode", "") if growth.get("status") == "Backoff" else None
            limits = Limits(health.get("minSize", 0), health.get("maxSize", 0), None, *sizes)
            _record(findings, group["name"], limits, counts.get("longUnregistered", 0), error)


def _record(findings: Findings, name: str, limits: Limits, never_registered: int, error: str | None) -> None:
    """`error` is None unless the group is backed off."""
    findings.has_status = True
    if never_registered:
        limits.faults = {"boot_delay": FOREVER}
        findings.notes.guess("New machines go on failing to register, as the status shows some to", name)
    elif error is not None:
        limits.faults = {"stock": 0, "shortage": "quota" if "quota" in error.lower() else "stockout"}
        findings.notes.guess("The cloud goes on failing to deliver where the status shows a backoff", name)
    arguments.record_limits(findings, name, limits)
