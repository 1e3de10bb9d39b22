"""Which ProvisioningRequests are due, what room they hold, and whether all their pods can have some."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from ...runtime.objects import seconds
from ..model.capacity import GROUP, Condition, Request, condition
from ..model.groups import Group
from ..model.pods import Pod
from ..options import Options
from .expanders import Option
from .scale_up import ScaleUpPlanner
from .simulation import Placer, Simulation, place_all

CHECK, ATOMIC = f"check-capacity.{GROUP}", f"best-effort-atomic-scale-up.{GROUP}"
BOOKING_SECONDS, LIFE_SECONDS = 10 * 60, 7 * 24 * 3600

ACCEPTED = condition("Accepted", True, "Accepted", "This autoscaler handles the request")
FOUND = condition("Provisioned", True, "CapacityIsFound", "There is room for every pod")
BOUGHT = condition("Provisioned", True, "CapacityIsProvisioned", "Nodes have been ordered for the pods")
CONSUMED = condition("BookingExpired", True, "CapacityBookingConsumed", "Every pod has been scheduled")
_EXPIRED = condition("BookingExpired", True, "CapacityReservationTimeExpired", "Room is held for ten minutes")
_GIVEN_UP = condition("Failed", True, "Expired", "No room was found in seven days")


def class_of(request: Request, instance: str) -> str | None:
    """CHECK or ATOMIC, or None if the request is for another controller or another instance."""
    name, addressee = request.spec.provisioning_class_name, request.spec.parameters.get("processorInstance", "")
    if name == ATOMIC:
        return None if instance else ATOMIC
    if addressee:
        return CHECK if (name, addressee) == (CHECK, instance) else None
    # The older way to name an instance is as a prefix of the class.
    return CHECK if name == instance + CHECK else None


def is_booked(request: Request) -> bool:
    status = request.status
    return status.holds("Provisioned") and not (status.holds("Failed") or status.holds("BookingExpired"))


def is_open(request: Request) -> bool:
    return not (request.status.holds("Provisioned") or request.status.holds("Failed"))


def expiry(request: Request, wall: float) -> Condition | None:
    """The condition that the passing of time has earned it."""
    if is_booked(request) and wall > _since(request, "Provisioned") + BOOKING_SECONDS:
        return _EXPIRED
    if is_open(request) and wall > seconds(request.metadata.creation_timestamp) + LIFE_SECONDS:
        return _GIVEN_UP
    return None


def is_obsolete(request: Request, wall: float) -> bool:
    ended = [_since(request, kind) for kind in ("Provisioned", "Failed") if request.status.holds(kind)]
    return bool(ended) and wall > max(ended) + LIFE_SECONDS


def refusal(request: Request, class_name: str) -> Condition:
    if class_name == CHECK and request.spec.parameters.get("noRetry") == "true":
        return condition("Failed", True, "CapacityIsNotFound", "There is no room for every pod")
    return condition("Provisioned", False, "CapacityIsNotFound", "There is no room for every pod yet")


def _since(request: Request, kind: str) -> float:
    found = request.status.find(kind)
    return seconds(found.last_transition_time if found else None)


class Retries:
    """How long each refused request waits. The wait runs from the time in its `Provisioned` condition."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._waits: OrderedDict[str, float] = OrderedDict()

    def due(self, requests: Iterable[Request], wall: float) -> list[Request]:
        """Those that have waited longest for an answer come first."""
        waiting = {each.metadata.uid: each for each in requests if is_open(each)}
        self._waits = OrderedDict((uid, wait) for uid, wait in self._waits.items() if uid in waiting)
        due = [each for each in waiting.values() if wall > _since(each, "Provisioned") + self._wait(each)]
        return sorted(due, key=lambda each: _since(each, "Provisioned") or seconds(each.metadata.creation_timestamp))

    def note_refusal(self, request: Request) -> None:
        """Takes the request as it was before this refusal."""
        if request.status.find("Provisioned"):
            uid, options = request.metadata.uid, self._options
            self._waits[uid] = min(2 * self._wait(request), options.provisioning_request_max_backoff_time)
            self._waits.move_to_end(uid)
            if 0 < options.provisioning_request_max_backoff_cache_size < len(self._waits):
                self._waits.popitem(last=False)

    def _wait(self, request: Request) -> float:
        return self._waits.get(request.metadata.uid, self._options.provisioning_request_initial_backoff_time)


def unclaimed(booked: Sequence[Pod], consumers: Collection[Pod]) -> list[Pod]:
    """The part of a booking that its scheduled pods have not taken. Each takes a place that asks for the same."""
    if len(consumers) >= len(booked):
        return []
    taken = Counter(frozenset(pod.shape.needs.requests.items()) for pod in consumers)
    left = []
    for pod in booked:
        if taken[size := frozenset(pod.shape.needs.requests.items())]:
            taken[size] -= 1
        else:
            left.append(pod)
    return left


class Room:
    """The simulated cluster, as far as it can be promised: without the nodes that are being drained."""

    def __init__(self, simulation: Simulation, draining: Collection[str]) -> None:
        self._simulation, self._draining = simulation, draining

    def book(self, pods: Sequence[Pod]) -> list[Pod]:
        """Places what fits, and returns the rest."""
        hosts = [host for name, host in self._simulation.hosts.items() if name not in self._draining]
        return place_all(pods, Placer(self._simulation, hosts), hosts[-1].node if hosts else None)

    def book_all(self, pods: Sequence[Pod], buy: Callable[[Sequence[Pod]], bool] | None = None) -> Condition | None:
        """Books room for every pod, with new nodes if `buy` can get those. Otherwise nothing changes."""
        mark = self._simulation.mark()
        if not (rest := self.book(pods)):
            return FOUND
        if buy and buy(rest):
            return BOUGHT
        self._simulation.undo(mark)
        return None

    def plan_for_all(
        self, pods: Sequence[Pod], planner: ScaleUpPlanner, choose: Callable[[Sequence[Option]], Option | None]
    ) -> Mapping[Group, int]:
        """A scale-up after which every pod has a place, or none."""
        chosen: Option | None = None

        def choose_whole(options: Sequence[Option]) -> Option | None:
            nonlocal chosen
            whole = [option for option in options if self._holds_all(option, pods)]
            chosen = choose(whole) if whole else None
            return chosen

        increases = planner.for_pods(pods, choose_whole).increases
        return increases if chosen and sum(increases.values()) >= chosen.nodes else {}

    def _holds_all(self, option: Option, pods: Sequence[Pod]) -> bool:
        if len(option.pods) == len(pods):
            return True
        # An option lists only the pods on its new nodes, and those can open old nodes to the rest of a spread.
        with self._simulation.what_if():
            for _ in range(option.nodes):
                self._simulation.add(option.template.host())
            return not self.book(pods)
