"""A node with the pods on it, and the room that they leave."""

from collections.abc import Iterable

from ..model.nodes import Amounts, Node
from ..model.pods import Pod
from ..model.shapes import HostPort, Needs


class Host:
    __slots__ = "cpu", "memory", "node", "other_used", "pods", "ports", "slots"

    def __init__(self, node: Node, pods: Iterable[Pod] = ()) -> None:
        self.reset(node, pods)

    def reset(self, node: Node, pods: Iterable[Pod]) -> None:
        self.node, self.pods = node, list(pods)
        # What is still free of the two resources that nearly every check stops at.
        self.cpu, self.memory = node.allocatable.get("cpu", 0), node.allocatable.get("memory", 0)
        self.other_used: Amounts = {}
        self.ports: list[HostPort] = []
        self.slots = node.allocatable.get("pods", 0)
        for pod in self.pods:
            self.charge(pod.shape.needs, 1)
            if pod.unreadable:
                self.slots = 0

    def charge(self, needs: Needs, count: int) -> None:
        """Take the resources of `count` pods, or give them back if it is negative."""
        self.cpu -= needs.cpu * count
        self.memory -= needs.memory * count
        for name, amount in needs.other:
            self.other_used[name] = self.other_used.get(name, 0) + amount * count
        if needs.ports:
            self.ports += needs.ports * count
            for port in needs.ports * -count:
                self.ports.remove(port)

    def free(self, resource: str) -> int:
        if resource in ("cpu", "memory"):
            return self.cpu if resource == "cpu" else self.memory
        used = len(self.pods) if resource == "pods" else self.other_used.get(resource, 0)
        return self.node.allocatable.get(resource, 0) - used

    def room(self, needs: Needs) -> int:
        """How many more such pods the resources and host ports allow."""
        room = self.slots - len(self.pods)
        if needs.cpu:
            room = min(room, self.cpu // needs.cpu)
        if needs.memory:
            room = min(room, self.memory // needs.memory)
        for name, amount in needs.other:
            room = min(room, self.free(name) // amount)
        if needs.ports:
            room = min(room, not any(port.clashes(taken) for port in needs.ports for taken in self.ports))
        return max(room, 0)

    def shortage(self, needs: Needs) -> str:
        """Why there is no room, in the scheduler's terms."""
        for name, amount in needs.requests.items():
            if self.free(name) < amount:
                return f"Insufficient {name}"
        return (
            "Too many pods"
            if len(self.pods) >= self.slots
            else "node(s) didn't have free ports for the requested pod ports"
        )
