"""Takes out of a scenario what could identify its reporter, and leaves all that bears on the outcome."""

import re
from collections.abc import Iterable
from typing import Any

from ..cloud.model import DEFAULT_GPU_LABEL
from ..kube.objects import Object
from ..model.machine import HOSTNAME_LABEL
from ..model.shape import DEVICE_DRIVER
from . import flags, selectors

_IDENTIFYING = re.compile(
    r"(?P<uid>(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}))"
    r"|(?P<address>(?<!\d)\d{1,3}(\.\d{1,3}){3}(?!\d)|((?<=ip-)\d{1,3}|(?<!\d)(10|100|172|192))(-\d{1,3}){3}(?!\d))"
    r"|(?P<account>(?<!\d)\d{12}(?!\d))"
)
# A domain before a slash is the prefix of a key. A name with one dot is more often a machine type than a host.
_DOMAIN = re.compile(r"(?<=[A-Za-z0-9]\.)(?:[A-Za-z0-9-]{1,63}\.){1,20}[A-Za-z]{2,63}(?![\w./-])")
_QUANTITIES = {
    *("allocatable", "capacity", "cpu", "faults", "limits", "memory", "reserved", "resourcePolicy", "resources"),
    *("staticPodMemory", "staticPods", "status", "usage"),
}
_PLATFORM_LABEL = re.compile(r"(beta\.|node\.)?kubernetes\.io/(os|arch|instance-type)")
# Releases overlook different ones of these when they compare groups, so a stand-in for the key would not do.
_MAY_BE_OVERLOOKED = re.compile(r".*\b(kubernetes|k8s)\.io/.*|topology\..*")
_AUTOSCALER = r"cluster-autoscaler\.kubernetes\.io"
_ANNOTATION_VALUES = {
    rf"{_AUTOSCALER}/(safe-to-evict|enable-ds-eviction|daemonset-pod|scale-down-disabled)": (
        "(?i:true|false|on-completion)"
    ),
    rf"{_AUTOSCALER}/pod-scale-up-delay": r"([\d.]{1,10}(ms|s|m|h)){1,4}",
    r"controller\.kubernetes\.io/pod-deletion-cost": r"-?\d{1,10}",
    r"kubernetes\.io/config\.mirror|vpa-post-processor\.kubernetes\.io/[\w-]+_integerCPU": "(?i:true|false)",
}
_LOCAL_VOLUMES = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"


class Mask:
    """Replaces addresses, ids and domains inside names, the same one always alike, so that selectors still match."""

    def __init__(self, host_names: Iterable[str] = (), *, is_off: bool = False) -> None:
        self.is_off = is_off
        self._stand_ins: dict[tuple[str, str], str] = {}
        domains = {domain for name in host_names if (domain := name.partition(".")[2])[:1].isalpha()}
        # A group that is named after a host has hyphens for the dots.
        spellings = [
            *(rf"(?<=\w\.){re.escape(domain)}" for domain in domains),
            *(rf"(?<=\w-){re.escape(domain.replace('.', '-'))}" for domain in domains if "." in domain),
        ]
        known = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
        self._known_domain = re.compile(rf"(?:{known})(?![\w./])")

    def __call__(self, value: Any, *, is_size: bool = False) -> Any:
        if isinstance(value, str) and not (is_size or self.is_off):
            value = _IDENTIFYING.sub(lambda found: self.stand_in(_kind(found), found[0]), value)
            for domain in (self._known_domain, _DOMAIN):
                value = domain.sub(self._for_domain, value)
            return value
        if isinstance(value, list):
            return [self(each, is_size=is_size) for each in value]
        if isinstance(value, dict):
            # A size in bytes may have twelve digits too.
            return {self(key): self(inner, is_size=is_size or key in _QUANTITIES) for key, inner in value.items()}
        return value

    def stand_in(self, kind: str, text: str) -> str:
        return self._stand_ins.setdefault((kind, text), f"{kind}{len(self._stand_ins) + 1}")

    def _for_domain(self, found: re.Match[str]) -> str:
        """The default driver of devices keeps its name, since the groups that use it do not spell it out."""
        is_default = found.string.endswith(DEVICE_DRIVER, 0, found.end())
        return found[0] if is_default else self.stand_in("domain", found[0])


def anonymous(plain: Object, mask: Mask) -> Object:
    """`plain` is a scenario as plain data. Annotations are trimmed even if the mask is off."""
    given = plain.get("flags", [])
    trimmed = _Trimmer(plain, mask).trim(plain)
    masked: Object = mask(trimmed | {"flags": []})
    return masked | {"flags": [flag if flags.holds_numbers(flag) else mask(flag) for flag in given]}


class _Trimmer:
    def __init__(self, plain: Object, mask: Mask) -> None:
        given = plain.get("flags", [])
        self._mask = mask
        self._balances = flags.is_on("balance-similar-node-groups", given)
        self._selected = {
            *selectors.label_keys(plain),
            *(value for name, value in map(flags.split, given) if name == "balancing-label"),
            plain.get("gpuLabel") or DEFAULT_GPU_LABEL,
            HOSTNAME_LABEL,
        }
        self._overlooked = {value for name, value in map(flags.split, given) if name == "balancing-ignore-label"}

    def trim(self, value: Any, *, of_nodes: bool = False) -> Any:
        if isinstance(value, list):
            return [self.trim(each, of_nodes=of_nodes) for each in value]
        if not isinstance(value, dict):
            return value
        trimmed = {}
        for key, inner in value.items():
            if key == "labels" and isinstance(inner, dict):
                trimmed[key] = self._labels(inner, of_nodes=of_nodes)
            elif key == "annotations" and isinstance(inner, dict):
                trimmed[key] = _annotations(inner)
            else:
                trimmed[key] = self.trim(inner, of_nodes=of_nodes or key in ("nodeGroups", "nodes"))
        return trimmed

    def _labels(self, labels: dict[str, str], *, of_nodes: bool) -> dict[str, str]:
        """Balancing compares all labels of nodes, so there a label that nothing selects gets a stand-in."""
        kept = {}
        for key, value in labels.items():
            if self._mask.is_off or key in self._selected or (of_nodes and _PLATFORM_LABEL.fullmatch(key)):
                kept[key] = value
            elif of_nodes and self._balances and key not in self._overlooked:
                name = key if _MAY_BE_OVERLOOKED.fullmatch(key) else self._mask.stand_in("label", key)
                kept[name] = self._mask.stand_in("value", value)
        return kept


def _annotations(annotations: dict[str, str]) -> dict[str, str]:
    """Those that upstream reads. A value that it would not understand could hold anything, so it is replaced."""
    kept = {
        key: value if re.fullmatch(understood, value) else "unknown"
        for key, value in annotations.items()
        for name, understood in _ANNOTATION_VALUES.items()
        if re.fullmatch(name, key)
    }
    if volumes := annotations.get(_LOCAL_VOLUMES):
        kept[_LOCAL_VOLUMES] = ",".join(name for name in volumes.split(",") if re.fullmatch(r"[a-z0-9-]{1,63}", name))
    return kept


def _kind(found: re.Match[str]) -> str:
    return next(name for name, text in found.groupdict().items() if text)[:4]
