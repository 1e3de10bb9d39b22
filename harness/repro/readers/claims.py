"""Decides what each claim does to its pod: ties it to a zone, keeps it pending, or gets a volume where it goes."""

import re
from collections.abc import Iterator

from ...kube.objects import Object, name_of, namespace_of
from ...model.machine import ZONE_LABEL
from ..format import Workload
from . import nodes
from .findings import Findings
from .groups import Layout

WAIVER = "claims"
_WAITS = "WaitForFirstConsumer"
_UNBOUND = "unbound immediate"


class Claims:
    """It leaves each claim that it is asked about with the class that a replay is to give it, or with none."""

    def __init__(self, findings: Findings, layout: Layout) -> None:
        self._findings, self._objects = findings, findings.objects
        self._spans_zones = len(layout.zones) > 1

    def keeps(self, name: str, namespace: str, pod: Object, spec: Object) -> bool:
        """Whether the pod keeps its volume. `spec` is its new spec, which may be tied to a zone instead."""
        title, verdict = f"{namespace}/{name}", pod.get("verdict", "")
        pasted = self._objects["PersistentVolumeClaim"].get((namespace, name))
        if pasted is None and (_UNBOUND in verdict or f'"{name}" not found' in verdict):
            metadata = {"name": name, "namespace": namespace}
            self._findings.add(
                {"kind": "PersistentVolumeClaim", "metadata": metadata, "spec": {"storageClassName": ""}}, title
            )
            return True
        claim = pasted.item.setdefault("spec", {}) if pasted else {}
        if ("", claim.get("volumeName", "")) in self._objects["PersistentVolume"]:
            return True
        node = self._objects["Node"].get(("", pod["spec"].get("nodeName", "")))
        if pasted and not claim.get("volumeName") and not node:
            claim["storageClassName"] = self._class_of_unbound(pasted.item, verdict)
            return True
        if {"ReadWriteMany", "ReadOnlyMany"} & {*claim.get("accessModes", ())}:
            return False
        if node and self._spans_zones and (zone := nodes.zone_of(node.item)):
            spec["nodeSelector"] = spec.get("nodeSelector", {}) | {ZONE_LABEL: zone}
            self._findings.notes.guess("Volumes that are not given are in the zones of their pods", title)
        elif "volume node affinity" in verdict or (self._spans_zones and not node and (pasted or pod.get("phase"))):
            self._refuse("volumes that are not given tie pods to zones")
        else:
            self._findings.notes.guess("Volumes that are not given can be used from any node", title)
        return False

    def class_for(self, name: str | None, title: str) -> str:
        """The class that provisions a new claim. It is empty if none would."""
        classes = self._findings.of_kind("StorageClass")
        if name is None:
            name = next((name_of(each) for each in classes if each.get("isDefault")), "standard")
        known = self._objects["StorageClass"].get(("", name))
        if not name or (known and known.item.get("provisioner") == "kubernetes.io/no-provisioner"):
            if any(not each.get("isClaimed") for each in self._findings.of_kind("PersistentVolume")):
                self._findings.refuse(
                    WAIVER, "claims would be matched to volumes that exist already; set their volumeName"
                )
            return ""
        if known is None:
            self._findings.notes.guess(
                "StorageClasses that are not given make each volume in the zone of its pod", name
            )
            made = {"kind": "StorageClass", "metadata": {"name": name}, "volumeBindingMode": _WAITS, "isGuessed": True}
            self._findings.add(made, title)
        return name

    def _class_of_unbound(self, claim: Object, verdict: str) -> str:
        name, title = claim["spec"].get("storageClassName"), f"{namespace_of(claim)}/{name_of(claim)}"
        if claim.get("phase") not in ("Pending", "Lost"):
            return self.class_for(name, title)
        known = self._objects["StorageClass"].get(("", name or ""))
        mode = known.item.get("volumeBindingMode", "Immediate") if known and not known.item.get("isGuessed") else None
        # A provisioner that was asked, and has made no volume, is not going to.
        if (
            not name
            or _UNBOUND in verdict
            or mode == "Immediate"
            or claim.get("isAskedFor")
            or claim["phase"] == "Lost"
        ):
            self._findings.notes.guess("Claims that are unbound in the dump stay so", title)
            return ""
        if mode is None and not verdict:
            self._refuse("nothing says whether unbound claims only wait for their pods")
        return self.class_for(name, title)

    def _refuse(self, cause: str) -> None:
        self._findings.refuse(WAIVER, f"{cause}. Add `kubectl get pvc,pv,sc -A -o yaml`")

    def in_use(self, workloads: list[Workload]) -> Iterator[Object]:
        """The claims of these workloads, and their volumes and classes."""
        named = {
            (each.namespace, volume["persistentVolumeClaim"].get("claimName"))
            for each in workloads
            for volume in each.template["spec"].get("volumes", ())
            if "persistentVolumeClaim" in volume
        }
        stems = {(each.namespace, f"{name}-{each.name}") for each in workloads for name in each.claims}
        used = [
            pasted.item
            for (namespace, name), pasted in list(self._objects["PersistentVolumeClaim"].items())
            if (namespace, name) in named
            or ((namespace, re.sub(r"-\d+$", "", name)) in stems and self.keeps(name, namespace, {"spec": {}}, {}))
        ]
        specs = [claim.get("spec", {}) for claim in used]
        volumes = {spec.get("volumeName") for spec in specs}
        classes = {spec.get("storageClassName") for spec in specs if not spec.get("volumeName")}
        classes |= {name for each in workloads for name in each.claims.values()}
        yield from used
        yield from (each for each in self._findings.of_kind("PersistentVolume") if name_of(each) in volumes)
        yield from (each for each in self._findings.of_kind("StorageClass") if name_of(each) in classes)
