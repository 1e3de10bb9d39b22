"""What one autoscaler remembers of the subscription, with the lifetimes that the provider has by default."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..cache import Cache
from .scale_set import ScaleSet
from .subscription import Subscription

_SCALE_SETS_LIFETIME, _VMS_LIFETIME = 60, 300  # Seconds.


class _VmList(Cache):
    """The provider also lists a scale set's VMs again whenever their number differs from its capacity."""

    def __init__(self, scale_set: ScaleSet) -> None:
        super().__init__(_VMS_LIFETIME, lambda: list(scale_set.group.state.instances))
        self._group, self._count = scale_set.group, 0

    def note_read(self) -> None:
        super().note_read()
        self._count = self._group.target

    @property
    def stale_for(self) -> float:
        return super().stale_for if self._group.target == self._count else 0


class _Capacities(Cache):
    """The provider keeps each capacity for a lifetime of its own, whose start no request shows.

    So a capacity that someone else has changed is certain to be seen only a whole lifetime later.
    """

    def __init__(self, view: Callable[[], object]) -> None:
        super().__init__(_SCALE_SETS_LIFETIME, view)
        self.note_read()

    def note_move(self, seconds: float) -> None:
        if self.stale_for:
            super().note_move(seconds)
            if not self.stale_for:
                self.note_read()


class _ScaleSetList(Cache):
    """The provider discovers groups in the list that it had before, so it takes two reads to find a new one."""

    def __init__(self, subscription: Subscription, view: Callable[[], object]) -> None:
        super().__init__(_SCALE_SETS_LIFETIME, view)
        self._subscription = subscription
        self._listed = set(subscription.scale_sets)

    def note_read(self) -> None:
        super().note_read()
        if self._listed != (listed := set(self._subscription.scale_sets)):
            self._listed, self._seen = listed, None


class Caches:
    """The list of scale sets also tells the provider which set each node belongs to."""

    def __init__(self, subscription: Subscription) -> None:
        self.scale_sets = _ScaleSetList(subscription, self._view)
        self._subscription = subscription
        self._vm_lists = {name: _VmList(each) for name, each in subscription.scale_sets.items()}
        self._own_changes = Counter[str]()
        self._own_deletions: dict[str, set[str]] = {}
        self._capacities = _Capacities(self._outside_changes)

    @property
    def all(self) -> Sequence[Cache]:
        return [self.scale_sets, self._capacities, *self._vm_lists.values()]

    def note_vms_read(self, scale_set: ScaleSet) -> None:
        if cache := self._vm_lists.get(scale_set.name):
            cache.note_read()

    def note_increase(self, scale_set: ScaleSet, count: int) -> None:
        """The provider forgets the VMs of a set that it has resized."""
        self._own_changes[scale_set.name] += count
        self.note_vms_read(scale_set)

    def note_deletion(self, scale_set: ScaleSet, nodes: Iterable[str]) -> None:
        """The provider takes the nodes that it deletes off its own count, but not VMs that never were nodes."""
        for provider_id in nodes:
            self._own_changes[scale_set.name] -= 1
            self._own_deletions.setdefault(scale_set.name, set()).add(provider_id)

    def _outside_changes(self) -> object:
        return {
            name: each.group.target - self._own_changes[name] for name, each in self._subscription.scale_sets.items()
        }

    def _view(self) -> object:
        return self._subscription.is_down, list(self._views_of_sets())

    def _views_of_sets(self) -> Iterator[object]:
        """Nothing is decided about a VM while it boots, so it counts only once it is a node or has failed."""
        for name, scale_set in self._subscription.scale_sets.items():
            instances = scale_set.group.state.instances
            known = {key for key, each in instances.items() if each.has_booted or scale_set.error_of(each)}
            deleted = self._own_deletions.get(name, set())
            yield name, known | deleted, scale_set.tags.copy()
