"""A real node takes a while to go. If that keeps its pods pending, the autoscaler gets to see it."""

import msgspec

from ..cloud.group import Group
from ..environment.case import CaseEnvironment
from ..model.units import FOREVER, seconds
from .ledger import Ledger

_LINGERING_LOOPS = 2


class SlowDeletions:
    """Holds each deletion in the cloud until it is clear what became of the node's pods."""

    def __init__(self, environment: CaseEnvironment, ledger: Ledger, *, longest_replaced: float) -> None:
        """A group keeps a deletion delay of its own that is longer than `longest_replaced`."""
        self._environment, self._ledger = environment, ledger
        groups = environment.cloud.managed_groups if environment.provider.has_slow_deletions else []
        self._groups = [group for group in groups if seconds(group.faults.delete_delay) <= longest_replaced]
        self.pending_before = ledger.pending
        self._lingered = self._calls_seen = 0
        for group in self._groups:
            group.set_faults(msgspec.structs.replace(group.faults, delete_delay=FOREVER))
        environment.scope.watch(self._release_undrained)

    @property
    def _holding(self) -> list[Group]:
        """A timed fault may have given a group a delay of its own since."""
        return [group for group in self._groups if group.faults.delete_delay == FOREVER]

    @property
    def are_held(self) -> bool:
        """The clock stands still meanwhile, because old releases give up on a call after five seconds."""
        names = {group.spec.name for group in self._holding}
        return any(call.outcome == "held" and call.group in names for call in self._environment.cloud.calls)

    def let_go(self) -> None:
        """Call it after each loop."""
        self._environment.rest.wait()
        if not self.are_held:
            self.pending_before = min(self.pending_before, self._ledger.pending)
        elif self._ledger.pending > self.pending_before and self._lingered < _LINGERING_LOOPS:
            self._lingered += 1
        else:
            self._lingered = 0
            for group in self._holding:
                group.finish_deletions()
            self._environment.rest.wait()

    def _release_undrained(self) -> None:
        """An autoscaler deletes failed instances within its loop, which could not end if that were held."""
        calls, groups, nodes = self._environment.cloud.calls, self._environment.cloud.groups, self._ledger.present
        while self._calls_seen < len(calls) and calls[self._calls_seen].outcome != "held":
            self._calls_seen += 1
        for call in calls[self._calls_seen :]:
            group, is_drained = groups[call.group], all((n := nodes.get(name)) and n.is_draining for name in call.nodes)
            if call.outcome == "held" and not is_drained and group in self._holding:
                group.finish_deletions()
