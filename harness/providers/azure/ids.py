"""The made-up subscription's names, and the ids of what is in it."""

from types import MappingProxyType

from ...model.machine import Platform

SUBSCRIPTION = "00000000-0000-4000-8000-000000000001"
EMPTY_SUBSCRIPTION = "00000000-0000-4000-8000-000000000002"
RESOURCE_GROUP = "scalecheck"  # In lower case, because the provider lowers it in the ids that it lists.
LOCATION = "westus2"
GPU_LABEL = "kubernetes.azure.com/accelerator"


def scale_set_id(group: str) -> str:
    compute = f"/subscriptions/{SUBSCRIPTION}/resourceGroups/{RESOURCE_GROUP}/providers/Microsoft.Compute"
    return f"{compute}/virtualMachineScaleSets/{group}"


def vm_id(group: str, instance_id: str) -> str:
    return f"{scale_set_id(group)}/virtualMachines/{instance_id}"


def provider_id(group: str, instance_id: str) -> str:
    return f"azure://{vm_id(group, instance_id)}"


def instance_id_in(provider_id: str) -> str:
    return provider_id.rpartition("/")[2]


class AzurePlatform(Platform):
    """A VM's instance id is the number in its machine's name."""

    static_pods = MappingProxyType({"kube-proxy": "100m"})

    def provider_id(self, group: str, machine: str) -> str:
        return provider_id(group, machine.removeprefix(f"{group}-").partition(".")[0])

    def labels(self, given: dict[str, str], gpu_label: str) -> dict[str, str]:
        """This provider's GPU label is fixed, so it goes wherever the case puts the cloud's."""
        return given | ({GPU_LABEL: given[gpu_label]} if gpu_label in given else {})
