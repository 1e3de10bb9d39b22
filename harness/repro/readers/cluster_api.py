"""Reads Cluster API's groups: MachineDeployments, MachinePools and MachineSets, and the workers of a topology."""

import re
from collections.abc import Iterator
from typing import Any

from ...kube.objects import Object
from ...model import documents
from ...model.shape import GPU_RESOURCE
from ..fields import Form, as_given, boolean, integer, labels, pick, quantity, text, texts, unread, whole
from . import kubelets, platforms, pools, schemas, shell
from .findings import Findings, Pasted, PlatformName, Pool, blaming, given
from .hcl_values import mappings

GROUP_KINDS = ("machinedeployment", "machinepool", "machineset")

SIZE_KEY = r"[\w.-]{1,60}/cluster-api-autoscaler-node-group-m..-size"

_SIZE = re.compile(r".*/cluster-api-autoscaler-node-group-(min|max)-size")
_CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
_OPTIONS = "cluster.x-k8s.io/autoscaling-options-"
_TYPE_KEY = re.compile(
    r"(?i)(?!.*(control|master|bastion)).*(instanceType|machineType|vmSize|machineFlavor)|flavor|sku|size"
)
# Cluster API copies only labels of these domains from a Machine to its Node.
_PROPAGATED = re.compile(
    r"(node-role\.kubernetes\.io|(.*\.)?(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io))/.*"
)
_TYPE = re.compile(r"(?=.*[\d._-])[a-zA-Z][\w.-]*")
_OTHER_ROLE = re.compile("(?i)control|bastion|loadbalancer")
_METADATA: Form = {"labels": texts, "annotations": texts}
_PLACE: dict[str, Form] = {"failureDomain": text, "failureDomains": [text], "taints": as_given}
_SPEC: Form = {
    **_PLACE,
    **dict.fromkeys(("replicas", "clusterName"), text),
    "selector": unread,
    "template": {
        "metadata": _METADATA,
        "spec": {
            **_PLACE,
            "metadata": _METADATA,
            **dict.fromkeys(("infrastructureRef", "bootstrap", "providerSpec"), whole),
        },
    },
}
_WORKERS: Form = [{**_PLACE, "name": text, "class": text, "replicas": text, "metadata": _METADATA, "variables": whole}]
_CAPACITY_FORM: dict[str, Form] = {
    **dict.fromkeys(("cpu", "memory", "ephemeral-disk"), quantity),
    **dict.fromkeys(("gpu-count", "maxPods"), integer),
    **dict.fromkeys(("gpu-type", "labels", "taints"), text),
}
_MANAGED: dict[str, PlatformName] = {
    "AWSManagedMachinePool": "eks",
    "AzureManagedMachinePool": "aks",
    "GCPManagedMachinePool": "gke",
    "AzureASOManagedMachinePool": "aks",
}
_MANAGED_SPEC: dict[str, Form] = {
    "scaling": {**dict.fromkeys(("minSize", "maxSize", "minCount", "maxCount"), integer), "enableAutoscaling": boolean},
    **dict.fromkeys(("labels", "nodeLabels", "kubernetesLabels"), labels),
    **dict.fromkeys(("taints", "kubernetesTaints"), kubelets.taints),
    **{key: [text] for key in ("availabilityZones", "nodeLocations")},
    **dict.fromkeys(("maxPods", "maxPodsPerNode", "diskSize", "osDiskSizeGB", "diskSizeGB"), integer),
    **dict.fromkeys(("osType", "instanceType", "machineType", "sku", "vmSize"), text),
    **dict.fromkeys(("capacityType", "scaleSetPriority"), text),
    "nodeTaints": kubelets.taints,
    "awsLaunchTemplate": whole,
}


def is_template(kind: str) -> bool:
    """Whether a kind is one that a group refers to for its machines or their kubelets."""
    return bool(re.fullmatch(r"\w+(machinetemplate|machinepool|configtemplate)|kubeadmconfig|clusterclass", kind))


def _expanded(findings: Findings, value: Any) -> Any:
    """clusterctl fills in a template's variables. One that only stands for the cluster's name needs no value."""
    if isinstance(value, list):
        return [_expanded(findings, each) for each in value]
    if isinstance(value, dict):
        return {key: _expanded(findings, inner) for key, inner in value.items()}
    variables = {"CLUSTER_NAME": "cluster"} | findings.shell_variables
    if isinstance(value, str) and (expanded := shell.expand(value, variables)) != value:
        findings.notes.guess("The variables of Cluster API's templates have their defaults")
        return expanded
    return value


def read_template(findings: Findings, item: Object, origin: str) -> None:
    findings.kept["cluster api template"].append(Pasted(_expanded(findings, item), origin))


def read_group(findings: Findings, item: Object, origin: str) -> None:
    item = _expanded(findings, item)
    metadata = pick(item, {"metadata": {"name": text, "annotations": texts, "ownerReferences": bool}}).get(
        "metadata", {}
    )
    if metadata.get("ownerReferences") and item["kind"] == "MachineSet":
        findings.kinds_ignored[item["kind"]] += 1
        return
    spec = schemas.pick(findings, "cluster-api", item, {"spec": _SPEC}, origin).get("spec", {})
    if not findings.is_the_cluster(spec.get("clusterName") or findings.first_cluster, origin):
        return
    template = spec.get("template", {})
    machine = template.get("spec", {})
    group = spec | machine | {"name": metadata.get("name", "machines"), "marks": metadata.get("annotations", {})}
    copied = _propagated(template.get("metadata", {})) | machine.get("metadata", {}).get("labels", {})
    findings.kept["cluster api group"].append(Pasted(group | {"labels": copied}, origin))


def read_annotations(findings: Findings, part: Object, origin: str) -> bool:
    """Reads the autoscaler's annotations of a group, if they are pasted without it."""
    if is_of_a_group := any(map(_SIZE.fullmatch, part)):
        metadata = {"name": f"group-{len(findings.kept['cluster api group']) + 1}", "annotations": part}
        read_group(findings, {"kind": "MachineDeployment", "metadata": metadata}, origin)
    return is_of_a_group


def read_resource_set(findings: Findings, item: Object, origin: str) -> None:
    resources = mappings(pick(item, {"spec": whole}).get("spec", {}).get("resources"))
    findings.kept["cluster resources"] += [Pasted(each, origin) for each in resources]


def add_resources(findings: Findings) -> None:
    """A ClusterResourceSet installs the manifests that ConfigMaps hold. Their DaemonSets take room on every node."""
    held = {each.item["name"]: each for each in findings.kept["config maps"]}
    for name in dict.fromkeys(str(each.item.get("name")) for each in findings.kept["cluster resources"]):
        if name not in held:
            findings.notes.guess(platforms.UNSIZED_ADDONS, name[:253])
            continue
        findings.notes.guess("Of what a ClusterResourceSet installs, only DaemonSets run on the workers", name)
        for manifests in held[name].item["data"].values():
            parsed = documents.parse(text(manifests or ""), f"{held[name].origin}: {name}", repeats=[])
            daemons = (each for each in mappings(parsed) if each.get("kind") == "DaemonSet")
            findings.kept["objects"] += [Pasted(each, held[name].origin) for each in daemons]


def read_cluster(findings: Findings, item: Object, origin: str) -> None:
    topology = whole(pick(_expanded(findings, item), {"spec": whole}).get("spec", {}).get("topology") or {})
    form: dict[str, Form] = {"machineDeployments": _WORKERS, "machinePools": _WORKERS}
    workers = schemas.read(findings, "cluster-api", topology.get("workers") or {}, form, origin, "workers")
    if not workers:
        findings.kinds_ignored["Cluster"] += 1
    for group in (each for section in workers.values() for each in section):
        metadata, own = group.get("metadata", {}), group.get("variables", {}).get("overrides")
        variables = [each for part in (own, topology.get("variables")) if isinstance(part, list) for each in part]
        values = [{str(each.get("name")): each.get("value")} for each in variables if isinstance(each, dict)]
        found = {"marks": metadata.get("annotations", {}), "labels": _propagated(metadata), "providerSpec": values}
        findings.kept["cluster api topology"].append(Pasted({"name": "machines"} | group | found, origin))


def finish(findings: Findings) -> None:
    made = findings.kept["cluster api group"]
    # A management cluster has both a topology and the MachineDeployments that were made from it.
    planned = [
        each
        for each in findings.kept["cluster api topology"]
        if not any(f"-{each.item['name']}-" in f"{other.item['name']}-" for other in made)
    ]
    for pasted in (*made, *planned):
        with blaming(f"{pasted.origin}: {pasted.item['name']}"):
            findings.add_pool(_pool(findings, pasted.item, pasted.origin))


def _propagated(metadata: Object) -> dict[str, str]:
    return {key: value for key, value in metadata.get("labels", {}).items() if _PROPAGATED.fullmatch(key)}


def _pool(findings: Findings, group: Object, origin: str) -> Pool:
    marks = group["marks"]
    sizes = {
        found[1]: None if "$" in value else integer(value)
        for key, value in marks.items()
        if (found := _SIZE.fullmatch(key))
    }
    stated = {
        key.removeprefix(_CAPACITY): value
        for key, value in marks.items()
        if key.startswith(_CAPACITY) and not ("$" in value and key.endswith(("cpu", "memory")))
    }
    capacity = schemas.read(findings, "cluster-api", stated, _CAPACITY_FORM, origin, "capacity")
    group = _of_class(findings, group.get("class")) | group
    infrastructure = _referent(findings, group.get("infrastructureRef"))
    machine = dict(reversed([*_leaves([group.get("providerSpec"), infrastructure.get("spec")])]))
    reported = dict(_leaves(infrastructure.get("status")))
    replicas = int(group["replicas"]) if group.get("replicas", "").isdecimal() else None
    open_sizes = [f"{end}-size" for end, size in sizes.items() if size is None]
    if len(sizes) < 2:
        open_sizes = ["replicas"] * (replicas is None and "replicas" in group)
        size = 1 if replicas is None else replicas
        sizes = {"min": size, "max": size, "managed": False}
    mebibytes = marks.get("machine.openshift.io/memoryMb") or machine.get("memoryMiB")
    gpu_type = capacity.get("gpu-type", GPU_RESOURCE)
    gpus = capacity.get("gpu-count", _gpus(marks, machine, reported))
    pool = Pool(
        group["name"],
        origin,
        next((value for key, value in machine.items() if _TYPE_KEY.fullmatch(key) and _TYPE.fullmatch(value)), None),
        group.get("failureDomains") or ([group["failureDomain"]] if "failureDomain" in group else []),
        given(
            **sizes,
            size=replicas,
            cpu=capacity.get("cpu") or marks.get("machine.openshift.io/vCPU") or reported.get("cpu") or _cores(machine),
            memory=capacity.get("memory")
            or (f"{mebibytes}Mi" if mebibytes else reported.get("memory"))
            or machine.get("memorySize")
            or machine.get("guest"),
            gpus=gpus if gpu_type == GPU_RESOURCE else None,
            resources={gpu_type: gpus} if gpus and gpu_type != GPU_RESOURCE else None,
            labels=group["labels"] | labels(kubelets.pairs(capacity.get("labels", ""))),
            taints=[*kubelets.taints(group.get("taints", [])), *filter(None, capacity.get("taints", "").split(","))],
        ),
        platform="none",
        open_sizes=open_sizes,
        disk=capacity.get("ephemeral-disk") or _disk(infrastructure, machine),
        is_disk_unstated="ephemeral-disk" not in capacity,
    )
    pool.tags = {
        f"{pools.TEMPLATE_TAG}autoscaling-options/{key.removeprefix(_OPTIONS)}": value
        for key, value in marks.items()
        if key.startswith(_OPTIONS)
    }
    pool.kubelet.max_pods = capacity.get("maxPods")
    if platform := _MANAGED.get(str(infrastructure.get("kind"))):
        _manage(findings, pool, platform, whole(infrastructure.get("spec") or {}))
    if not pool.settings.get("managed", True):
        findings.notes.guess("The autoscaler does not manage these groups", group["name"])
    _join(findings, pool, _referent(findings, group.get("bootstrap", {}).get("configRef")))
    return pool


def _of_class(findings: Findings, name: str | None) -> Object:
    """The templates that a ClusterClass gives the workers of this class."""
    for pasted in findings.kept["cluster api template"] if name else ():
        workers = next(_named(pasted.item, "workers"), {})
        for each in (each for section in workers.values() for each in mappings(section) if each.get("class") == name):
            parts = [next(_named(each, key), {}) for key in ("infrastructure", "bootstrap")]
            machines, bootstrap = (part.get("ref") or part.get("templateRef") for part in parts)
            return {"infrastructureRef": machines, "bootstrap": {"configRef": bootstrap}}
    return {}


def _gpus(marks: Object, machine: dict[str, str], reported: dict[str, str]) -> int | None:
    count = marks.get("machine.openshift.io/GPU") or reported.get(GPU_RESOURCE) or machine.get("gpus")
    return integer(count) if count else None


def _disk(infrastructure: Object, machine: dict[str, str]) -> str | None:
    roots = [each for name in ("rootVolume", "osDisk") for each in _named(infrastructure, name)]
    sizes = [each.get(key) for each in roots for key in ("size", "sizeGiB", "diskSizeGB")]
    sizes += [machine.get(key) for key in ("diskGiB", "rootDeviceSize")]
    return next((f"{size}Gi" for size in sizes if str(size).isdecimal()), machine.get("systemDiskSize"))


def _cores(machine: dict[str, str]) -> str | int | None:
    """As vSphere, Proxmox, Nutanix and KubeVirt give them."""
    sockets = machine.get("numSockets") or machine.get("vcpuSockets") or machine.get("sockets")
    cores = machine.get("numCores") or machine.get("vcpusPerSocket") or machine.get("cores")
    return machine.get("numCPUs") or (
        integer(sockets or 1) * integer(cores) * integer(machine.get("threads") or 1) if cores else None
    )


def _manage(findings: Findings, pool: Pool, platform: PlatformName, spec: Object) -> None:
    """A pool of a managed service has its limits, labels and taints in the provider's own resource."""
    pool.platform, pool.is_eks_managed = platform, platform == "eks"
    if resources := mappings(spec.get("resources")):
        # Azure's service operator takes the pool as the API has it.
        spec = dict(whole(resources[0].get("spec") or {}))
        limits = {key: spec.pop(key) for key in ("minCount", "maxCount") if key in spec}
        spec["scaling"] = limits if spec.pop("enableAutoScaling", None) == "true" else None
    own = schemas.read(findings, "cluster-api", spec, _MANAGED_SPEC, pool.origin, "managed")
    if scaling := {key[:3]: count for key, count in own.get("scaling", {}).items() if key[:3] in ("min", "max")}:
        pool.settings |= scaling | {"managed": own["scaling"].get("enableAutoscaling", True)}
        pool.open_sizes = []
    for key in ("labels", "nodeLabels", "kubernetesLabels"):
        pool.settings["labels"] |= own.get(key, {})
    pool.settings["taints"] += [*own.get("taints", ()), *own.get("kubernetesTaints", ()), *own.get("nodeTaints", ())]
    if own.get("capacityType") == "spot":
        pool.settings["labels"]["eks.amazonaws.com/capacityType"] = "SPOT"
    if own.get("scaleSetPriority") == "Spot":
        pool.settings["labels"]["kubernetes.azure.com/scalesetpriority"] = "spot"
        pool.settings["taints"].append("kubernetes.azure.com/scalesetpriority=spot:NoSchedule")
    pool.zones = own.get("availabilityZones") or own.get("nodeLocations") or pool.zones
    pool.kubelet.max_pods = own.get("maxPods") or own.get("maxPodsPerNode")
    pool.os = own.get("osType", "linux").lower()
    if disk := own.get("diskSize") or own.get("osDiskSizeGB") or own.get("diskSizeGB"):
        pool.disk = f"{disk}Gi"


def _join(findings: Findings, pool: Pool, bootstrap: Object) -> None:
    """Reads what kubeadm tells the kubelet."""
    for registration in _named(bootstrap, "nodeRegistration"):
        extra = registration.get("kubeletExtraArgs") or {}
        listed = (
            extra if isinstance(extra, list) else [{"name": key, "value": each} for key, each in whole(extra).items()]
        )
        script = " ".join(f"--{each.get('name')}={each.get('value')}" for each in map(whole, listed))
        kubelets.read_script(findings, pool.kubelet, script, "kubeletExtraArgs", pool.origin)
        pool.kubelet.taints += kubelets.taints(registration.get("taints") or [])


def _referent(findings: Findings, reference: Any) -> Object:
    wanted = whole(reference or {})
    for pasted in findings.kept["cluster api template"]:
        name = whole(pasted.item.get("metadata") or {}).get("name")
        if (pasted.item["kind"], name) == (wanted.get("kind"), wanted.get("name")):
            return pasted.item
    return {}


def _named(value: Any, name: str) -> Iterator[Object]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from [whole(inner or {})] if key == name else _named(inner, name)


def _leaves(value: Any) -> Iterator[tuple[str, str]]:
    """Every key that has a single value, at any depth. Each provider has a layout of its own."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key in ("gpus", "guestAccelerators", "pciDevices") and isinstance(inner, list):
            yield "gpus", str(sum(integer(each.get("count") or 1) for each in mappings(inner)))
        elif isinstance(inner, dict | list):
            role = inner.get("machineType") if isinstance(inner, dict) else None
            yield from () if _OTHER_ROLE.search(f"{key} {role}") else _leaves(inner)
        elif inner and "$" not in text(inner):
            yield str(key), text(inner)
