"""Themes of devices, provisioning requests, buffers and quotas."""

from ...model.shape import DEVICE_DRIVER
from ...scenario import devices as dra
from ...scenario.capacity import ATOMIC_SCALE_UP, CHECK_CAPACITY
from ..chance import Chance
from ..draft import Draft

_AS_JSON = {"kube-api-content-type": "application/json"}  # Older releases can write these objects in no other way.


def devices(chance: Chance, scene: Draft) -> None:
    """Pods that claim devices: each its own, on nodes whose driver may be late, or one that they share."""
    scene.flags["enable-dynamic-resource-allocation"] = True
    scene.add(dra.device_class(DEVICE_DRIVER))
    if chance.in_turn(False, True):
        scene.group(size=1, devices=[{"count": 4}], labels={"first": "yes"})
        scene.group(2, size=2, min=2, devices=[{"count": 1}])
        scene.claim_device(scene.workload(2, chance.of(1.1, 1.5)), shared=True)
        scene.flags["scale-down-utilization-threshold"] = 0.8
        scene.minutes = 13
        return
    pool = {"count": 2, "slices": chance.of(1, 2)}
    scene.group(size=1, min=1, devices=[pool], faults={"driverDelay": chance.of("3m", "5m")})
    scene.claim_device(scene.workload(chance.between(5, 7), 0.2), shared=False)
    scene.minutes = 8


def requests(chance: Chance, scene: Draft) -> None:
    """Provisioning requests that book empty nodes, or ask for about as many as a group may have."""
    scene.flags |= {"enable-provisioning-requests": True} | _AS_JSON
    template = scene.pod_template(3)
    if chance.in_turn(True, False):
        scene.group(size=1, min=1, max=chance.between(3, 4))
        class_name, count = ATOMIC_SCALE_UP, scene.groups[0]["max"] + chance.of(1, 1, 1, 0)
        scene.minutes = 3
    else:
        scene.group(size=3)
        class_name, count = CHECK_CAPACITY, chance.between(1, 2)
        scene.flags["scale-down-unneeded-time"], scene.minutes = "2m", 14
    sets = [{"podTemplateRef": template, "count": count}]
    scene.add_spec("ProvisioningRequest", "job", provisioningClassName=class_name, podSets=sets)


def buffers(chance: Chance, scene: Draft) -> None:
    """Spare room beside a workload that grows into it."""
    scene.flags |= {"capacity-buffer-controller-enabled": True, "capacity-buffer-pod-injection-enabled": True}
    scene.flags |= _AS_JSON
    scene.group(size=chance.between(1, 4))
    limits = chance.of({}, {"limits": {"cpu": 3}})
    template = scene.pod_template(chance.of(1.5, 3))
    scene.add_spec("CapacityBuffer", "spare", podTemplateRef=template, replicas=chance.between(2, 3), **limits)
    scene.scale(scene.workload(1, 3), 3, chance.between(2, 3))
    scene.minutes = 16


def quotas(chance: Chance, scene: Draft) -> None:
    """A quota on one of two groups. The demand comes once the quota has been found valid."""
    scene.flags |= {"capacity-quotas-enabled": True, "scale-down-enabled": False}
    for cpu in (4, 6):
        scene.group(cpu, size=1)
        scene.give(workload := scene.workload(1, 3.5), "selector")
        scene.scale(workload, 1, chance.between(4, 5))
    limits, selector = chance.of({"nodes": 3}, {"cpu": 12}), {"matchLabels": scene.groups[0]["labels"]}
    scene.add_spec("CapacityQuota", "share", limits={"resources": limits}, selector=selector)
    scene.minutes = 4
