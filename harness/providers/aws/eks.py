"""The one call of EKS that an autoscaler makes, for the labels and taints of an empty managed node group."""

from http import HTTPStatus

from ...kube.objects import Object
from ...model.shape import parse_taint
from .account import Account, AwsError

_EFFECTS = {"NoSchedule": "NO_SCHEDULE", "NoExecute": "NO_EXECUTE", "PreferNoSchedule": "PREFER_NO_SCHEDULE"}


def describe_node_group(account: Account, name: str) -> Object:
    group = account.cloud.groups.get(name)
    if not (group and (managed := account.settings(group).managed)):
        raise AwsError("ResourceNotFoundException", f"There is no node group named {name}.", HTTPStatus.NOT_FOUND)
    return {
        "nodegroup": {
            "nodegroupName": name,
            "capacityType": managed.capacity_type,
            "labels": dict(managed.labels),
            "tags": dict(managed.tags),
            # A taint without a value has no such field.
            "taints": [taint | {"effect": _EFFECTS[taint["effect"]]} for taint in map(parse_taint, managed.taints)],
        }
    }
