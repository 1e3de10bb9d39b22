"""Reads kops' Cluster and InstanceGroups. A group takes its zones and its kubelet's settings from the Cluster."""

import re
from decimal import Decimal
from typing import Any

from ...kube.objects import Object
from ...model.shape import Cni, Networking
from ...model.units import amount
from ..fields import Form, boolean, integer, labels, pick, quantity, text, texts, whole
from . import arguments, chart, eksctl, kubelets, platforms, pools, schemas
from .findings import Findings, Pasted, Pool, blaming, given
from .machines import MachineTypes, Wanted

# Where kops' defaults are not the autoscaler's in every release.
_DEFAULTS = {"expander": "random", "cordonNodeBeforeTerminating": "true"}
_FLAGS = """
    balanceSimilarNodeGroups cordonNodeBeforeTerminating expander ignoreDaemonSetsUtilization maxNodeProvisionTime
    newPodScaleUpDelay scaleDownDelayAfterAdd scaleDownUnneededTime scaleDownUnreadyTime scaleDownUtilizationThreshold
    skipNodesWithCustomControllerPods skipNodesWithLocalStorage skipNodesWithSystemPods
"""
# The DaemonSet of each CNI besides Calico and Canal, with its default requests.
_CNIS = {
    "amazonvpc": ("aws-node", "50m", "0"),
    "amazonVPC": ("aws-node", "50m", "0"),
    "cilium": ("cilium", "25m", "128Mi"),
    "flannel": ("kube-flannel-ds", "100m", "50Mi"),
    "kindnet": ("kindnet", "100m", "50Mi"),
    "kopeio": ("kopeio-networking-agent", "50m", "100Mi"),
    "kuberouter": ("kube-router", "250m", "250Mi"),
    "weave": ("weave-net", "100m", "400Mi"),
}
# Of an add-on's many settings, only these change what it takes of a node.
_ADDON: Form = {"enabled": boolean, "cpuRequest": quantity, "memoryRequest": quantity}
_SUBNETS: Form = [lambda subnet: pick(whole(subnet), dict.fromkeys(("name", "zone"), text))]
_RANGE: Form = {"min": quantity, "max": quantity}


def _addon(value: Any) -> Object:
    return pick(whole(value), _ADDON)


_CLUSTER: Form = {
    "kubernetesVersion": text,
    "cloudProvider": lambda value: next(iter(value), "") if isinstance(value, dict) else text(value),
    "cloudLabels": texts,
    "subnets": _SUBNETS,
    "networking": {"subnets": _SUBNETS, **dict.fromkeys(("calico", "canal", *_CNIS), _addon)},
    "kubelet": whole,
    "kubeProxy": _addon,
    "nodeProblemDetector": _addon,
    "kubeDNS": lambda value: _addon(whole(value).get("nodeLocalDNS") or {}),
    "nodeTerminationHandler": whole,
    "kubeScheduler": {},
    "clusterAutoscaler": {
        **dict.fromkeys(_FLAGS.split(), text),
        **dict.fromkeys(("enabled", "createPriorityExpanderConfig"), boolean),
        "customPriorityExpanderConfig": whole,
    },
}
_GROUP: Form = {
    **dict.fromkeys(("role", "machineType", "manager", "maxPrice"), text),
    **dict.fromkeys(("minSize", "maxSize", "rootVolumeSize", "autoscalePriority"), integer),
    **{key: [text] for key in ("subnets", "zones", "taints", "suspendProcesses")},
    "autoscale": boolean,
    "nodeLabels": labels,
    "cloudLabels": texts,
    "rootVolume": {"size": integer},
    "mixedInstancesPolicy": {
        "instances": [text],
        "instanceRequirements": {"cpu": _RANGE, "memory": _RANGE},
        "onDemandAboveBase": integer,
        "onDemandAllocationStrategy": text,
        "spotAllocationStrategy": text,
    },
    "guestAccelerators": [{"acceleratorCount": integer}],
    "kubelet": whole,
}


def _name(item: Object, otherwise: str) -> str:
    return text(pick(item, {"metadata": {"name": text}}).get("metadata", {}).get("name", otherwise))


def read_cluster(findings: Findings, item: Object, origin: str) -> None:
    spec = schemas.pick(findings, "kops-cluster", item, {"spec": _CLUSTER}, origin).get("spec", {})
    findings.platform = "kops"
    # A key with nothing under it chooses that CNI.
    named = item["spec"]["networking"] if "networking" in spec else {}
    spec["networking"] = {name: {} for name in named if name in ("calico", "canal", *_CNIS)} | spec.get(
        "networking", {}
    )
    findings.kept["kops cluster"].append(Pasted(spec | {"name": _name(item, "")}, origin))
    _read_networking(findings, spec)
    _read_addons(findings, spec)
    if (settings := spec.get("clusterAutoscaler")) is None:
        return
    if not settings.get("enabled"):
        findings.notes.guess("kops' clusterAutoscaler is not enabled, but its settings are used")
    for name in _FLAGS.split():
        flag = re.sub("[A-Z]", r"-\g<0>", name.replace("DaemonSets", "Daemonsets")).lower()
        if name in settings or (name in _DEFAULTS and flag not in findings.flags):
            arguments.record(findings, [(flag, (_DEFAULTS | settings)[name])], origin)
    chart.read_priorities(findings, settings.get("customPriorityExpanderConfig", {}), origin)


def _read_networking(findings: Findings, spec: Object) -> None:
    version = platforms.version_in(spec.get("kubernetesVersion"))
    for name, settings in spec["networking"].items():
        if name in _CNIS:
            daemon, cpu, memory = _CNIS[name]
            findings.daemons[daemon] = settings.get("cpuRequest", cpu), settings.get("memoryRequest", memory)
        elif name != "subnets":
            # No kops can run a newer Kubernetes than its own version.
            request, releases = (
                ("250m", "1.34 and later") if version and version >= (1, 34) else ("100m", "1.18 to 1.33")
            )
            if "cpuRequest" not in settings:
                findings.notes.guess(
                    f"{name} requests {request} on each node, as in kops {releases}; cpuRequest sets it"
                )
            findings.networking = Networking(**{name: Cni(cpu_request=settings.get("cpuRequest", request))})


def _read_addons(findings: Findings, spec: Object) -> None:
    handler = spec.get("nodeTerminationHandler", {})
    has_daemon = not boolean(handler.get("enableSQSTerminationDraining") or True)
    addons = {
        platforms.KUBE_PROXY: (
            {"enabled": "kuberouter" not in spec["networking"]} | spec.get("kubeProxy", {}),
            "100m",
            "0",
        ),
        "node-local-dns": (spec.get("kubeDNS", {}), "25m", "5Mi"),
        "node-problem-detector": (spec.get("nodeProblemDetector", {}), "20m", "80Mi"),
        "aws-node-termination-handler": (_addon(handler) if has_daemon else {}, "50m", "64Mi"),
    }
    for name, (settings, cpu, memory) in addons.items():
        requests = settings.get("cpuRequest", cpu), settings.get("memoryRequest", memory)
        findings.daemons[name] = requests if settings.get("enabled") else None
    if spec.get("cloudProvider") == "aws":
        findings.daemons |= platforms.EBS_DRIVER


def read_group(findings: Findings, item: Object, origin: str) -> None:
    name = _name(item, "nodes")
    marks = pick(item, {"metadata": {"labels": texts}, "spec": whole})
    if text(marks.get("spec", {}).get("role") or "Node").lower() != "node":
        findings.notes.ignore("Instance groups that run no workloads", name)
        return
    spec = schemas.pick(findings, "kops-group", item, {"spec": _GROUP}, origin).get("spec", {})
    cluster = marks.get("metadata", {}).get("labels", {}).get("kops.k8s.io/cluster")
    if findings.is_the_cluster(cluster or findings.first_cluster, origin):
        findings.kept["kops group"].append(Pasted(spec | {"name": name, "cluster": cluster}, origin))


def finish(findings: Findings, machines: MachineTypes) -> None:
    of_files = {each.origin for each in findings.kept["kops group"]} - {
        each.origin for each in findings.kept["commands"]
    }
    for pasted in [] if of_files else findings.kept["kops files"]:
        findings.refuse("commands", f"{pasted.origin}: kops takes its groups from a file that is not given; add it")
    cluster: Object = {}
    for pasted in findings.kept["kops cluster"]:
        cluster |= {key: value for key, value in pasted.item.items() if value}
    autoscaler = cluster.get("clusterAutoscaler", {})
    ranks_groups = (
        autoscaler.get("createPriorityExpanderConfig", True) and "customPriorityExpanderConfig" not in autoscaler
    )
    for pasted in findings.kept["kops group"]:
        spec = pasted.item
        with blaming(f"{pasted.origin}: InstanceGroup {spec['name']}"):
            pool = _pool(findings, cluster, spec, pasted.origin, machines)
        machine = machines.get(pool.machine_type or "")
        # On GCE, kops makes a group in each zone and deals the limits out among them.
        for part in pools.by_zone(pool, are_totals=True) if machine and machine.cloud == "gce" else [pool]:
            findings.add_pool(part)
        if (
            ranks_groups
            and "autoscale" in spec
            and ("autoscalePriority" in spec or autoscaler.get("expander") == "priority")
        ):
            findings.priorities.setdefault(spec.get("autoscalePriority", 0), []).append(f"^{re.escape(pool.name)}$")


def _pool(findings: Findings, cluster: Object, spec: Object, origin: str, machines: MachineTypes) -> Pool:
    name, policy, networking = spec["name"], spec.get("mixedInstancesPolicy", {}), cluster.get("networking", {})
    least: Any = spec.get("minSize", min(2, spec.get("maxSize", 2)))
    zone_of = {each.get("name"): each.get("zone") for each in cluster.get("subnets") or networking.get("subnets", ())}
    zones = spec.get("zones") or [zone_of.get(subnet) or _zone_in(subnet) for subnet in spec.get("subnets", ())]
    cluster_name = spec["cluster"] or cluster.get("name")
    pool = Pool(
        name,
        origin,
        None,
        list(dict.fromkeys(zones)),
        given(
            min=least,
            max=spec.get("maxSize", max(2, least)),
            managed=False if spec.get("manager") == "Karpenter" else spec.get("autoscale"),
            labels=spec.get("nodeLabels"),
            taints=spec.get("taints"),
            gpus=sum(each.get("acceleratorCount", 0) for each in spec.get("guestAccelerators", ())) or None,
            faults=eksctl.suspended(spec.get("suspendProcesses", ())),
        ),
        cluster.get("cloudLabels", {}) | spec.get("cloudLabels", {}),
        f"{name}.{cluster_name}" if cluster_name else name,
        platform="kops",
        disk=f"{spec.get('rootVolume', {}).get('size', spec.get('rootVolumeSize', 128))}Gi",
    )
    is_spot = policy.get("onDemandAboveBase", 100) < 100 or "maxPrice" in spec
    key, usual = (
        ("spotAllocationStrategy", "lowest-price") if is_spot else ("onDemandAllocationStrategy", "prioritized")
    )
    pool.list_types(policy.get("instances") or spec.get("machineType", "").split(","), policy.get(key, usual))
    if spec.get("manager") == "Karpenter":
        findings.refuse("manager", f"{origin}: Karpenter adds the nodes of {name}, and a replay does not run it")
    if requirements := policy.get("instanceRequirements"):
        ranges: dict[str, Any] = {
            resource: (amount(ends.get("min", 0)), amount(ends["max"]) if "max" in ends else Decimal("Infinity"))
            for resource, ends in requirements.items()
        }
        pool.machine_type, pool.types, pool.wanted = None, [], Wanted(**ranges)
    if networking.keys() & {"amazonvpc", "amazonVPC"} and (machine := machines.get(pool.machine_type or "")):
        pool.kubelet.max_pods = min(machine.pods or 110, 110)
    for settings in (cluster.get("kubelet", {}), spec.get("kubelet", {})):
        kubelets.configure(findings, pool.kubelet, settings, origin)
    return pool


def _zone_in(subnet: str) -> str:
    """kops names a subnet after its zone, with a prefix if it is a utility one."""
    found = eksctl.AWS_ZONE.search(subnet)
    return found[0] if found else subnet
