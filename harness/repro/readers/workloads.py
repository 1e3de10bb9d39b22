"""Makes workloads of pasted controllers and pods.

A dump often lacks the controllers, and a controller's pods may differ, as when each has its own volume. So the pods
of one controller that are alike get a ReplicaSet of their own, which brings an evicted pod back as it was.
"""

import fnmatch
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from ...kube.objects import Object, has_labels, name_of, namespace_of
from ...model.machine import HOSTNAME_LABEL
from .. import starting_point
from ..fields import REQUIRED
from ..format import NODE_NAME, Workload, pod_mark
from .findings import Findings, Pasted, blaming
from .groups import Layout
from .kubernetes import CONTROLLER_KINDS, CUSTOM
from .nodes import GROUP_LABELS
from .platforms import TYPE_LABELS
from .templates import MIRROR_ANNOTATION, Templates

Identity = tuple[str, str, str]
"""A kind, a namespace and a name."""

# The last two own their pods by way of Kubernetes' own controllers.
_STAND_INS = {
    "CronJob": "Job",
    "ReplicationController": "ReplicaSet",
    "Rollout": "Deployment",
    "DeploymentConfig": "Deployment",
}
_REPLICATED = (*CONTROLLER_KINDS, *_STAND_INS)
# Newer autoscalers stop sparing a kube-system pod once it is an hour old.
_OLD, _OLD_AGE = 3600, "2h"


@dataclass
class _Batch:
    """The pods of one controller that are alike."""

    template: Object
    origin: str
    pods: list[Object] = field(default_factory=list)


class Workloads:
    """All the workloads of a scenario, and what each stands for."""

    def __init__(self, findings: Findings, layout: Layout, templates: Templates) -> None:
        self.made: list[Workload] = list(findings.scenario.workloads) if findings.scenario else []
        self.heirs: dict[Identity, Workload] = {(each.kind, each.namespace, each.name): each for each in self.made}
        """What stands for each pasted controller."""
        self.of_pod: dict[tuple[str, str], Workload] = {}
        self.pasted_names: dict[str, str] = {}
        """Of pods, by their marks."""
        self._findings, self._notes, self._layout, self._templates = findings, findings.notes, layout, templates
        self._titles = {each.title for each in self.made}
        self._variants: dict[Identity, int] = {}
        self._controllers = {
            (pasted.item["ownKind"], *place): pasted
            for kind in (*CONTROLLER_KINDS, CUSTOM)
            for place, pasted in findings.objects[kind].items()
        }
        self._checks_start = bool(findings.objects["Node"]) and starting_point.WAIVER not in findings.waived
        self._bound_replicas()
        self._newest = max(map(_created, findings.of_kind("Pod")), default=0)
        families = self._families()
        for identity, batches in families.items():
            self._add_family(identity, sorted(batches, key=lambda batch: -len(batch.pods)))
        for identity, pasted in self._controllers.items():
            if identity not in families and self._top(identity) == identity:
                with blaming(f"{pasted.origin}: {identity[0]} {identity[2]}"):
                    self._add_controller(identity, pasted.item)

    def _bound_replicas(self) -> None:
        for scale in self._findings.kept["scales"]:
            if target := self._controllers.get(scale.item["target"]):
                (least, most), spec = scale.item["bounds"], target.item["spec"]
                spec["replicas"] = min(max(spec.get("replicas", 1), least), most)
            elif scale.item.get("isCommand") and (self._controllers or self._findings.objects["Pod"]):
                kind, _, name = scale.item["target"]
                self._findings.refuse("commands", f"{scale.origin}: this scales the {kind} {name}; add its manifest")

    def _top(self, identity: Identity, pod: Object | None = None) -> Identity:
        """The controller's own controller, if that is one of Kubernetes'."""
        kind, namespace, name = identity
        pasted = self._controllers.get(identity)
        if pasted and (owner := _owner(pasted.item)) and owner[0] in ("Deployment", *_STAND_INS) and owner[0] != kind:
            return owner
        labels = pod["metadata"].get("labels", {}) if pod else {}
        for top, key in (("Deployment", "pod-template-hash"), ("Rollout", "rollouts-pod-template-hash")):
            if kind == "ReplicaSet" and key in labels and name.endswith(f"-{labels[key]}"):
                return top, namespace, name.removesuffix(f"-{labels[key]}")
        return identity

    def _families(self) -> dict[Identity, list[_Batch]]:
        families: defaultdict[Identity, dict[bytes, _Batch]] = defaultdict(dict)
        for pasted in self._findings.objects["Pod"].values():
            pod, title = pasted.item, f"{namespace_of(pasted.item)}/{name_of(pasted.item)}"
            if pod["phase"] in ("Succeeded", "Failed") or "deletionTimestamp" in pod["metadata"]:
                self._notes.ignore("Pods that have finished or are terminating", title)
                continue
            if not pod["phase"] and self._is_on_fargate(namespace_of(pod), pod, title):
                continue
            identity = self._top(owner, pod) if (owner := _owner(pod)) else ("Pod", namespace_of(pod), name_of(pod))
            node = pod["spec"].get("nodeName")
            is_static = identity[0] == "Node" or MIRROR_ANNOTATION in pod["metadata"].get("annotations", {})
            if is_static:
                identity = "Node", namespace_of(pod), name_of(pod).removesuffix(f"-{node}")
            if node not in self._layout.node_names and (is_static or (node and identity[0] == "DaemonSet")):
                self._notes.ignore("Pods that belong to a node that was not given", title)
                if is_static:
                    continue
            elif node and node not in self._layout.node_names:
                self._notes.guess("Pods whose node was not given are scheduled anew", title)
            template = self._templates.of(
                pod, namespace_of(pod), f"{identity[1]}/{identity[2]}", is_daemon=identity[0] == "DaemonSet"
            )
            likeness = b"" if identity[0] == "DaemonSet" else msgspec.json.encode(template, order="sorted")
            families[identity].setdefault(likeness, _Batch(template, pasted.origin)).pods.append(pod)
        return {identity: list(batches.values()) for identity, batches in families.items()}

    def _add_family(self, identity: Identity, batches: list[_Batch]) -> None:
        kind, namespace, name = identity
        controller = self._controllers.get(identity)
        if kind in _REPLICATED and kind not in ("DaemonSet", "ReplicaSet"):
            self._notes.guess("ReplicaSets stand in for the controllers of pasted pods", f"{kind} {namespace}/{name}")
        elif kind not in (*_REPLICATED, "Pod", "Node"):
            self._notes.guess("Custom controllers replace the pods that they lose", f"{kind} {namespace}/{name}")
        wanted = _replicas(kind, controller.item) if controller and kind not in ("Job", "CronJob") else 0
        missing = max(wanted - sum(len(batch.pods) for batch in batches), 0)
        for batch in batches:
            batch.pods.sort(key=lambda pod: pod.get("isUnready", False))
            with blaming(f"{batch.origin}: Pod {name_of(batch.pods[0])}"):
                workload = self._add_batch(identity, batch, controller, missing if batch is batches[0] else 0)
            self.heirs.setdefault(identity, workload)
            placed = (pod for pod in batch.pods if pod["spec"].get("nodeName") in self._layout.node_names)
            self.pasted_names |= {
                pod_mark(len(self.made) - 1, number): name_of(pod) for number, pod in enumerate(placed)
            }
            self.of_pod |= {(namespace, name_of(pod)): workload for pod in batch.pods}

    def _add_batch(self, identity: Identity, batch: _Batch, controller: Pasted | None, missing: int) -> Workload:
        kind, namespace, name = identity
        homes = [node for pod in batch.pods if (node := self._layout.node_names.get(pod["spec"].get("nodeName")))]
        settings: Object = {"nodes": homes, "template": batch.template, "replicas": len(batch.pods) + missing}
        if namespace == "kube-system" and 0 < max(map(_created, batch.pods)) < self._newest - _OLD:
            settings["age"] = _OLD_AGE
        placed = [pod for pod in batch.pods if pod["spec"].get("nodeName") in self._layout.node_names]
        settings["unready"] = min(
            sum(pod.get("isUnready", False) for pod in placed), len(set(homes)) if kind == "DaemonSet" else len(homes)
        )
        if settings["unready"]:
            self._notes.guess(
                "Pods that are not ready stay so, but one that replaces them is ready", f"{namespace}/{name}"
            )
        if kind == "DaemonSet":
            own = controller and self._templates.of(
                controller.item["spec"]["template"], namespace, f"{namespace}/{name}"
            )
            template = own or self._kept_to_its_groups(batch, f"{namespace}/{name}")
            return self._add(
                kind,
                namespace,
                name,
                settings | {"template": template, "replicas": 1, "nodes": list(dict.fromkeys(homes))},
            )
        settings["pending"] = sum(pod.get("isPending", False) for pod in batch.pods) if self._checks_start else 0
        if kind in _REPLICATED:
            return self._add("ReplicaSet", namespace, name, settings)
        return self._add("Pod", namespace, name, settings | ({} if kind in ("Pod", "Node") else _custom(kind)))

    def _kept_to_its_groups(self, batch: _Batch, title: str) -> Object:
        """A DaemonSet's node affinity does not show in its pods. Where it has none, it is taken to be unwanted."""
        self._notes.guess("DaemonSets are inferred from their pods, and stay off groups where they have none", title)
        homes = (self._layout.node_names.get(pod["spec"].get("nodeName") or _awaited_node(pod)) for pod in batch.pods)
        served = {named["group"] for home in homes if home and (named := NODE_NAME.fullmatch(home))}
        wanted = [group for group in self._layout.groups if group.name in served]
        selector = batch.template["spec"].get("nodeSelector", {})
        unwanted: defaultdict[str, set[str]] = defaultdict(set)
        for group in self._layout.groups:
            if (
                served
                and group.size
                and group.name not in served
                and all(group.labels.get(key, value) == value for key, value in selector.items())
            ):
                keys = (key for key in (*GROUP_LABELS, *TYPE_LABELS, *group.labels) if key in group.labels)
                if key := next(
                    (key for key in keys if all(each.labels.get(key) != group.labels[key] for each in wanted)), None
                ):
                    unwanted[key].add(group.labels[key])
        if not unwanted:
            return batch.template
        term = {
            "matchExpressions": [
                {"key": key, "operator": "NotIn", "values": sorted(values)} for key, values in unwanted.items()
            ]
        }
        affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}
        return batch.template | {
            "spec": batch.template["spec"] | {"affinity": batch.template["spec"].get("affinity", {}) | affinity}
        }

    def _add_controller(self, identity: Identity, item: Object) -> None:
        kind, namespace, name = identity
        title, spec = f"{kind} {namespace}/{name}", item["spec"]
        if item.get("runsSubject"):
            self._notes.ignore("Read for their flags, and not deployed", title)
            return
        if spec.get("suspend") or (item["isDumped"] and kind in ("Job", "CronJob") and self._findings.objects["Pod"]):
            self._notes.ignore("Jobs that have no pods now", title)
            return
        if kind == "CronJob":
            self._notes.guess("A CronJob has one Job under way", title)
        if self._is_on_fargate(namespace, spec["template"], title) or (item["kind"] == CUSTOM and self._has_pods(item)):
            return
        template = self._templates.of(spec["template"], namespace, f"{namespace}/{name}")
        settings = {"template": template, "replicas": _replicas(kind, item)}
        if (node := spec["template"]["spec"].get("nodeName")) in self._layout.node_names:
            template["spec"]["nodeSelector"] = template["spec"].get("nodeSelector", {}) | {
                HOSTNAME_LABEL: self._layout.node_names[node]
            }
        elif node:
            self._notes.guess("Pods whose node was not given are scheduled anew", title)
        if kind == "StatefulSet":
            settings["ordered"] = spec.get("podManagementPolicy") != "Parallel"
            settings["claims"] = {
                each.get("metadata", {}).get("name", "data"): self._templates.claims.class_for(
                    each.get("spec", {}).get("storageClassName"), title
                )
                for each in spec.get("volumeClaimTemplates", ())
            }
        if kind in _REPLICATED:
            self.heirs[identity] = self._add(_STAND_INS.get(kind, kind), namespace, name, settings)
        else:
            self.heirs[identity] = self._add("Pod", namespace, name, settings | _custom(kind))

    def _has_pods(self, item: Object) -> bool:
        """An operator may own its pods by way of other objects, so they are known by their labels."""
        labels = item["spec"]["template"].get("metadata", {}).get("labels")
        pods = (pod for pod in self._findings.of_kind("Pod") if namespace_of(pod) == namespace_of(item))
        return bool(labels) and any(has_labels(pod, labels) for pod in pods)

    def _is_on_fargate(self, namespace: str, pod: Object, title: str) -> bool:
        labels = pod.get("metadata", {}).get("labels", {})
        for selector in (each.item for each in self._findings.kept["fargate"]):
            if (
                fnmatch.fnmatchcase(namespace, selector.get("namespace", ""))
                and selector.get("labels", {}).items() <= labels.items()
            ):
                self._notes.ignore("Workloads that run on Fargate, and so on no node", title)
                return True
        return False

    def _add(self, kind: str, namespace: str, name: str, settings: Object) -> Workload:
        unique, number = name, 1
        while f"{kind} {namespace}/{unique}" in self._titles:
            number = self._variants[kind, namespace, name] = self._variants.get((kind, namespace, name), 1) + 1
            unique = f"{name}-v{number}"
        workload = Workload(**settings, kind=kind, namespace=namespace, name=unique)  # type: ignore[arg-type]
        self._titles.add(workload.title)
        self.made.append(workload)
        return workload


def _custom(kind: str) -> Object:
    return {"controller": kind, "replaces_pods": True}


def _owner(item: Object) -> Identity | None:
    owners = (each for each in item["metadata"].get("ownerReferences", ()) if each.get("controller", True))
    return next(
        (
            (each["kind"], namespace_of(item), _as_name(each["name"]))
            for each in owners
            if each.keys() >= {"kind", "name"}
        ),
        None,
    )


def _as_name(text: str) -> str:
    return re.sub(r"[^a-z0-9.-]+", "-", text.lower()).strip(".-")


def _replicas(kind: str, item: Object) -> int:
    spec = item["spec"]
    if kind in ("Job", "CronJob"):
        return int(min(spec.get("parallelism", 1), spec.get("completions", 2**31)))
    return int(spec.get("replicas", 1))


def _awaited_node(pod: Object) -> str:
    """The node of a DaemonSet's pod that is still pending."""
    terms = pod["spec"].get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED, {}).get("nodeSelectorTerms", ())
    return next((name for term in terms for each in term.get("matchFields", ()) for name in each.get("values", ())), "")


def _created(pod: Object) -> float:
    try:
        return datetime.fromisoformat(pod["metadata"].get("creationTimestamp", "")).timestamp()
    except (ValueError, OverflowError):
        return 0
