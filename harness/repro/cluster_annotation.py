"""What only the cloud and the autoscaler know. `up` writes it on its nodes, so that a dump has it too."""

import msgspec

from ..model.shape import NodeGroup
from .format import Scenario, plain_group

CLUSTER_ANNOTATION = "scalecheck.invalid/cluster-v1"


class ClusterDescription(msgspec.Struct, rename="camel"):
    node_groups: list[NodeGroup]
    flags: list[str] = []
    gpu_label: str | None = None
    expander_priorities: dict[int, list[str]] = {}


def describe(scenario: Scenario) -> str:
    groups = [plain_group(group) for group in scenario.node_groups]
    rest = {"flags": scenario.flags, "gpuLabel": scenario.gpu_label, "expanderPriorities": scenario.expander_priorities}
    return msgspec.json.encode({"nodeGroups": groups} | rest).decode()
