"""The parts of EC2 that tell what a group would launch."""

from collections.abc import Callable, Mapping

from .account import Account, AwsError, Choice, InstanceType, Requirements
from .nodes import template_name
from .query import Answer, Query

_IMAGE = "ami-00000000000000000"


class Ec2:
    """`actions` has what it serves. They may raise AwsError."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self.actions: Mapping[str, Callable[[Query], Answer]] = {
            "DescribeImages": self._describe_images,
            "DescribeInstanceTypes": self._describe_types,
            "DescribeLaunchTemplateVersions": self._describe_versions,
            "GetInstanceTypesFromInstanceRequirements": self._select_types,
        }

    def _describe_images(self, query: Query) -> Answer:
        image = {"imageId": _IMAGE, "architecture": "x86_64", "virtualizationType": "hvm"}
        return {"imagesSet": [image] if _IMAGE in query.items("ImageId") else []}

    def _describe_types(self, query: Query) -> Answer:
        known = self._account.instance_types
        names = query.items("InstanceType") or list(known)
        if unknown := set(names) - known.keys():
            raise AwsError("InvalidInstanceType", f"There is no instance type {min(unknown)}.")
        page, token = query.page(names, self._account.page_size)
        return {"instanceTypeSet": [_described(name, known[name]) for name in page], "nextToken": token}

    def _describe_versions(self, query: Query) -> Answer:
        name = query.text("LaunchTemplateName")
        groups = self._account.cloud.managed_groups
        if not (group := next((each for each in groups if template_name(each.spec) == name), None)):
            raise AwsError("InvalidLaunchTemplateName.NotFoundException", f"There is no launch template {name}.")
        versions = self._account.settings(group).versions
        numbers = {str(number): number for number in range(1, len(versions) + 1)}
        asked = query.items("LaunchTemplateVersion") or list(numbers)
        numbers |= {"$Default": 1, "$Latest": len(versions)}
        if unknown := set(asked) - numbers.keys():
            raise AwsError("InvalidLaunchTemplateId.VersionNotFound", f"{name} has no version {min(unknown)}.")
        found = [
            {"launchTemplateName": name, "versionNumber": number, "launchTemplateData": _data(versions[number - 1])}
            for number in map(numbers.__getitem__, asked)
        ]
        return {"launchTemplateVersionSet": found}

    def _select_types(self, query: Query) -> Answer:
        def allows(attribute: str, value: int) -> bool:
            bound = f"InstanceRequirements.{attribute}"
            return query.number(f"{bound}.Min", 0) <= value <= query.number(f"{bound}.Max", value)

        found = [
            {"instanceType": name}
            for name, kind in self._account.instance_types.items()
            if kind.architecture in query.items("ArchitectureType")
            and allows("VCpuCount", kind.cpus)
            and allows("MemoryMiB", kind.memory_mib)
            and allows("AcceleratorCount", kind.gpus)
        ]
        page, token = query.page(found, self._account.page_size)
        return {"instanceTypeSet": page, "nextToken": token}


def _described(name: str, kind: InstanceType) -> Answer:
    return {
        "instanceType": name,
        "vCpuInfo": {"defaultVCpus": kind.cpus},
        "memoryInfo": {"sizeInMiB": kind.memory_mib},
        "processorInfo": {"supportedArchitectures": [kind.architecture]},
        "gpuInfo": {"gpus": [{"manufacturer": "NVIDIA", "count": kind.gpus}]} if kind.gpus else None,
    }


def _data(choice: Choice) -> Answer:
    if not isinstance(choice, Requirements):
        return {"imageId": _IMAGE, "instanceType": choice}
    gpus = {
        "acceleratorCount": {"min": choice.gpus},
        "acceleratorTypeSet": ["gpu"],
        "acceleratorManufacturerSet": ["nvidia"],
    }
    least = {"vCpuCount": {"min": choice.cpus}, "memoryMiB": {"min": choice.memory_mib}}
    return {"imageId": _IMAGE, "instanceRequirements": {**least, **(gpus if choice.gpus else {})}}
