"""The cloud's state as Cluster API objects, and what those cannot say."""

import uuid
from collections.abc import Iterator

import msgspec

from ...cloud.group import Group, Instance
from ...kube.objects import Object
from ...kubelet import csi
from ...model.machine import HOSTNAME_LABEL, Machine
from ...model.shape import GPU_RESOURCE, GroupOptions, NodeGroup
from ...model.units import seconds

API_GROUP = "cluster.x-k8s.io"
GPU_LABEL = "cluster-api/accelerator"
VERSIONS = ("v1beta2", "v1beta1", "v1alpha3")
"""Those that an autoscaler may read. The first is the preferred one."""
TEMPLATE_KIND = "FakeMachineTemplate"

_ANNOTATION_DOMAINS = (API_GROUP, "cluster.k8s.io")  # The first releases with this provider know only the second.
_INFRASTRUCTURE = f"infrastructure.{API_GROUP}"
_STORED = f"{API_GROUP}/stored"  # It has the fields of every version. clusters/clusterapi/definitions.yaml says why.
_CLUSTER = "scalecheck"
_CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
_CAPACITY_KEYS = {
    "cpu": "cpu",
    "memory": "memory",
    "pods": "maxPods",
    "ephemeral-storage": "ephemeral-disk",
    GPU_RESOURCE: "gpu-count",
}
_LACKING_OPTIONS = {"zero_or_max_node_scaling", "ignore_daemon_sets_utilization"}
_LONGEST_SPAN = 200 * 365 * 24 * 3600  # Seconds. Go's durations end at 292 years.


def describe(group: Group, namespace: str, attach_limit: int | None) -> list[Object]:
    """A MachineDeployment, its infrastructure template and its one MachineSet, and a Machine for each instance."""
    name, state, promised = group.spec.name, group.state, Machine.template(group.spec)
    labels = {f"{API_GROUP}/cluster-name": _CLUSTER, f"{API_GROUP}/deployment-name": name}

    def made(kind: str, name: str, spec: Object, owner: Object | None = None) -> Object:
        uid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{kind}/{namespace}/{name}"))
        metadata: Object = {"name": name, "namespace": namespace, "uid": uid, "generation": 1, "labels": labels}
        if owner:
            reference = {key: (owner | owner["metadata"])[key] for key in ("kind", "name", "uid")}
            metadata["ownerReferences"] = [reference | {"apiVersion": f"{API_GROUP}/{VERSIONS[0]}", "controller": True}]
        return {"apiVersion": _STORED, "kind": kind, "metadata": metadata, "spec": spec | {"clusterName": _CLUSTER}}

    template = made(TEMPLATE_KIND, name, {})
    template |= {"apiVersion": f"{_INFRASTRUCTURE}/v1beta2", "spec": {}, "status": _template_status(promised)}
    named = {"kind": TEMPLATE_KIND, "name": name, "apiGroup": _INFRASTRUCTURE}
    machine = {"clusterName": _CLUSTER, "infrastructureRef": named | {"apiVersion": f"{_INFRASTRUCTURE}/v1beta1"}}
    scalable = {"replicas": state.target, "selector": {"matchLabels": labels}}
    deployment = made("MachineDeployment", name, scalable | {"template": {"spec": machine}})
    deployment["metadata"]["annotations"] = _annotations(group.spec, promised)
    if attach_limit is not None:
        deployment["metadata"]["annotations"][f"{_CAPACITY}csi-driver"] = f"{csi.DRIVER}={attach_limit}"
    machine_set = made("MachineSet", name, scalable, deployment)
    # From 1.35 upstream takes a MachineSet without a revision for the old one of a rollout, and removes no node.
    machine_set["metadata"]["annotations"] = {"machinedeployment.clusters.x-k8s.io/revision": "1"}
    machines = [
        made("Machine", each.machine.name, {} if each.error else {"providerID": provider_id}, machine_set)
        | {"status": _status(each)}
        for provider_id, each in state.instances.items()
    ]
    return [template, deployment, machine_set, *machines]


def is_marked_for_deletion(machine: Object) -> bool:
    annotations = machine["metadata"].get("annotations", {})
    return any(f"{domain}/delete-machine" in annotations for domain in _ANNOTATION_DOMAINS)


def lacks(group: Group) -> Iterator[str]:
    """What Cluster API would need in order to stage this group as it is now."""
    spec = group.spec
    if seconds(group.faults.delete_delay):
        yield "deletion that stays in flight: it is over for the autoscaler once the replicas are lowered"
    if group.faults.options_unimplemented:
        yield "call for a group's options that could fail"
    for option in sorted(_options(spec).keys() & _LACKING_OPTIONS):
        yield f"group option {option}"
    if spec.reserved and not group.state.instances:
        yield "annotation for what an empty group's nodes reserve"


def known_only_by_template(group: Group) -> list[str]:
    """The resources of an empty group's nodes that no annotation can describe."""
    return [] if group.state.instances else sorted(group.spec.capacity.keys() - _CAPACITY_KEYS.keys())


def _status(instance: Instance) -> Object:
    if instance.error:
        reason = "CreateError" if instance.error == "other" else "InsufficientResources"
        failure = {"failureReason": reason, "failureMessage": f"{instance.error}: no machine was made"}
        return {"phase": "Failed", **failure, "deprecated": {"v1beta1": failure}}
    if instance.has_booted:
        return {"phase": "Running", "nodeRef": {"apiVersion": "v1", "kind": "Node", "name": instance.machine.name}}
    return {"phase": "Provisioned"}


def _template_status(promised: Machine) -> Object:
    node = promised.node()
    labels = node["metadata"]["labels"]
    platform = {"architecture": labels["kubernetes.io/arch"], "operatingSystem": labels["kubernetes.io/os"]}
    return {"capacity": node["status"]["capacity"], "nodeInfo": platform}


def _annotations(spec: NodeGroup, promised: Machine) -> dict[str, str]:
    node = promised.node()
    labels, capacity = node["metadata"]["labels"], node["status"]["capacity"]
    template = {key: capacity[resource] for resource, key in _CAPACITY_KEYS.items() if resource in capacity} | {
        "gpu-type": GPU_RESOURCE if GPU_RESOURCE in capacity else "",
        "labels": ",".join(f"{key}={value}" for key, value in labels.items() if key != HOSTNAME_LABEL),
        "taints": ",".join(promised.group.taints),
    }
    if spec.devices and not spec.gpus:
        driver = spec.devices[0].driver
        count = sum(pool.count for pool in spec.devices if pool.driver == driver)
        template |= {"dra-driver": driver, "gpu-count": str(count)}
    annotations = {_CAPACITY + key: value for key, value in template.items() if value}
    for domain in _ANNOTATION_DOMAINS:
        for bound, size in (("min", spec.min), ("max", spec.max)):
            annotations[f"{domain}/cluster-api-autoscaler-node-group-{bound}-size"] = str(size)
    for option, value in _options(spec).items():
        text = f"{min(seconds(value), _LONGEST_SPAN):f}s" if isinstance(value, str) else str(value)
        annotations[f"{API_GROUP}/autoscaling-options-{option.replace('_', '')}"] = text
    return annotations


def _options(spec: NodeGroup) -> dict[str, object]:
    given = msgspec.structs.asdict(spec.options or GroupOptions())
    return {option: value for option, value in given.items() if value is not None}
