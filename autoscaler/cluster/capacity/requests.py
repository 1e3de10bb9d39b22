"""Answers ProvisioningRequests, and holds the room that they were promised."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from ...runtime import clock, log
from ...runtime.client import ApiError
from ...runtime.moment import Moment
from ..decide import provisioning
from ..decide.expanders import Option
from ..decide.provisioning import ACCEPTED, ATOMIC, CHECK, CONSUMED, Retries, Room
from ..decide.scale_up import ScaleUpPlanner
from ..decide.simulation import Simulation
from ..model.capacity import GROUP, Condition, PodTemplate, Request, condition, read_template
from ..model.groups import Group
from ..model.pods import Pod
from ..model.stand_ins import MOST_STAND_INS, stand_ins
from ..options import Options
from .objects import TEMPLATES, Objects, path_of

_MOST_TIDIED = 20
"""Requests that are expired or deleted in one loop. More would hold up the scale-ups."""


class Requests:
    """Each loop answers one request, or one batch of checks."""

    def __init__(self, api: Objects, options: Options) -> None:
        self._api, self._options = api, options
        self._requests = api.watch(f"/apis/{GROUP}/v1/provisioningrequests", Request)
        self._templates = api.watch(TEMPLATES, PodTemplate)
        self._retries = Retries(options)
        self._unwritten: set[str] = set()

    def serve(
        self,
        simulation: Simulation,
        draining: Collection[str],
        pods: Iterable[Pod],
        now: Moment,
        *,
        planner: Callable[[], ScaleUpPlanner],
        choose: Callable[[Sequence[Option]], Option | None],
        grow: Callable[[Mapping[Group, int]], Collection[Group]],
    ) -> bool:
        """Leaves all that is booked in the simulation. Returns whether a request was provisioned."""
        room = Room(simulation, draining)

        def buy(missing: Sequence[Pod]) -> bool:
            increases = room.plan_for_all(missing, planner(), choose)
            return bool(increases) and len(grow(increases)) == len(increases)

        self._tidy(now.wall)
        self._hold_bookings(room, pods)
        # A request whose status cannot be written goes last, or it would keep all the others waiting.
        due = sorted(self._retries.due(self._own(), now.wall), key=lambda each: each.metadata.uid in self._unwritten)
        self._unwritten &= {each.metadata.uid for each in due}
        if due and self._class_of(due[0]) == ATOMIC:
            return self._answer(due[0], room, buy)
        options, provisioned = self._options, False
        most = (
            options.check_capacity_provisioning_request_max_batch_size if options.check_capacity_batch_processing else 1
        )
        deadline = clock.timer() + options.check_capacity_provisioning_request_batch_timebox
        for request in [each for each in due if self._class_of(each) == CHECK][:most]:
            provisioned |= self._answer(request, room, None)
            if clock.timer() > deadline:
                break
        return provisioned

    def _own(self) -> list[Request]:
        return list(filter(self._class_of, self._requests.items()))

    def _class_of(self, request: Request) -> str | None:
        return provisioning.class_of(request, self._options.check_capacity_processor_instance)

    def _tidy(self, wall: float) -> None:
        left = _MOST_TIDIED
        for request in self._own():
            if provisioning.is_obsolete(request, wall):
                self._delete(request)
            elif expired := provisioning.expiry(request, wall):
                self._report(request, expired)
            else:
                continue
            if not (left := left - 1):
                break

    def _delete(self, request: Request) -> None:
        about = request.metadata
        path = path_of(self._requests.path, about.namespace, about.name)
        try:
            self._api.client.request("DELETE", path, {"preconditions": {"uid": about.uid}})
        except ApiError as error:
            log.warning(f"Failed to delete the old ProvisioningRequest {about.key}: {error}")

    def _hold_bookings(self, room: Room, pods: Iterable[Pod]) -> None:
        if not (booked := list(filter(provisioning.is_booked, self._own()))):
            return
        consumers: defaultdict[str, list[Pod]] = defaultdict(list)
        for pod in pods:
            if pod.node and (name := pod.settings.get("consume-provisioning-request")):
                consumers[f"{pod.shape.namespace}/{name}"].append(pod)
        held = []
        for request in booked:
            if wanted := self._pods_of(request, "FailedToBookCapacity"):
                held += (left := provisioning.unclaimed(wanted, consumers[request.metadata.key]))
                if not left:
                    self._report(request, CONSUMED)
        room.book(held)

    def _answer(self, request: Request, room: Room, buy: Callable[[Sequence[Pod]], bool] | None) -> bool:
        if not (pods := self._pods_of(request, "FailedToCreatePods")):
            return False
        # Nothing is bought for a request that cannot be told so.
        if buy and not self._report(request, ACCEPTED):
            return False
        granted = room.book_all(pods, buy)
        answer = granted or provisioning.refusal(request, ATOMIC if buy else CHECK)
        log.info(f"ProvisioningRequest {request.metadata.key}: {answer.message}", v=1)
        is_written = self._report(request, ACCEPTED, answer, renew=True)
        if is_written and not granted:
            self._retries.note_refusal(request)
        return is_written and granted is not None

    def _pods_of(self, request: Request, failure: str) -> list[Pod]:
        """If there are none to be had, the request fails with that reason."""
        namespace, sets, pods = request.metadata.namespace, request.spec.pod_sets, list[Pod]()
        try:
            if not sets or min(each.count for each in sets) < 1 or sum(each.count for each in sets) > MOST_STAND_INS:
                raise ValueError(f"a request must have 1 to {MOST_STAND_INS} pods, and some in every set")
            for each in sets:
                name = each.pod_template_ref.name
                template = self._api.template(namespace, name) or self._api.refresh(self._templates, namespace, name)
                if template is None:
                    raise ValueError(f"there is no PodTemplate {name}")
                pods += stand_ins(name, read_template(bytes(template.template), namespace).shape, each.count)
        except ValueError as error:
            self._report(request, condition("Failed", True, failure, str(error)))
            return []
        except ApiError as error:
            log.warning(f"Failed to read the templates of ProvisioningRequest {request.metadata.key}: {error}")
            self._unwritten.add(request.metadata.uid)
            return []
        return pods

    def _report(self, request: Request, *found: Condition, renew: bool = False) -> bool:
        if not (is_written := self._api.report(self._requests, request, found, renew=renew)):
            self._unwritten.add(request.metadata.uid)
        return is_written
