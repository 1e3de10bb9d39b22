"""Makes a pasted pod fit to run in a cluster that has none of its surroundings."""

from typing import Any

from ...kube.objects import Object, name_of
from .. import selectors
from ..fields import REQUIRED
from .claims import Claims
from .findings import Findings
from .groups import Layout

MIRROR_ANNOTATION = "kubernetes.io/config.mirror"
BUILT_IN_PRIORITIES = ("system-cluster-critical", "system-node-critical")

_ALWAYS_KEPT_LABELS = {"app", "app.kubernetes.io/name"}
# Admission adds these again.
_AUTOMATIC_TOLERATIONS = {(f"node.kubernetes.io/{key}", "NoExecute") for key in ("not-ready", "unreachable")}


class Templates:
    """Makes the template of a workload from a pasted pod or pod template."""

    def __init__(self, findings: Findings, layout: Layout, selected_labels: set[str]) -> None:
        self.claims = Claims(findings, layout)
        self._tolerates_resources = bool({"eks", "gke", "aks"} & {*layout.platforms.values()})
        self._findings, self._notes = findings, findings.notes
        self._node_names = layout.node_names
        # A label that nothing selects by would only keep alike pods apart.
        self._labels = selected_labels | _ALWAYS_KEPT_LABELS

    def of(self, pod: Object, namespace: str, title: str, *, is_daemon: bool = False) -> Object:
        """`pod` is a pruned Pod or pod template. It is left as it is."""
        metadata, spec = pod.get("metadata", {}), dict(pod["spec"])
        spec.pop("nodeName", None)
        spec.pop("ephemeralContainers", None)
        if spec.pop("schedulerName", "default-scheduler") != "default-scheduler":
            self._notes.guess("The default scheduler stands in for others", title)
        if (runtime := spec.pop("runtimeClassName", None)) and not pod.get("phase"):
            self._apply_runtime_class(runtime, spec)
        if overhead := spec.pop("overhead", None):
            spec["containers"] = [
                *spec["containers"],
                {"name": "runtime-overhead", "resources": {"requests": overhead}},
            ]
        for part in ("containers", "initContainers"):
            spec[part] = [
                _container(each, f"{part.lower()}-{number}", spec) for number, each in enumerate(spec.get(part, ()), 1)
            ]
        spec["tolerations"] = [
            each
            for each in spec.get("tolerations", ())
            if (each.get("key"), each.get("effect")) not in _AUTOMATIC_TOLERATIONS
        ]
        if self._tolerates_resources and not pod.get("phase"):
            spec["tolerations"] += _tolerations_for_resources(spec)
        spec["volumes"] = [each for each in spec.get("volumes", ()) if self._matters(each, namespace, pod, spec)]
        self._settle_priority(spec, title)
        if is_daemon and "affinity" in spec:
            node_affinity = {
                key: value for key, value in spec["affinity"].get("nodeAffinity", {}).items() if key != REQUIRED
            }
            spec["affinity"] = _filled(spec["affinity"] | {"nodeAffinity": node_affinity})
        for part in spec.keys() & {"affinity", "nodeSelector", "topologySpreadConstraints"}:
            spec[part] = _without_merged_keys(self.with_our_node_names(spec[part]))
        labels = {key: value for key, value in metadata.get("labels", {}).items() if key in self._labels}
        if unused := metadata.get("labels", {}).keys() - labels.keys():
            self._notes.ignore("Pods' labels that nothing selects by", *sorted(unused))
        return _filled(
            {"metadata": _filled({"labels": labels, "annotations": metadata.get("annotations")}), "spec": _filled(spec)}
        )

    def with_our_node_names(self, value: Object) -> Object:
        renamed: Object = selectors.with_nodes_renamed(value, lambda name: self._node_names.get(name, name))
        return renamed

    def _matters(self, volume: Object, namespace: str, pod: Object, spec: Object) -> bool:
        if "persistentVolumeClaim" not in volume:
            return "emptyDir" in volume or "hostPath" in volume
        return self.claims.keeps(volume["persistentVolumeClaim"].get("claimName", "unnamed"), namespace, pod, spec)

    def _apply_runtime_class(self, name: str, spec: Object) -> None:
        if not (pasted := self._findings.objects["RuntimeClass"].get(("", name))):
            self._notes.guess("RuntimeClasses that are not given add nothing to their pods", name)
            return
        scheduling = pasted.item.get("scheduling", {})
        spec["overhead"] = pasted.item.get("overhead", {}).get("podFixed")
        spec["nodeSelector"] = spec.get("nodeSelector", {}) | scheduling.get("nodeSelector", {})
        spec["tolerations"] = [*spec.get("tolerations", ()), *scheduling.get("tolerations", ())]

    def _settle_priority(self, spec: Object, title: str) -> None:
        """A dumped pod has its priority's value, from which its class can be made again."""
        value, policy = spec.pop("priority", None), spec.pop("preemptionPolicy", None)
        name = spec.get("priorityClassName") or (f"priority-{value}".replace("--", "-minus-") if value else None)
        if name is None or name in BUILT_IN_PRIORITIES:
            return
        if ("", name) not in self._findings.objects["PriorityClass"]:
            if value is None:
                self._notes.guess(
                    "Priority 0 where the PriorityClass was not given", f"{title} ({spec.pop('priorityClassName')})"
                )
                return
            made = {"kind": "PriorityClass", "metadata": {"name": name}, "value": value, "preemptionPolicy": policy}
            self._findings.add(made, title)
        spec["priorityClassName"] = name


def _tolerations_for_resources(spec: Object) -> list[Object]:
    """The managed services let a pod that asks for an extended resource tolerate the taint of that name."""
    asked = {name for each in spec["containers"] for part in each.get("resources", {}).values() for name in part}
    tolerated = {each.get("key") for each in spec["tolerations"]}
    return [
        {"key": name, "operator": "Exists", "effect": "NoSchedule"} for name in sorted(asked - tolerated) if "/" in name
    ]


def is_built_in(item: Object) -> bool:
    return item["kind"] == "PriorityClass" and name_of(item) in BUILT_IN_PRIORITIES


def _container(container: Object, spare_name: str, spec: Object) -> Object:
    """Only a port on the host can keep a pod off a node."""
    ports = [port for port in container.get("ports", ()) if port.get("hostPort") or spec.get("hostNetwork")]
    return _filled(
        {"name": spare_name} | container | {"ports": ports, "resources": _filled(container.get("resources", {}))}
    )


def _without_merged_keys(value: Any) -> Any:
    """The API server writes a pod's `matchLabelKeys` into its selector, and refuses a new pod that has both."""
    if isinstance(value, list):
        return [_without_merged_keys(each) for each in value]
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get("labelSelector"), dict):
        return {key: _without_merged_keys(inner) for key, inner in value.items()}
    merged = {each.get("key") for each in value["labelSelector"].get("matchExpressions", ())}
    lists = value.keys() & {"matchLabelKeys", "mismatchLabelKeys"}
    return value | {name: [key for key in value[name] if key not in merged] for name in lists}


def _filled(value: Object) -> Object:
    return {key: inner for key, inner in value.items() if inner}
