"""One node group as a scale set: what a case may choose about it, and the resources that Azure would return."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...cloud.group import Group, Instance
from ...kube.objects import Object
from ...model.units import amount, seconds
from . import ids, tags

_SHORTAGE_CODES = {"stockout": "AllocationFailed", "quota": "QuotaExceeded", "other": "InternalExecutionError"}
_EXTENSION_CODE = "VMExtensionProvisioningError"
_GIBIBYTE = 2**30


@dataclass(slots=True)
class ScaleSet:
    """A case may change any field but `group` and `deleting`, at any time."""

    group: Group
    sku: str | None = None
    """A machine size such as `Standard_D4ps_v5`. With one, no tag gives the group's capacity."""
    tags: dict[str, str] = field(default_factory=dict)
    """Beside those that describe the group."""
    is_spot: bool = False
    is_windows: bool = False
    disk_gigabytes: int | None = None
    extension_fails: bool = False
    """Whether a VM that has not booted is powered on, and has failed in its set-up script."""
    increase_errors: list[str] = field(default_factory=list)
    """The next increases are accepted, and their operations then fail with these codes without changing anything."""
    deletion_errors: list[str] = field(default_factory=list)
    """The same for deletions."""
    holds_deletions: bool = False
    """Whether the operation of a deletion goes on until the case calls `finish_deletions`."""
    deleting: set[str] = field(default_factory=set)
    """The provider ids of the VMs in such operations."""

    @property
    def name(self) -> str:
        return self.group.spec.name

    @property
    def made_up_tags(self) -> dict[str, str]:
        """Those that stand for the group's fields."""
        spec = self.group.spec
        capacity = {} if self.sku else tags.for_capacity(spec)
        return tags.for_discovery(spec) | tags.for_labels_and_taints(spec) | capacity | tags.for_options(spec)

    @property
    def etag(self) -> str:
        target, instances = self.group.state
        return f'"{zlib.crc32(repr((target, list(instances))).encode())}"'

    def error_of(self, instance: Instance) -> str | None:
        """Azure's code for the reason why this VM will never be a node."""
        if instance.error:
            return _SHORTAGE_CODES[instance.error]
        return _EXTENSION_CODE if self.extension_fails and not instance.has_booted else None

    def resource(self, state: str = "Succeeded") -> Object:
        profile: Object = {
            "priority": "Spot" if self.is_spot else "Regular",
            "osProfile": {"windowsConfiguration" if self.is_windows else "linuxConfiguration": {}},
        }
        if self.disk_gigabytes:
            profile["storageProfile"] = {"osDisk": {"createOption": "FromImage", "diskSizeGB": self.disk_gigabytes}}
        zones = tags.zones(self.group.spec)
        return {
            "id": ids.scale_set_id(self.name),
            "name": self.name,
            "type": "Microsoft.Compute/virtualMachineScaleSets",
            "location": ids.LOCATION,
            "etag": self.etag,
            "tags": self.made_up_tags | self.tags,
            "sku": {"name": self.sku or tags.DEFAULT_SKU, "tier": "Standard", "capacity": self.group.target},
            "properties": {
                "provisioningState": state,
                "orchestrationMode": "Uniform",
                "virtualMachineProfile": profile,
            },
        } | ({"zones": zones} if zones else {})

    def vm_resources(self, *, with_instance_view: bool) -> list[Object]:
        return [self._vm(key, each, with_instance_view) for key, each in self.group.state.instances.items()]

    def sku_resource(self) -> Object:
        """Its machine size in the catalogue of the location. One that the case has named is as large as the group's."""
        spec = self.group.spec
        capacity = spec.capacity if self.sku else tags.DEFAULT_SKU_CAPACITY
        is_arm = self.sku and spec.labels.get("kubernetes.io/arch") == "arm64"
        capabilities = {
            "vCPUs": int(amount(str(capacity["cpu"]))),
            "MemoryGB": f"{float(amount(str(capacity['memory']))) / _GIBIBYTE:g}",
            "GPUs": spec.gpus if self.sku else 0,
            "CpuArchitectureType": "Arm64" if is_arm else "x64",
        }
        return {
            "resourceType": "virtualMachines",
            "name": self.sku or tags.DEFAULT_SKU,
            "locations": [ids.LOCATION],
            "capabilities": [{"name": name, "value": str(value)} for name, value in capabilities.items()],
        }

    def lacks(self) -> Iterator[str]:
        """What Azure would need in order to stage the group as it is now."""
        faults = self.group.faults
        if seconds(faults.delete_delay):
            yield "call that lasts as long as a deletion: it is over for the autoscaler once Azure has accepted it"
        if faults.options_unimplemented:
            yield "call for a group's options that could fail"
        if faults.stock is not None and faults.shortage == "silent":
            yield "silent shortage: a scale set lists a failed VM for each that it cannot make"
        yield from tags.lacks_for_options(self.group.spec)
        if not self.group.state.instances:
            yield from tags.lacks_for_template(self.group.spec)

    def _vm(self, provider_id: str, instance: Instance, with_instance_view: bool) -> Object:
        number, error = ids.instance_id_in(provider_id), self.error_of(instance)
        if provider_id in self.deleting:
            state = "Deleting"
        else:
            state = "Failed" if error else "Succeeded" if instance.has_booted else "Creating"
        properties: Object = {"provisioningState": state, "osProfile": {"computerName": instance.machine.name}}
        if with_instance_view:
            properties["instanceView"] = _instance_view(instance, state, error)
        return {
            "id": ids.vm_id(self.name, number),
            "instanceId": number,
            "name": f"{self.name}_{number}",
            "location": ids.LOCATION,
            "properties": properties,
        }


def _instance_view(instance: Instance, state: str, error: str | None) -> Object:
    """A VM for which Azure found no machine has no power state."""
    code = f"ProvisioningState/{state.lower()}" + (f"/{error}" if state == "Failed" else "")
    statuses = [{"code": code, "level": "Error" if state == "Failed" else "Info"}]
    if not instance.error:
        statuses.append({"code": f"PowerState/{'starting' if state == 'Creating' else 'running'}", "level": "Info"})
    if error != _EXTENSION_CODE:
        return {"statuses": statuses}
    failure = {"code": "ProvisioningState/failed/0", "level": "Error", "message": "the set-up script exited with 50"}
    return {"statuses": statuses, "extensions": [{"name": "vmssCSE", "statuses": [failure]}]}
