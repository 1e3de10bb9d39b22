"""A workload that a VPA can target: what its containers use, and what befalls them."""

import time
from collections.abc import Sequence

from ...environment.case import CaseEnvironment
from ...kube.objects import Object, condition, name_of
from ...kubelet import incidents, resize
from ...metrics.feed import Feed
from ...metrics.usage import Usage
from ...model.errors import SubjectError
from ...model.names import require_known
from ...model.units import Quantity, seconds, timestamp
from ..workloads import Workload
from .advice import Advice, resource_policy, vpa_manifest
from .resources import MAIN, Pod, Resources

__tracebackhide__ = True


class Target(Workload):
    """A workload with scripted usage."""

    def __init__(self, environment: CaseEnvironment, feed: Feed, created: Object) -> None:
        super().__init__(environment, created)
        self._feed = feed
        self._script_ends: dict[str, int] = {}

    def autoscale(
        self,
        mode: str | None = "Recreate",
        *,
        name: str | None = None,
        policy: Object | Sequence[Object] = (),
        update: Object | None = None,
        recommender: str | None = None,
        annotations: dict[str, str] | None = None,
        target: Object | None = None,
        boost: Object | None = None,
    ) -> Advice:
        """Creates a VPA for it, or for `target`.

        `policy` is container policies, `update` adds to `updatePolicy`, and `boost` is `startupBoost.cpu`.
        """
        manifest = vpa_manifest(
            name or self.name,
            target or self.object,
            updatePolicy={"updateMode": mode, **(update or {})} if mode else None,
            resourcePolicy=resource_policy(policy) if policy else None,
            recommenders=[{"name": recommender}] if recommender else None,
            startupBoost={"cpu": boost} if boost else None,
        )
        manifest["metadata"]["annotations"] = annotations
        self._environment.timeline.add("case", f"creates VPA {name_of(manifest)} in mode {mode}")
        created = self._environment.create(manifest)
        self._environment.plane.mirror.sync()
        return Advice(self._environment, created)

    # Its pods

    @property
    def replicas(self) -> list[Pod]:
        """The pods that are neither terminating nor finished, in order of name."""
        return [Pod(pod) for pod in sorted(self.pods, key=name_of)]

    def add_replica(self, requests: Resources) -> Pod:
        """Grows a ReplicaSet by a pod with these requests. The earlier pods keep theirs."""
        earlier = {pod.name for pod in self.replicas}
        containers = [{"name": MAIN, "resources": {"requests": requests.quantities()}}]
        change = {"spec": {"replicas": len(earlier) + 1, "template": {"spec": {"containers": containers}}}}
        self._environment.plane.api.patch(self.object, change, strategic=True)
        self._environment.rest.wait()
        return next(pod for pod in self.replicas if pod.name not in earlier)

    def recreate(self) -> Pod:
        """Deletes its pods, and returns one of those that its controller makes in their place."""
        environment, old = self._environment, self.pods
        environment.timeline.add("case", f"deletes the pods of {self.name}")
        for pod in old:
            environment.plane.api.delete(pod, at_once=True)
        environment.rest.wait()
        if not self.pods:
            owners = environment.plane.mirror.list("ReplicaSet", self.namespace)
            refusals = "".join(condition(owner, "ReplicaFailure").get("message", "") for owner in owners)
            raise SubjectError(f"the pods of {self.name} did not come back: {refusals}")
        return self.replicas[0]

    # Usage

    def use(self, usage: Usage, *, container: str = MAIN, pod: Pod | None = None) -> None:
        """Has a container of each running pod, or of one, play a script. The first ends now; others follow on."""
        start = self._script_ends.get(container, int(time.time()) - usage.length)
        self._script_ends[container] = start + usage.length
        self._environment.timeline.add("case", f"plays {len(usage.samples)} samples for {self.name}/{container}")
        self._environment.timeline.add_usage(f"{self.name}/{container}", usage.starting_at(start))
        for each in [pod.object] if pod else self._running_pods():
            self._feed.add(each, container, usage.starting_at(start))

    def fall_silent(self) -> None:
        """Takes its pods out of the metrics API, which would otherwise repeat their last readings."""
        for pod in self.pods:
            self._feed.forget(pod)

    # The kubelet

    def oom_kill(self, container: str = MAIN, *, after: str = "1m", seen_dead: bool = False, ago: str = "0s") -> None:
        """Kills a container of each pod `after` it started, and reports that as having happened so long `ago`.

        With `seen_dead`, the kill shows before the restart does.
        """
        self._kill(container, incidents.OOM_KILLED, after, seen_dead, ago)

    def crash(self, container: str = MAIN, *, after: str = "1m") -> None:
        self._kill(container, "Error", after, seen_dead=False)

    def evict_under_pressure(self, resource: str = "memory", **usage: Quantity) -> None:
        """The node runs short and evicts the pods, blaming containers for their usage: `main="2Gi"`."""
        for pod in self._running_pods():
            event, status = incidents.pressure_eviction(pod, resource, {key: str(use) for key, use in usage.items()})
            self._environment.plane.api.create(event)
            self._environment.plane.api.patch(pod, {"status": status}, "status")
        self._environment.rest.wait()

    def report_ready(self, ready: bool) -> None:
        """Has its running pods pass or fail their readiness probes from now on."""
        self._environment.timeline.add("case", f"makes the pods of {self.name} {'ready' if ready else 'unready'}")
        for pod in self._running_pods():
            self._environment.plane.api.patch(pod, {"status": incidents.readiness(pod, ready)}, "status")
        self._environment.rest.wait()

    def answer_resizes(self, outcome: str) -> None:
        """`done`, `deferred`, `infeasible`, `in-progress` or `error`, for its present pods, even in mid-resize."""
        require_known([outcome], (resize.DONE, *resize.OBSTACLES), "an outcome of a resize")
        self._environment.timeline.add("case", f"has resizes of {self.name} end as {outcome}")
        self._patch_pods({"metadata": {"annotations": {resize.RESIZE_ANNOTATION: outcome}}})

    def _kill(self, container: str, reason: str, after: str, seen_dead: bool, ago: str = "0s") -> None:
        self._environment.timeline.add("case", f"ends {self.name}/{container} as {reason}, {after} after its start")
        # Scripts may have run ahead of the clock, and a recommender drops a kill from before their last window.
        at = timestamp(min(time.time() - self._script_ends.get(container, 0), 0) + seconds(ago))
        for pod in self._running_pods():
            for status in incidents.death(pod, container, reason, at=at, lived=seconds(after), seen_dead=seen_dead):
                self._environment.plane.api.patch(pod, {"status": status}, "status")
        self._environment.rest.wait()

    def _running_pods(self) -> list[Object]:
        running = [pod for pod in self.pods if pod["status"].get("phase") == "Running"]
        if not running:
            raise SubjectError(f"{self.name} has no running pod")
        return running
