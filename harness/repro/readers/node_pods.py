"""The pods that a platform runs on every node, and the static pods that a dump shows on every node of a group."""

from collections import Counter

import msgspec

from ...kube.objects import Object
from ...model.units import amount, quantity_text
from ..fields import REQUIRED
from ..format import Workload
from . import platforms
from .findings import Findings
from .groups import Layout
from .templates import MIRROR_ANNOTATION

_NAMESPACE = "kube-system"


def of_platforms(findings: Findings, layout: Layout, made: list[Workload]) -> list[Workload]:
    """A dump that shows what runs on its nodes has these already."""
    given = {each.name for each in made if each.kind == "DaemonSet"}
    if findings.scenario or (
        any(each.nodes for each in made) and (findings.lists_all_nodes or findings.shows_node_pods)
    ):
        return []
    added = []
    for platform in dict.fromkeys(layout.platforms.values()):
        names = [name for name, each in layout.platforms.items() if each == platform]
        wanted = platforms.DAEMONS[platform] | (findings.daemons if platform == findings.platform else {})
        for name, requests in wanted.items():
            if requests is None or name in given:
                continue
            findings.notes.guess("Each node runs its platform's own pods", f"{name} ({requests[0]})")
            if name == platforms.KUBE_PROXY and platform in platforms.WITH_STATIC_PROXY:
                added += _static(layout, names, name, requests)
            else:
                is_taken = any(each.kind == "DaemonSet" and each.name == name for each in added)
                added.append(_daemon_set(layout, names, f"{name}-{platform}" if is_taken else name, requests))
    return added


def _spec(requests: tuple[str, str]) -> Object:
    asked = {resource: size for resource, size in zip(("cpu", "memory"), requests, strict=True) if amount(size)}
    return {
        "containers": [{"name": "main", "resources": {"requests": asked}}],
        "priorityClassName": "system-node-critical",
        "tolerations": [{"operator": "Exists"}],
    }


def _daemon_set(layout: Layout, names: list[str], name: str, requests: tuple[str, str]) -> Workload:
    spec, key = _spec(requests), platforms.TYPE_LABELS[0]
    if len(names) < len(layout.groups):
        types = sorted({group.labels.get(key, "") for group in layout.groups if group.name in names})
        term = {"matchExpressions": [{"key": key, "operator": "In", "values": types}]}
        spec["affinity"] = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}
    if any(group.labels.get("kubernetes.io/os") == "windows" for group in layout.groups):
        spec["nodeSelector"] = {"kubernetes.io/os": "linux"}
    return Workload(kind="DaemonSet", namespace=_NAMESPACE, name=name, template={"spec": spec})


def _static(layout: Layout, names: list[str], name: str, requests: tuple[str, str]) -> list[Workload]:
    homes = [
        f"{group.name}-{number + 1}" for group in layout.groups if group.name in names for number in range(group.size)
    ]
    for each in names:
        _put_on_new_nodes(layout, each, name, requests)
    template = {"metadata": {"annotations": {MIRROR_ANNOTATION: "true"}}, "spec": _spec(requests)}
    settings: Object = {"nodes": homes, "replicas": len(homes), "template": template}
    return [Workload(kind="Pod", namespace=_NAMESPACE, name=f"{name}-{names[0]}", **settings)] if homes else []


def carry_static_pods_over(findings: Findings, layout: Layout, made: list[Workload]) -> None:
    """A static pod that is on every given node of a group comes from its image, so new nodes have it too."""
    given = Counter(name.rpartition("-")[0] for name in layout.pasted_names)
    hosts: dict[tuple[str, str], set[str]] = {}
    requests: dict[tuple[str, str], list[Object]] = {}
    for each in made:
        if each.kind == "Pod" and MIRROR_ANNOTATION in each.template.get("metadata", {}).get("annotations", {}):
            for node in each.nodes:
                key = node.rpartition("-")[0], each.name[:40].replace(".", "-").strip("-")
                hosts.setdefault(key, set()).add(node)
                requests[key] = [
                    one.get("resources", {}).get("requests", {}) for one in each.template["spec"]["containers"]
                ]
    ours = findings.remembered | findings.groups
    for (group, name), homes in hosts.items():
        if len(homes) == given[group] and group not in ours:
            cpu, memory = (
                sum((amount(each.get(resource, 0)) for each in requests[group, name]), amount(0))
                for resource in ("cpu", "memory")
            )
            _put_on_new_nodes(layout, group, name, (quantity_text(cpu), quantity_text(memory)))


def _put_on_new_nodes(layout: Layout, group_name: str, name: str, requests: tuple[str, str]) -> None:
    number, group = next(each for each in enumerate(layout.groups) if each[1].name == group_name)
    if group.managed:
        cpu, memory = requests
        layout.groups[number] = msgspec.structs.replace(
            group,
            static_pods=group.static_pods | {name: cpu},
            static_pod_memory=group.static_pod_memory | ({name: memory} if amount(memory) else {}),
        )
