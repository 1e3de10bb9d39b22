"""Reads --node-group, which describes a group that no file does, or completes one that a file does."""

import dataclasses
import re
from typing import get_args

from ...model.errors import InputError
from ...model.shape import parse_taint
from .. import fields
from .findings import Findings, PlatformName, Pool, blaming

ORIGIN = "--node-group"
SYNTAX = "NAME=TYPE[:MIN:MAX[:SIZE]][,KEY=VALUE...]"

_HEAD = re.compile(r"(?P<name>[^=]+)=(?P<type>[^:]*)(:(?P<min>\d{1,9}):(?P<max>\d{1,9})(:(?P<size>\d{1,9}))?)?")
_KEYS = ("gpus", "zone", "label", "taint", "pods", "disk", "platform", "alias")
_platform = fields.matching("|".join(get_args(PlatformName)), f"one of {', '.join(get_args(PlatformName))}")


def add(findings: Findings, option: str) -> None:
    head, *extras = option.split(",")
    if not (given := _HEAD.fullmatch(head.strip())):
        raise InputError(
            f"{ORIGIN}: {option!r} is not NAME=TYPE:MIN:MAX, such as workers=m5.large:1:10. In full: {SYNTAX}"
        )
    pool = _pool_named(findings, given["name"])
    if given["type"]:
        pool.machine_type, pool.has_final_type = given["type"], True
        pool.settings = {key: value for key, value in pool.settings.items() if key not in ("cpu", "memory")}
    if given["max"]:
        pool.has_final_limits = True
        pool.settings |= {part: int(given[part]) for part in ("min", "max", "size") if given[part]} | {"managed": True}
        if "size" in pool.settings and not given["size"]:
            pool.settings["size"] = min(max(pool.settings["size"], pool.settings["min"]), pool.settings["max"])
    zones: list[str] = []
    for key, _, value in (extra.strip().partition("=") for extra in extras):
        with blaming(f"{ORIGIN} {given['name']}: {key}"):
            if key in ("zone", "zones"):
                zones += map(fields.label_value, value.split("+"))
            else:
                _set(pool, key, value)
    if zones:
        pool.zones, pool.has_guessed_zones = list(dict.fromkeys(zones)), False


def _pool_named(findings: Findings, name: str) -> Pool:
    """A pool that a file has split by zone becomes one group again."""
    if parts := [findings.pools.pop(each.name) for each in list(findings.pools.values()) if each.parent == name]:
        totals = {
            key: sum(each.settings[key] for each in parts) for key in {"size", "min", "max"} & parts[0].settings.keys()
        }
        zones = [zone for each in parts for zone in each.zones]
        findings.pools[name] = dataclasses.replace(
            parts[0], name=name, parent=None, zones=zones, settings=parts[0].settings | totals
        )
    return findings.pools.setdefault(name, Pool(name, ORIGIN, is_eks_managed=True))


def _set(pool: Pool, key: str, value: str) -> None:
    match key:
        case "gpus":
            pool.settings["gpus"] = fields.integer(value)
        case "label":
            pool.settings["labels"] = pool.settings.get("labels", {}) | fields.labels(dict([value.partition("=")[::2]]))
        case "taint":
            parse_taint(value)
            pool.settings["taints"] = [*pool.settings.get("taints", ()), value]
        case "pods":
            pool.kubelet.max_pods = fields.integer(value)
        case "disk":
            pool.disk = fields.quantity(value)
        case "platform":
            pool.platform = _platform(value.lower())  # type: ignore[assignment]
        case "alias":
            pool.cloud_name = value
        case _:
            raise ValueError(f"this is none of {', '.join(_KEYS)}")
