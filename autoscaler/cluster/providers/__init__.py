"""The cloud, behind one protocol."""

from collections.abc import Sequence
from typing import Protocol

from ..decide.expanders import Prices
from ..decide.templates import Template
from ..model.groups import Group, GroupOptions, Instance
from ..model.nodes import Node


class CloudError(Exception):
    """The cloud refused or did not answer. It is the only error that a provider raises once it is set up."""


class Provider(Prices, Protocol):
    """`increase` and the two `delete` methods may be called from several threads at once."""

    def refresh(self) -> None:
        """Called once, at the start of every loop."""

    def groups(self, defaults: GroupOptions) -> list[Group]:
        """Every group, with its present target and instances."""

    def gpu_label(self) -> str:
        """The label that marks a node as one that has, or will have, GPUs."""

    def template(self, group: Group) -> Template | None:
        """What a new node would look like, with its static pods; None if the cloud cannot tell."""

    def increase(self, group: Group, count: int) -> None: ...

    def decrease(self, group: Group, count: int) -> None:
        """Cancel part of the target that has no instances."""

    def delete_nodes(self, group: Group, nodes: Sequence[Node]) -> None:
        """Delete their instances and lower the target."""

    def delete_instances(self, group: Group, instances: Sequence[Instance]) -> None:
        """The same for instances that have no node."""

    def close(self) -> None: ...
