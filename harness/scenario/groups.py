"""A case's handles on node groups and nodes."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ..cloud import group as cloud_group
from ..cloud.model import Call
from ..environment.case import CaseEnvironment
from ..kube.objects import Object, has_taint
from ..model.errors import SubjectError
from ..model.shape import Faults, parse_taint
from ..model.units import seconds

__tracebackhide__ = True


class Node:
    """One node, which may have gone by now."""

    def __init__(self, environment: CaseEnvironment, name: str) -> None:
        self.name = name
        self._environment = environment

    def __repr__(self) -> str:
        return f"<node {self.name}>"

    @property
    def exists(self) -> bool:
        return self._environment.plane.mirror.get("Node", self.name) is not None

    @property
    def object(self) -> Object:
        node = self._environment.plane.mirror.get("Node", self.name)
        if node is None:
            raise SubjectError(f"node {self.name} has gone")
        return node

    @property
    def is_cordoned(self) -> bool:
        return bool(self.object["spec"].get("unschedulable"))

    def has_taint(self, key: str) -> bool:
        return has_taint(self.object, key)

    def taint(self, taint: str) -> None:
        self._patch({"spec": {"taints": [*self.object["spec"].get("taints", ()), parse_taint(taint)]}})

    def annotate(self, annotations: Mapping[str, str | None]) -> None:
        """Sets annotations. A value of None removes one."""
        self._patch({"metadata": {"annotations": annotations}})

    def cordon(self) -> None:
        self._patch({"spec": {"unschedulable": True}})

    def report(self, condition: str, holds: bool) -> None:
        """Has its kubelet report a condition, such as `Ready` or `DiskPressure`."""
        self._environment.kubelets.report(self.name, condition, holds=holds)
        self._environment.rest.wait()

    def age(self, duration: str) -> None:
        self._environment.timeline.add("case", f"ages node {self.name} by {duration}")
        self._environment.plane.etcd_writer.age(self.object, seconds(duration))
        self._environment.rest.wait()

    def _patch(self, change: Object) -> None:
        self._environment.plane.api.patch(self.object, change)
        self._environment.rest.wait()


class Group:
    """One node group, and what the subject has asked of it."""

    def __init__(self, environment: CaseEnvironment, group: cloud_group.Group) -> None:
        self.name = group.spec.name
        self._environment = environment
        self._group = group

    def __repr__(self) -> str:
        return f"<group {self.name}: size {self.size}, increases {self.increases}, {len(self.removed)} removed>"

    @property
    def size(self) -> int:
        """The cloud's target."""
        return self._group.target

    @property
    def nodes(self) -> list[Node]:
        """The nodes whose machines have booted, oldest first."""
        instances = self._group.state.instances.values()
        return [Node(self._environment, instance.machine.name) for instance in instances if instance.has_booted]

    @property
    def calls(self) -> list[Call]:
        """Every request to change the group, granted or not."""
        return [call for call in self._environment.cloud.calls if call.group == self.name]

    @property
    def increases(self) -> list[int]:
        return [call.count for call in self.calls if (call.action, call.outcome) == ("increase", "granted")]

    @property
    def added(self) -> int:
        return sum(self.increases)

    @property
    def removed(self) -> list[str]:
        """The names of the nodes that the subject had deleted."""
        return [node for call in self.calls if call.outcome == "granted" for node in call.nodes]

    @property
    def deletions_in_flight(self) -> int:
        return sum(call.count for call in self.calls if call.outcome == "held")

    @property
    def refusals(self) -> int:
        return sum(call.outcome == "refused" for call in self.calls)

    def fail(self, **faults: Any) -> None:
        """Adds faults from now on. `model.shape.Faults` lists them."""
        self._environment.timeline.add("case", f"breaks {self.name}: {faults}")
        self._group.set_faults(Faults(**msgspec.structs.asdict(self._group.faults) | faults))

    def recover(self) -> None:
        """Ends every fault: machines boot, GPUs appear, start-up taints go and held deletions finish."""
        self._environment.timeline.add("case", f"mends {self.name}")
        self._group.recover()
        self._environment.rest.wait()

    def resize(self, size: int) -> None:
        """Changes the size from outside, as an operator would. The newest machines go first."""
        self._environment.timeline.add("case", f"resizes {self.name} to {size}")
        self._group.resize(size)
        self._environment.rest.wait()

    def lose(self, node: Node) -> None:
        """Takes a machine away and lowers the target, as the loss of a spot instance can."""
        self._environment.timeline.add("case", f"loses {node.name}")
        self._group.terminate(node.object["spec"]["providerID"])
        self._environment.rest.wait()
