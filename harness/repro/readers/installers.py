"""What kops, eksctl, Helm, Cluster API and the autoscaler's own ConfigMaps say of node groups and flags."""

import re
from typing import Any

from ...kube.objects import Object
from ...model import documents
from ...model.shape import Cni, Networking
from ...model.units import amount, quantity_text
from .. import fields
from ..fields import Form, boolean, integer, labels, pick, prune, text, texts
from . import arguments
from .findings import Findings, Pool

TEMPLATE_TAG = "k8s.io/cluster-autoscaler/node-template/"
HELM_KEYS = {
    "extraArgs",
    "customArgs",
    "autoscalingGroups",
    "autoscalingGroupsnamePrefix",
    "expanderPriorities",
    "autoDiscovery",
}

# Where kops' defaults are not the autoscaler's in every release.
_KOPS_DEFAULTS = {"expander": "random", "cordonNodeBeforeTerminating": "true"}
_KOPS_OWN_FIELDS = {"enabled", "createPriorityExpanderConfig", "customPriorityExpanderConfig"}
_KOPS_GROUP: Form = {
    **dict.fromkeys(("role", "machineType"), text),
    **dict.fromkeys(("minSize", "maxSize", "rootVolumeSize", "autoscalePriority"), integer),
    **dict.fromkeys(("subnets", "zones", "taints"), [text]),  # noqa: RUF024 - forms are never changed
    "autoscale": boolean,
    "nodeLabels": labels,
    "cloudLabels": texts,
    "rootVolume": {"size": integer},
    "mixedInstancesPolicy": {"instances": [text]},
    "guestAccelerators": [{"acceleratorCount": integer}],
    "kubelet": {"maxPods": integer, "kubeReserved": fields.texts, "systemReserved": fields.texts},
}
_CAPI_SIZE = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-{}-size"
_CAPI_CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
_STATUS_TEXT = re.compile(r"Name: +(\S+)\s+Health:.{0,400}?minSize=(\d{1,9}), maxSize=(\d{1,9})")


def taint_text(taint: Object) -> str:
    value = f"={taint['value']}" if taint.get("value") else ""
    return f"{taint.get('key', '')}{value}:{taint.get('effect', '')}"


def tagged_taint(key: str, value_and_effect: str) -> str:
    value, _, effect = value_and_effect.rpartition(":")
    return taint_text({"key": key, "value": value, "effect": effect})


def _name(item: Object, otherwise: str) -> str:
    return text(pick(item, {"metadata": {"name": text}}).get("metadata", {}).get("name", otherwise))


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def read_kops_cluster(findings: Findings, item: Object, origin: str) -> None:
    cni: Form = {"cpuRequest": fields.quantity}
    form: Form = {
        "networking": {"calico": cni, "canal": cni},
        "clusterAutoscaler": fields.mapping(text, lambda value: value),
    }
    spec = pick(item, {"spec": form}).get("spec", {})
    for name in ("calico", "canal"):
        if "networking" in spec and name in item["spec"]["networking"]:
            request = spec["networking"].get(name, {}).get("cpuRequest")
            if request is None:
                findings.notes.guess(f"{name} requests 100m on each node, as kops 1.18 to 1.33 has it")
            findings.networking = Networking(**{name: Cni(cpu_request=request or "100m")})
    if (settings := spec.get("clusterAutoscaler")) is None:
        return
    if not boolean(settings.get("enabled") or False):
        findings.notes.guess("kops' clusterAutoscaler is not enabled, but its settings are used")
    given = {
        name: text(value)
        for name, value in settings.items()
        if name not in _KOPS_OWN_FIELDS and not isinstance(value, dict)
    }
    for name, value in (_KOPS_DEFAULTS | given).items():
        flag = re.sub("[A-Z]", r"-\g<0>", name.replace("DaemonSets", "Daemonsets")).lower()
        if name in given or flag not in findings.flags:
            arguments.record(findings, [(flag, value)], origin)
    read_priorities(findings, settings.get("customPriorityExpanderConfig") or {}, origin)


def read_kops_group(findings: Findings, item: Object, origin: str) -> None:
    whole = pick(item, {"metadata": {"labels": texts}, "spec": _KOPS_GROUP}, findings.fields_left_out)
    name, spec = _name(item, "nodes"), whole.get("spec", {})
    if spec.get("role", "Node").lower() != "node":
        findings.notes.ignore("Instance groups that run no workloads", name)
        return
    least = spec.get("minSize", min(2, spec.get("maxSize", 2)))
    kubelet, disk = spec.get("kubelet", {}), spec.get("rootVolume", {}).get("size", spec.get("rootVolumeSize", 128))
    settings = _given(
        min=least,
        max=spec.get("maxSize", max(2, least)),
        managed=spec.get("autoscale"),
        labels={"kops.k8s.io/instancegroup": name, "node-role.kubernetes.io/node": ""} | spec.get("nodeLabels", {}),
        taints=spec.get("taints"),
        pods=kubelet.get("maxPods"),
        gpus=sum(each.get("acceleratorCount", 0) for each in spec.get("guestAccelerators", ())) or None,
        resources={"ephemeral-storage": f"{disk}Gi"},
        reserved=_reserved(kubelet),
    )
    cluster = whole.get("metadata", {}).get("labels", {}).get("kops.k8s.io/cluster")
    types = [*spec.get("machineType", "").split(","), *spec.get("mixedInstancesPolicy", {}).get("instances", ())]
    findings.pools[name] = Pool(
        name,
        origin,
        _first_type(findings, name, types),
        spec.get("zones") or spec.get("subnets", []),
        settings,
        spec.get("cloudLabels", {}),
        f"{name}.{cluster}" if cluster else name,
    )
    if "autoscale" in spec and "autoscalePriority" in spec:
        findings.priorities.setdefault(spec["autoscalePriority"], []).append(f"^{re.escape(name)}$")


def _reserved(kubelet: Object) -> dict[str, str] | None:
    parts = [kubelet.get(part, {}) for part in ("kubeReserved", "systemReserved")]
    totals = {resource: sum(amount(part.get(resource, 0)) for part in parts) for resource in ("cpu", "memory")}
    return {resource: quantity_text(total) for resource, total in totals.items() if total} or None


def _first_type(findings: Findings, group: str, types: list[str]) -> str | None:
    distinct = list(dict.fromkeys(filter(None, map(str.strip, types))))
    if len(distinct) > 1:
        findings.notes.guess("A group of mixed machine types has only its first", f"{group} ({distinct[0]})")
    return next(iter(distinct), None)


def _eksctl_taints(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [tagged_taint(key, rest) for key, rest in texts(value).items()]
    return [taint_text(taint) for taint in prune(value, [fields.TAINT], path="taints")]


_EKSCTL_GROUP: Form = {
    **dict.fromkeys(("name", "instanceType"), text),
    **dict.fromkeys(("minSize", "maxSize", "desiredCapacity", "volumeSize", "maxPodsPerNode"), integer),
    "instanceTypes": [text],
    "instancesDistribution": {"instanceTypes": [text]},
    "availabilityZones": [text],
    "labels": labels,
    "taints": _eksctl_taints,
    "tags": texts,
    "spot": boolean,
    "propagateASGTags": boolean,
    "kubeletExtraConfig": {"kubeReserved": texts, "systemReserved": texts},
}


def read_eksctl(findings: Findings, item: Object, origin: str) -> None:
    form: Form = {"nodeGroups": [_EKSCTL_GROUP], "managedNodeGroups": [_EKSCTL_GROUP]}
    for section, groups in pick(item, form, findings.fields_left_out).items():
        for group in groups:
            if "name" not in group:
                raise ValueError(f"an entry of `{section}` has no `name`")
            _read_eksctl_group(findings, group, origin, cluster=_name(item, "cluster"), by_eks=section != "nodeGroups")


def _read_eksctl_group(findings: Findings, group: Object, origin: str, *, cluster: str, by_eks: bool) -> None:
    name = group["name"]
    size = group.get("desiredCapacity", group.get("minSize", min(2, group.get("maxSize", 2))))
    own = {"alpha.eksctl.io/nodegroup-name": name}
    if by_eks:
        own |= {"eks.amazonaws.com/nodegroup": name}
        own |= {"eks.amazonaws.com/capacityType": "SPOT" if group.get("spot") else "ON_DEMAND"}
    settings = _given(
        size=size,
        min=group.get("minSize", size),
        max=group.get("maxSize", size),
        labels=own | group.get("labels", {}),
        taints=group.get("taints"),
        pods=group.get("maxPodsPerNode"),
        resources={"ephemeral-storage": f"{group.get('volumeSize', 80)}Gi"},
        reserved=_reserved(group.get("kubeletExtraConfig", {})),
    )
    mixed = group.get("instancesDistribution", {}).get("instanceTypes", ())
    types = [group.get("instanceType", "").replace("mixed", ""), *group.get("instanceTypes", ()), *mixed]
    if not any(types):
        findings.notes.guess("Machine type m5.large, which is eksctl's default", name)
    tags = group.get("tags", {})
    has_only_tags = not (by_eks or group.get("propagateASGTags"))
    is_tagged = any(tag.startswith((f"{TEMPLATE_TAG}label/", f"{TEMPLATE_TAG}taint/")) for tag in tags)
    if has_only_tags and not is_tagged and not size and (group.get("labels") or group.get("taints")):
        findings.notes.guess(
            "The autoscaler knows the labels and taints of these empty groups, although on AWS it would need "
            "node-template tags or propagateASGTags",
            name,
        )
    cloud_name = f"eks-{name}-0" if by_eks else f"eksctl-{cluster}-nodegroup-{name}-NodeGroup-0"
    machine_type = _first_type(findings, name, types) or "m5.large"
    findings.pools[name] = Pool(
        name,
        origin,
        machine_type,
        group.get("availabilityZones", []),
        settings,
        tags,
        cloud_name,
        has_only_tags and is_tagged,
    )


def read_cluster_api(findings: Findings, item: Object, origin: str) -> None:
    """A MachineDeployment, MachinePool or MachineSet. Only one with both sizes annotated is autoscaled."""
    spec = item.get("spec")
    marks = pick(item, {"metadata": {"annotations": texts}}).get("metadata", {}).get("annotations", {})
    name, sizes = _name(item, "machines"), [marks.get(_CAPI_SIZE.format(end)) for end in ("min", "max")]
    if None in sizes or (item.get("metadata", {}).get("ownerReferences") and item["kind"] == "MachineSet"):
        findings.kinds_ignored[item["kind"]] += 1
        return
    capacity = {
        key.removeprefix(_CAPI_CAPACITY): value for key, value in marks.items() if key.startswith(_CAPI_CAPACITY)
    }
    replicas = spec.get("replicas") if isinstance(spec, dict) else None
    pairs = (pair.partition("=") for pair in capacity.get("labels", "").split(",") if pair)
    settings = _given(
        size=replicas and integer(replicas),
        min=integer(sizes[0]),
        max=integer(sizes[1]),
        cpu=capacity.get("cpu"),
        memory=capacity.get("memory"),
        gpus=integer(capacity.get("gpu-count", 0)),
        pods=integer(capacity.get("maxPods", 110)),
        labels=labels({key: value for key, _, value in pairs}),
        taints=[taint for taint in capacity.get("taints", "").split(",") if taint],
    )
    findings.pools[name] = Pool(name, origin, settings=settings)


def read_helm_values(findings: Findings, values: Object, origin: str) -> None:
    group: Form = [{"name": text, "minSize": integer, "maxSize": integer}]
    form: Form = {
        "extraArgs": _extra_arguments,
        "customArgs": [text],
        "autoscalingGroups": group,
        "autoscalingGroupsnamePrefix": group,
    }
    read = pick(values, form)
    arguments.record(findings, [*read.get("extraArgs", ()), *arguments.in_list(read.get("customArgs", ()))], origin)
    for each in (*read.get("autoscalingGroups", ()), *read.get("autoscalingGroupsnamePrefix", ())):
        if len(each) < 3:
            raise ValueError("an autoscaling group needs `name`, `minSize` and `maxSize`")
        arguments.record_limits(findings, each["name"], each["minSize"], each["maxSize"])
    read_priorities(findings, values.get("expanderPriorities") or {}, origin)
    if unread := sorted(values.keys() - {*read, "expanderPriorities"}):
        findings.notes.ignore("Helm values that do not bear on decisions", *unread)


def _extra_arguments(value: Any) -> list[arguments.Flag]:
    if isinstance(value, list):
        return arguments.in_list(map(text, value))
    # The chart drops what follows an underscore, so that a flag can be repeated.
    pairs = [(name.lstrip("-").partition("_")[0], given) for name, given in texts(value).items()]
    return [(name, arguments.without_arrow(given) or None) for name, given in pairs]


def read_priorities(findings: Findings, table: Any, origin: str) -> None:
    if isinstance(table, str):
        table = next(iter(documents.parse(table, f"{origin}: the expander's priorities")), {})
    by_priority = prune(
        table,
        fields.mapping(text, lambda patterns: prune(patterns or [], [text], path="priorities")),
        path="priorities",
    )
    findings.priorities |= {integer(priority): patterns for priority, patterns in by_priority.items()}


def read_status_text(findings: Findings, status: str, origin: str) -> None:
    """The status ConfigMap is the one place in a cluster that has the groups' limits."""
    if not (read_old_status(findings, status) or status.startswith("Cluster-autoscaler status at")):
        for report in documents.parse(status, f"{origin}: the autoscaler's status"):
            read_status(findings, report, origin)


def read_old_status(findings: Findings, status: str) -> bool:
    """It was free text before 1.30."""
    groups = _STATUS_TEXT.findall(status)
    for name, least, most in groups:
        arguments.record_limits(findings, name, int(least), int(most))
    return bool(groups)


def read_status(findings: Findings, report: Object, _: str) -> None:
    form: Form = {"nodeGroups": [{"name": text, "health": {"minSize": integer, "maxSize": integer}}]}
    for group in prune(report, form).get("nodeGroups", ()):
        if "name" in group and "maxSize" in (health := group.get("health", {})):
            arguments.record_limits(findings, group["name"], health.get("minSize", 0), health["maxSize"])
