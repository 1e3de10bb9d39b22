"""Reads a kubelet's settings, from its configuration or from a script that starts it."""

import re
from collections.abc import Iterator
from typing import Any

from ...kube.objects import Object
from .. import fields
from ..fields import Form, integer, prune, texts
from . import schemas
from .findings import Findings, Kubelet

_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_FLAG = re.compile(
    r"""--(node-labels|register-with-taints|kube-reserved|system-reserved|eviction-hard)[= ]["']?([^\s"']*)"""
)
_MAX_PODS = re.compile(r"""(?<!use-)(?:max-pods|maxPods)["']?\s{0,9}[=: ]\s{0,9}["']?(\d{1,5})""")
_OTHER_SETTING = re.compile(
    r"(?<!use-)max-pods|maxPods|kube-?[rR]eserved|system-?[rR]eserved|eviction-?[hH]ard|node-labels|node-taints|"
    r"registerWithTaints|prefix-delegation"
)
_COMMENT = re.compile(r"(?m)^[ \t]*#.*")


def taint_text(taint: Object) -> str:
    value, effect = f"={taint['value']}" if taint.get("value") else "", str(taint.get("effect", ""))
    return f"{taint.get('key', '')}{value}:{_EFFECTS.get(effect.upper().replace('-', '_'), effect)}"


def tagged_taint(key: str, value_and_effect: str) -> str:
    value, _, effect = value_and_effect.rpartition(":")
    return taint_text({"key": key, "value": value, "effect": effect})


def taints(value: Any) -> list[str]:
    """As a list of objects or of texts, or as a mapping from keys to `value:Effect`."""
    if isinstance(value, dict):
        return [tagged_taint(key, rest) for key, rest in texts(value).items()]
    listed = prune(value, [fields.as_given], path="taints")
    return [taint_text(texts(each)) if isinstance(each, dict) else fields.text(each) for each in listed]


def pairs(text: str, joint: str = "=") -> dict[str, str]:
    """`a=1,b=2` as a mapping."""
    return {key.strip(): value.strip() for key, _, value in (each.partition(joint) for each in text.split(",") if each)}


def _thresholds(value: Any) -> dict[str, str]:
    return pairs(value, "<") if isinstance(value, str) else texts(value)


_CONFIGURATION: dict[str, Form] = {
    "maxPods": integer,
    **dict.fromkeys(("kubeReserved", "systemReserved"), fields.amounts),
    "evictionHard": _thresholds,
    "nodeLabels": fields.labels,
    **dict.fromkeys(("taints", "nodeTaints", "registerWithTaints"), taints),
}


def configure(findings: Findings, kubelet: Kubelet, configuration: Any, origin: str) -> None:
    """Bottlerocket has the same keys with hyphens."""
    keys = fields.prune(configuration, fields.whole, path="kubelet")
    spelt = {re.sub("-(.)", lambda found: found[1].upper(), key): value for key, value in keys.items()}
    read = schemas.read(findings, "kubelet", spelt, _CONFIGURATION, origin)
    kubelet.max_pods = read.get("maxPods", kubelet.max_pods)
    kubelet.kube_reserved |= read.get("kubeReserved", {})
    kubelet.system_reserved |= read.get("systemReserved", {})
    kubelet.eviction_hard = read.get("evictionHard", kubelet.eviction_hard)
    kubelet.labels |= read.get("nodeLabels", {})
    kubelet.taints += [taint for key in ("taints", "nodeTaints", "registerWithTaints") for taint in read.get(key, ())]


def _branches(script: str) -> Iterator[str]:
    """The lines that a shell runs only under a condition."""
    depth = 0
    for line in script.split("\n"):
        depth += len(re.findall(r"(?:^|;) {0,40}(?:if|case) ", line.lstrip()))
        if depth:
            yield line
        depth = max(depth - len(re.findall(r"(?:^|;) {0,40}(?:fi|esac)\b", line.lstrip())), 0)


def read_script(findings: Findings, kubelet: Kubelet, script: str, field: str, origin: str) -> None:
    """The script is searched, never run. A setting that is there in a form that is not understood is refused."""
    script = _COMMENT.sub("", script)
    if any(_FLAG.search(each) or _MAX_PODS.search(each) for each in _branches(script)):
        findings.refuse(field, f"{origin}: `{field}` sets the kubelet's flags under a condition; keep those that apply")
        return
    for name, value in _FLAG.findall(script):
        # The installer's own variables hold the labels and taints that its configuration has already.
        parts = ",".join(part for part in value.split(",") if not re.fullmatch(r"\$\{?NODE_(LABELS|TAINTS)\}?", part))
        if "$" in parts or "`" in parts:
            findings.refuse(field, f"{origin}: `{field}` sets --{name} from a variable; write its value")
        elif name == "node-labels":
            kubelet.labels |= fields.labels(pairs(parts))
        elif name == "register-with-taints":
            kubelet.taints += filter(None, parts.split(","))
        elif name == "eviction-hard":
            kubelet.eviction_hard = pairs(parts, "<")
        else:
            (kubelet.kube_reserved if name == "kube-reserved" else kubelet.system_reserved).update(pairs(parts))
    if counts := _MAX_PODS.findall(script):
        kubelet.max_pods = int(counts[-1])
    elif re.search(r"--use-max-pods[= ]false", script):
        kubelet.max_pods = 110
    if other := _OTHER_SETTING.search(_MAX_PODS.sub("", _FLAG.sub("", script))):
        findings.refuse(field, f"{origin}: `{field}` sets {other[0]} in a way that is not read; write it as a flag")
