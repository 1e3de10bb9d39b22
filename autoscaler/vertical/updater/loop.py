"""The updater's loop: find the pods in need, and resize or evict as many as their controllers can spare."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

import msgspec

from ...runtime import clock, log
from ...runtime.client import STRATEGIC_PATCH, ApiError, RateLimiter
from ...runtime.events import EventRecorder, Reference
from ...runtime.informer import Informer
from ...runtime.metrics import Registry
from ...runtime.objects import Metadata, Object, Struct, seconds
from .. import boost
from ..amounts import CPU, format_amounts
from ..controllers import api_path
from ..options import BOOST_GATE, IN_PLACE_GATE
from ..pods import Pod, PodObject, Size, unreadable_pod
from ..process import ADMISSION_LEASE, Surroundings, leases_path, run_loop
from ..sizing import Allowance, allowances, resized
from ..targets import Rulers
from ..vpa import API_VERSION, AUTO, IN_PLACE, IN_PLACE_OR_RECREATE, KIND, RECREATE, Vpa
from .disruption import Action, Budget, restarts_on_resize, worth_asking
from .metrics import Metrics, Tally
from .need import in_need, meets_eviction_requirements
from .options import Options

_LEASE_SECONDS = 60
_UPDATING = AUTO, RECREATE, IN_PLACE_OR_RECREATE, IN_PLACE
_BOUND_AND_UNFINISHED = {"fieldSelector": "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"}


class _LeaseSpec(Struct):
    renew_time: datetime | None = None


class _Lease(Object):
    spec: _LeaseSpec = msgspec.field(default_factory=_LeaseSpec)


class Updater:
    def __init__(self, options: Options, surroundings: Surroundings, registry: Registry, stop: threading.Event) -> None:
        self._options, self._surroundings, self._client, self._stop = options, surroundings, surroundings.client, stop
        self._events = EventRecorder(self._client, "vpa-updater")
        rate = options.eviction_rate_limit, options.eviction_rate_burst
        self._limiters = {Action.EVICT: RateLimiter(*rate), Action.RESIZE: RateLimiter(*rate)}
        self._deadline = 0.0
        self._evicted: set[str] = set()
        self._metrics = Metrics(registry)
        self._ends_boosts = BOOST_GATE in options.gates
        self._modes = {mode for mode in _UPDATING if mode != IN_PLACE or IN_PLACE_GATE in options.gates}
        pods = surroundings.path("v1", "pods")
        self._pods = Informer(
            self._client, pods, PodObject, Pod, stand_in=unreadable_pod, query=_BOUND_AND_UNFINISHED
        ).start()
        self._limit_ranges = surroundings.watch_limit_ranges()
        surroundings.wait_for([self._pods, self._limit_ranges])

    def run_once(self) -> None:
        self._deadline = clock.timer() + self._options.updater_interval
        if self._options.use_admission_controller_status and not self._admission_is_alive():
            log.warning("The admission controller has not renewed its Lease: evicted pods would come back unchanged")
            return
        if stale := self._surroundings.out_of_touch():
            log.warning(f"Skipping the loop: out of touch with the API server for {', '.join(stale)}")
            return
        allowed, tallies = allowances(self._limit_ranges.items()), {}
        for vpa, pods in self._ruled_pods().items():
            try:
                tallies[vpa] = Tally(len(pods), self._serve(vpa, pods, allowed[vpa.metadata.namespace]))
            except (ApiError, ValueError) as error:
                log.warning(f"Passing over the pods of VPA {vpa.metadata.key}: {error}")
        self._metrics.show(tallies)

    def _serve(self, vpa: Vpa, pods: Sequence[Pod], allowance: Allowance) -> Counter[Action]:
        """Returns how many of the pods were due for each action."""
        # A boosted pod is above its recommendation on purpose, and its replacement would be boosted again.
        boosted = dict.fromkeys(filter(boost.is_boosted, pods) if self._ends_boosts else ())
        others = [pod for pod in pods if pod not in boosted] if vpa.mode in self._modes else []
        needy = in_need(vpa, others, allowance, self._options, clock.wall())
        if not (boosted or needy):
            return Counter()
        budgets = self._budgets(vpa, pods)
        wanted = Counter(_action(vpa, pod, budgets[pod], allowance) for pod in needy)
        for pod in boosted:
            try:
                self._end_boost(vpa, pod, budgets[pod], allowance)
            except (ApiError, ValueError) as error:
                log.warning(f"Failed to end the start-up boost of {pod.metadata.key}: {error}")
        for pod in needy:
            self._update(vpa, pod, budgets[pod], allowance)
        return wanted

    def _admission_is_alive(self) -> bool:
        try:
            lease = msgspec.json.decode(self._client.get(leases_path(ADMISSION_LEASE)), type=_Lease)
        except ApiError as error:
            if error.status != 404:
                raise
            return False
        last_sign = max(seconds(lease.metadata.creation_timestamp), seconds(lease.spec.renew_time))
        return clock.wall() - last_sign < _LEASE_SECONDS

    def _ruled_pods(self) -> dict[Vpa, list[Pod]]:
        updating = [
            vpa for vpa in self._surroundings.vpas() if vpa.mode in _UPDATING or (self._ends_boosts and vpa.has_boost)
        ]
        rulers = Rulers(updating, self._surroundings.controllers.cached)
        pods = self._pods.items()
        # An eviction counts from the moment it is granted, not from when the watch reports it.
        if self._evicted:
            self._evicted &= {pod.metadata.uid for pod in pods}
        ruled = defaultdict(list)
        for pod in pods:
            metadata = pod.metadata
            is_live = not metadata.deletion_timestamp and metadata.uid not in self._evicted
            try:
                if is_live and (vpa := rulers.of(pod.owner, metadata.labels)):
                    ruled[vpa].append(pod)
            except ApiError as error:
                log.warning(f"Passing over {metadata.key} and its siblings, whose controller cannot be read: {error}")
        return ruled

    def _budgets(self, vpa: Vpa, pods: Sequence[Pod]) -> dict[Pod, Budget]:
        siblings = defaultdict(list)
        for pod in pods:
            siblings[pod.owner].append(pod)
        budgets: dict[Pod, Budget] = {}
        for owner, group in siblings.items():
            controller = self._surroundings.controllers.cached(owner) if owner else None
            budgets |= dict.fromkeys(group, Budget(vpa, group, controller.replicas if controller else 0, self._options))
        return budgets

    def _update(self, vpa: Vpa, pod: Pod, budget: Budget, allowance: Allowance) -> None:
        action = _action(vpa, pod, budget, allowance)
        if action is Action.RESIZE:
            try:
                self._resize(vpa, pod, worth_asking(pod, resized(vpa, pod.sizes, allowance)))
                budget.spend(pod)
            except ApiError as error:
                log.warning(f"Failed to resize {pod.metadata.key}: {error}")
                if budget.may_evict(pod) and meets_eviction_requirements(vpa, pod, allowance):
                    action = Action.EVICT
        if action is Action.EVICT and self._evict(vpa, pod):
            budget.spend(pod)

    def _end_boost(self, vpa: Vpa, pod: Pod, budget: Budget, allowance: Allowance) -> None:
        sizes = boost.after_boost(vpa, pod, allowance, clock.wall())
        if not (sizes and budget.may_end_boost(pod)):
            return
        if changes := worth_asking(pod, sizes):
            self._resize(vpa, pod, changes)
            if restarts_on_resize(pod):
                budget.spend(pod)
        # The marks stay until the kubelet has done the resize, or the pod would be evicted for its boosted size.
        elif all(pod.sizes[name].requests.get(CPU) == pod.asked[name].requests.get(CPU) for name in sizes):
            marks = dict.fromkeys(boost.ANNOTATION_PREFIX + name for name in sizes)
            self._pods.record(self._client.patch(_path(pod.metadata), {"metadata": {"annotations": marks}}))

    def _take_turn(self, action: Action) -> bool:
        """Wait for the rate limit, unless that would run into the next loop, whose view will be fresher."""
        now = clock.timer()
        delay = self._limiters[action].reserve(now, patience=max(self._deadline - now, 0))
        return delay != float("inf") and not clock.sleep_until(now + delay, self._stop)

    def _resize(self, vpa: Vpa, pod: Pod, sizes: Mapping[str, Size]) -> None:
        containers = [
            {
                "name": name,
                "resources": {"requests": format_amounts(size.requests), "limits": format_amounts(size.limits)},
            }
            for name, size in sizes.items()
        ]
        if not containers or not self._take_turn(Action.RESIZE):
            return
        path = _path(pod.metadata)
        try:
            answer = self._client.patch(f"{path}/resize", {"spec": {"containers": containers}}, STRATEGIC_PATCH)
        except ApiError:
            self._metrics.count(Action.RESIZE, vpa, failed=True)
            raise
        self._pods.record(answer)
        self._metrics.count(Action.RESIZE, vpa)
        self._events.record(
            _about("Pod", pod.metadata), "InPlaceResizedByVPA", f"Resized as VPA {vpa.metadata.name} says"
        )
        log.info(f"Resized {pod.metadata.key}", v=2)
        try:
            self._client.patch(path, {"metadata": {"annotations": {"vpaInPlaceUpdated": "true"}}})
        except ApiError as error:
            log.warning(f"Failed to annotate {pod.metadata.key}: {error}")

    def _evict(self, vpa: Vpa, pod: Pod) -> bool:
        if not self._take_turn(Action.EVICT):
            return False
        metadata = pod.metadata
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": metadata.name},
            # A StatefulSet's next pod has the same name.
            "deleteOptions": {"preconditions": {"uid": metadata.uid}},
        }
        try:
            self._client.post(f"{_path(metadata)}/eviction", eviction)
        except ApiError as error:
            log.warning(f"Failed to evict {metadata.key}: {error}")
            self._metrics.count(Action.EVICT, vpa, failed=True)
            # Only a refusal shows that the pod is still there.
            return error.status not in (403, 429)
        self._evicted.add(metadata.uid)
        self._metrics.count(Action.EVICT, vpa)
        self._events.record(
            _about("Pod", metadata), "EvictedByVPA", f"Evicted to be resized by VPA {vpa.metadata.name}"
        )
        self._events.record(_about(KIND, vpa.metadata, API_VERSION), "EvictedPod", f"Evicted pod {metadata.name}")
        log.info(f"Evicted {metadata.key}", v=2)
        return True


def _action(vpa: Vpa, pod: Pod, budget: Budget, allowance: Allowance) -> Action:
    action = budget.action_for(pod, clock.wall())
    return Action.WAIT if action is Action.EVICT and not meets_eviction_requirements(vpa, pod, allowance) else action


def _path(pod: Metadata) -> str:
    return api_path("v1", pod.namespace, "pods", pod.name)


def _about(kind: str, metadata: Metadata, api_version: str = "v1") -> Reference:
    return Reference(kind, metadata.namespace, metadata.name, metadata.uid, api_version)


def main(options: Options, stop: threading.Event) -> None:
    registry = Registry("vpa_updater")

    def prepare(surroundings: Surroundings) -> Callable[[], None]:
        return Updater(options, surroundings, registry, stop).run_once

    run_loop(options, options.address, options.updater_interval, registry, prepare, stop)
