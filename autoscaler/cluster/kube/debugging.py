"""The page /snapshotz: the cluster, and what the last loop made of it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from ...runtime.client import Client
from ..decide.templates import Template
from ..model.nodes import quantities


class DebuggingSnapshot:
    """The informers keep only a part of each object, so nodes and pods are listed anew for each request."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._last_loop: tuple[Mapping[str, Template], Collection[str]] = {}, ()

    def note(self, templates: Mapping[str, Template], fitting: Collection[str]) -> None:
        """`fitting` has the keys of the pending pods for which there is room, or soon will be."""
        self._last_loop = templates, fitting

    def page(self) -> str:
        """Raises `ApiError`."""
        templates, fitting = self._last_loop
        pods_on, can_be_scheduled = defaultdict(list), []
        for pod in self._list("pods"):
            pods_on[pod["spec"].get("nodeName")].append(pod)
            if "{namespace}/{name}".format_map(pod["metadata"]) in fitting:
                can_be_scheduled.append(pod)
        snapshot = {
            "NodeList": [{"Node": node, "Pods": pods_on[node["metadata"]["name"]]} for node in self._list("nodes")],
            "UnscheduledPodsCanBeScheduled": can_be_scheduled,
            "TemplateNodes": {group: {"Node": _node(template)} for group, template in templates.items()},
        }
        return msgspec.json.encode(snapshot).decode()

    def _list(self, resource: str) -> Any:
        return msgspec.json.decode(self._client.get(f"/api/v1/{resource}"))["items"]


def _node(template: Template) -> dict[str, object]:
    node = template.node
    return {
        "metadata": {"name": node.name, "labels": node.labels},
        "spec": {"taints": node.taints},
        "status": {"capacity": quantities(node.capacity), "allocatable": quantities(node.allocatable)},
    }
