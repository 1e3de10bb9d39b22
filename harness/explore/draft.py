"""A scene under construction, in a few words for each part."""

import string
from collections.abc import Sequence
from typing import Any

import msgspec

from ..cloud.model import DEFAULT_GPU_LABEL
from ..kube.objects import Object
from ..model.machine import HOSTNAME_LABEL, ZONE_LABEL
from ..model.shape import GPU_RESOURCE
from ..repro.fields import REQUIRED
from ..repro.format import FORMAT_VERSION, Scenario
from ..scenario import anti_affinity_to, devices, spread_of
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
        self.attach_limit: int | None = None
        self._objects: list[Object] = []
        self._events: list[Object] = []

    def group(self, cpu: int = 4, **fields: Any) -> Object:
        name = string.ascii_lowercase[len(self.groups)]
        labels = {"pool": name} | ({DEFAULT_GPU_LABEL: "t4"} if fields.keys() & {"gpus", "resources"} else {})
        self.groups.append({"name": name, "cpu": cpu, "memory": f"{4 * cpu}Gi", "max": 12, "labels": labels} | fields)
        return self.groups[-1]

    def workload(self, replicas: int, cpu: float, *, on: Sequence[str] = (), kind: str = "ReplicaSet") -> Object:
        name = f"w{len(self.workloads) + 1}"
        template = _template(name, cpu)
        self.workloads.append({"kind": kind, "name": name, "replicas": replicas, "nodes": [*on], "template": template})
        return self.workloads[-1]

    def scale(self, workload: Object, minute: float, replicas: int) -> None:
        workload.setdefault("load", {"replicas": {}})["replicas"][round(minute * 60)] = replicas

    def event(self, minute: float, group: Object | None = None, **action: object) -> None:
        self._events.append({"at": f"{minute:g}m", "group": group and group["name"], **action})

    def annotate(self, workload: Object, key: str, value: str) -> None:
        workload["template"]["metadata"].setdefault("annotations", {})[key] = value

    def add(self, item: Object) -> None:
        if item not in self._objects:
            self._objects.append(item)

    def add_spec(self, kind: str, name: str, **spec: object) -> None:
        self.add({"kind": kind, "metadata": {"name": name}, "spec": spec})

    def pod_template(self, cpu: float) -> Object:
        """Returns a reference to it."""
        self.add({"kind": "PodTemplate", "metadata": {"name": "worker"}, "template": _template("worker", cpu)})
        return {"name": "worker"}

    def prioritise(self, workload: Object, value: int, *, preempts: bool = True) -> None:
        name, policy = f"level{value}", {} if preempts else {"preemptionPolicy": "Never"}
        self.add({"kind": "PriorityClass", "metadata": {"name": name}, "value": value} | policy)
        workload["template"]["spec"]["priorityClassName"] = name

    def ask_for(self, workload: Object, resource: str) -> None:
        workload["template"]["spec"]["containers"][0]["resources"]["limits"] = {resource: "1"}

    def claim_device(self, workload: Object, *, shared: bool) -> None:
        name = workload["name"]
        self.add(devices.claim(name, [devices.devices_of()], shared=shared, matching=None))
        source = "resourceClaimName" if shared else "resourceClaimTemplateName"
        workload["template"]["spec"]["resourceClaims"] = [{"name": name, source: name}]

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
            self.ask_for(workload, GPU_RESOURCE)
        elif trait == "memory":
            container["resources"]["requests"]["memory"] = "7Gi"
        elif trait == "unsafe to evict":
            self.annotate(workload, SAFE_TO_EVICT, "false")
        elif trait in ("no disruption", "one disruption"):
            budget = {"selector": {"matchLabels": {WORKLOAD_LABEL: name}}, "maxUnavailable": int(trait[0] == "o")}
            self.add_spec("PodDisruptionBudget", name, **budget)
        elif trait == "new volume":
            spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
            self.add({"kind": "StorageClass", "metadata": {"name": "disks"}})
            self.add_spec("PersistentVolumeClaim", name, storageClassName="disks")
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
            "attachLimit": self.attach_limit,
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


def _template(name: str, cpu: float) -> Object:
    container = {"name": "main", "resources": {"requests": {"cpu": f"{round(cpu * 1000)}m"}}}
    return {"metadata": {"labels": {WORKLOAD_LABEL: name}}, "spec": {"containers": [container]}}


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
