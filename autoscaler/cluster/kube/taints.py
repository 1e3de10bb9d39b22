"""The two taints that the autoscaler puts on nodes."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import msgspec

from ...runtime import clock, log
from ...runtime.client import ApiError, Client
from ...runtime.informer import Informer
from ..model.nodes import CANDIDATE_TAINT, DELETION_TAINT, Node
from ..options import Options
from .events import Events

_EFFECTS = {DELETION_TAINT: "NoSchedule", CANDIDATE_TAINT: "PreferNoSchedule"}
_ATTEMPTS = 5


class Taints:
    """Every write is put straight into the informer, so the next loop cannot miss it."""

    def __init__(self, client: Client, nodes: Informer[Node], events: Events, options: Options) -> None:
        self._client, self._nodes, self._events, self._options = client, nodes, events, options
        self._owed: set[tuple[str, str]] = set()
        """Taints that should be gone, by node name and key."""

    def add(self, node: Node, key: str) -> None:
        """Raises `ApiError`."""

        def edit(spec: dict[str, Any]) -> None:
            others = [taint for taint in spec.get("taints", ()) if taint["key"] != key]
            spec["taints"] = [*others, {"key": key, "value": str(int(clock.wall())), "effect": _EFFECTS[key]}]
            if self._cordons(key):
                spec["unschedulable"] = True

        self._owed.discard((node.name, key))
        self._update(node.name, edit)

    def remove(self, node: Node, key: str) -> bool:
        """If this fails, `clean_up` tries again."""

        def edit(spec: dict[str, Any]) -> None:
            others = [taint for taint in spec.get("taints", ()) if taint["key"] != key]
            if len(others) < len(spec.get("taints", ())) and self._cordons(key):
                spec["unschedulable"] = False
            spec["taints"] = others

        try:
            self._update(node.name, edit)
        except ApiError as error:
            if error.status != 404:
                log.warning(f"Failed to remove {key} from {node.name}: {error}")
                self._owed.add((node.name, key))
            return False
        return True

    def inherit(self, nodes: Iterable[Node], still_candidates: Iterable[str] = ()) -> None:
        """Note the taints that an earlier run left on these nodes. The soft taints of `still_candidates` stay."""
        self._owed.update((node.name, key) for node in nodes for key in _EFFECTS if node.taint(key))
        self._owed -= {(name, CANDIDATE_TAINT) for name in still_candidates}

    def clean_up(self) -> bool:
        """Remove the taints that are owed. Returns whether there were any."""
        owed = sorted(self._owed.copy())
        for name, key in owed:
            self._owed.discard((name, key))
            if (node := self._nodes.get(name)) and self.remove(node, key):
                self._events.on_node(node, "ClusterAutoscalerCleanup", f"removed {key} taint from node {name}")
        return bool(owed)

    def mark_candidates(self, managed: Iterable[str], unneeded: Collection[str]) -> None:
        """Steer the scheduler away from unneeded nodes, and back to those that are needed again."""
        current = (node for name in managed if (node := self._nodes.get(name)) and not node.taint(DELETION_TAINT))
        wrong = [node for node in current if (node.name in unneeded) != bool(node.taint(CANDIDATE_TAINT))]
        wrong.sort(key=lambda node: node.name in unneeded)
        is_late = clock.time_limit(self._options.max_bulk_soft_taint_time)
        for node in wrong[: self._options.max_bulk_soft_taint_count]:
            if is_late():
                break
            try:
                (self.add if node.name in unneeded else self.remove)(node, CANDIDATE_TAINT)
            except ApiError as error:
                log.warning(f"Failed to mark {node.name} as a deletion candidate: {error}")

    def _cordons(self, key: str) -> bool:
        return key == DELETION_TAINT and self._options.cordon_node_before_terminating

    def _update(self, name: str, edit: Callable[[dict[str, Any]], None]) -> None:
        # Read and replace rather than patch: upstream's RBAC rules grant only `update` on nodes.
        for attempt in range(1, _ATTEMPTS + 1):
            node = msgspec.json.decode(self._client.get(f"/api/v1/nodes/{name}"))
            edit(node.setdefault("spec", {}))
            try:
                self._nodes.record(self._client.put(f"/api/v1/nodes/{name}", node))
                return
            except ApiError as error:
                if error.status != 409 or attempt == _ATTEMPTS:
                    raise
