"""A scene under construction, in a few words for each part."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ..cloud.model import DEFAULT_GPU_LABEL
from ..kube.objects import Object
from ..model.machine import HOSTNAME_LABEL, ZONE_LABEL
from ..model.shape import GPU_RESOURCE
from ..repro.fields import REQUIRED
from ..repro.format import FORMAT_VERSION, Scenario
from ..scenario import anti_affinity_to, spread_of
from ..scenario.manifests import WORKLOAD_LABEL

SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
TAINT = "dedicated=batch:NoSchedule"
ZONES = ("east", "west")

_AFTERMATH = 65  # Minutes after the last step; longer than any of the autoscaler's timers.


class Draft:
    """Groups are called a, b and so on, and workloads w1, w2 and so on. Times are minutes."""

    def __init__(self) -> None:
        self.groups: list[Object] = []
        self.workloads: list[Object] = []
        self.flags: dict[str, object] = {"expander": "least-waste"}
        self.priorities: dict[int, list[str]] = {}
        self.minutes: float | None = None
        self._objects: list[Object] = []
        self._events: list[Object] = []

    def group(self, cpu: int = 4, **fields: Any) -> Object:
        name = "abcdef"[len(self.groups)]
        labels = {"pool": name} | ({DEFAULT_GPU_LABEL: "t4"} if fields.get("gpus") else {})
        self.groups.append({"name": name, "cpu": cpu, "memory": f"{4 * cpu}Gi", "max": 12, "labels": labels} | fields)
        return self.groups[-1]

    def workload(self, replicas: int, cpu: float, *, on: Sequence[str] = (), kind: str = "ReplicaSet") -> Object:
        name = f"w{len(self.workloads) + 1}"
        container = {"name": "main", "resources": {"requests": {"cpu": f"{round(cpu * 1000)}m"}}}
        template = {"metadata": {"labels": {WORKLOAD_LABEL: name}}, "spec": {"containers": [container]}}
        self.workloads.append({"kind": kind, "name": name, "replicas": replicas, "nodes": [*on], "template": template})
        return self.workloads[-1]

    def scale(self, workload: Object, minute: float, replicas: int) -> None:
        workload.setdefault("load", {"replicas": {}})["replicas"][round(minute * 60)] = replicas

    def event(self, minute: float, group: Object | None = None, **action: object) -> None:
        self._events.append({"at": f"{minute:g}m", "group": group and group["name"], **action})

    def annotate(self, workload: Object, key: str, value: str) -> None:
        workload["template"]["metadata"].setdefault("annotations", {})[key] = value

    def prioritise(self, value: int, *, preempts: bool = True) -> None:
        """All workloads alike, so that none preempts another."""
        policy = {} if preempts else {"preemptionPolicy": "Never"}
        self._objects.append({"kind": "PriorityClass", "metadata": {"name": "low"}, "value": value} | policy)
        for workload in self.workloads:
            workload["template"]["spec"]["priorityClassName"] = "low"

    def add_daemons(self, cpu: float) -> None:
        daemons = self.workload(1, cpu, kind="DaemonSet")
        daemons["namespace"] = "kube-system"
        daemons["template"]["spec"] |= {
            "priorityClassName": "system-node-critical",
            "tolerations": [{"operator": "Exists"}],
        }

    def give(self, workload: Object, trait: str) -> None:
        """Adds a constraint or a protection to the workload's pods."""
        name, spec = workload["name"], workload["template"]["spec"]
        container = spec["containers"][0]
        spec |= _specs(name, self.groups[-1]["name"]).get(trait, {})
        if trait == "host port":
            container["ports"] = [{"containerPort": 80, "hostPort": 80}]
        elif trait == "GPU":
            container["resources"]["limits"] = {GPU_RESOURCE: "1"}
        elif trait == "memory":
            container["resources"]["requests"]["memory"] = "7Gi"
        elif trait == "unsafe to evict":
            self.annotate(workload, SAFE_TO_EVICT, "false")
        elif trait in ("no disruption", "one disruption"):
            budget = {"selector": {"matchLabels": {WORKLOAD_LABEL: name}}, "maxUnavailable": int(trait[0] == "o")}
            self._objects.append({"kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": budget})
        elif trait in ("zonal volume", "exclusive volume"):
            self._mount_volume(workload, is_exclusive=trait == "exclusive volume")

    def scenario(self) -> Scenario:
        steps = [second / 60 for each in self.workloads for second in each.get("load", {}).get("replicas", ())]
        steps += [float(event["at"][:-1]) for event in self._events]
        minutes = self.minutes or (steps and max(steps) + _AFTERMATH)
        plain = {
            "format": "scalecheck-scenario",
            "version": FORMAT_VERSION,
            "timers": "real",
            "flags": [f"--{name}={str(value).lower()}" for name, value in self.flags.items()],
            "nodeGroups": self.groups,
            "expanderPriorities": self.priorities,
            "workloads": self.workloads,
            "objects": self._objects,
            "events": self._events,
            "duration": f"{minutes:g}m" if minutes else None,
        }
        return msgspec.convert(plain, Scenario)

    def _mount_volume(self, workload: Object, *, is_exclusive: bool) -> None:
        name, spec = workload["name"], workload["template"]["spec"]
        if "volumes" in spec:
            return
        spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
        term = {"matchExpressions": [{"key": ZONE_LABEL, "operator": "In", "values": [ZONES[-1]]}]}
        volume = {} if is_exclusive else {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
        claim = {"volumeName": name, "accessModes": ["ReadWriteOncePod" if is_exclusive else "ReadWriteOnce"]}
        self._objects += [
            {"kind": "PersistentVolume", "metadata": {"name": name}, "spec": volume},
            {"kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": claim},
        ]


def nodes_of(group: Object) -> list[str]:
    return [f"{group['name']}-{number + 1}" for number in range(group.get("size", 0))]


def _specs(name: str, pool: str) -> dict[str, Object]:
    elsewhere = {"matchExpressions": [{"key": "pool", "operator": "NotIn", "values": ["a"]}]}
    return {
        "selector": {"nodeSelector": {"pool": pool}},
        "node affinity": {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [elsewhere]}}}},
        "toleration": {"tolerations": [{"key": TAINT.partition("=")[0], "operator": "Exists"}]},
        "anti-affinity": anti_affinity_to(name, HOSTNAME_LABEL),
        "zone anti-affinity": anti_affinity_to(name, ZONE_LABEL),
        "zone spread": spread_of(name, ZONE_LABEL),
        "host spread": spread_of(name, HOSTNAME_LABEL),
        "three hosts": spread_of(name, HOSTNAME_LABEL, minDomains=3),
        "local storage": {"volumes": [{"name": "scratch", "emptyDir": {}}]},
        "gate": {"schedulingGates": [{"name": "scalecheck.invalid/closed"}]},
    }
