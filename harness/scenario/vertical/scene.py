"""The `vpa` that a case builds its scene with, beside `cluster`."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Unpack

from ...kube.objects import Object, name_of, namespace_of
from ...metrics.feed import Feed
from ...metrics.server import MetricsServer
from ...model.component import ADMISSION, RECOMMENDER, UPDATER, Component
from ...model.errors import MissingFeatureError
from ...model.units import Quantity, seconds, timestamp
from ...subjects import vpa
from .. import manifests
from ..cluster import Cluster
from ..manifests import PodOptions
from ..stage import Stage
from .admission import Admission
from .advice import KIND, recommendations
from .controllers import Recommender, Updater
from .resources import MAIN, Resources, read_resources
from .target import Target

__tracebackhide__ = True

_REFERENCE = dataclasses.replace(RECOMMENDER, name="reference-recommender", title="reference recommender")
_NOTHING = Resources()


class Vpa:
    def __init__(self, stage: Stage, cluster: Cluster, metrics_server: Callable[[], MetricsServer]) -> None:
        self._stage, self._cluster, self._metrics_server = stage, cluster, metrics_server
        self._feed = Feed(stage.mirror)
        self._namespaces = [stage.namespace]
        self._has_admission = False
        self._recommender: Recommender | None = None
        stage.mirror.listeners.append(self._narrate)
        stage.cleanups.callback(stage.mirror.listeners.remove, self._narrate)

    # The scene

    def workload(
        self,
        name: str = "web",
        *,
        kind: str = "Deployment",
        replicas: int = 1,
        requests: Resources = _NOTHING,
        limits: Resources = _NOTHING,
        sidecars: Mapping[str, Resources] | None = None,
        **options: Unpack[PodOptions],
    ) -> Target:
        """Running pods with a container `main`, and `sidecars` by their requests. Limits are in the same ratio.

        A cluster without node groups gets one huge node. A CronJob has one Job under way. A `Herd` is a custom
        resource with a scale subresource, over a ReplicaSet.
        """
        if not self._cluster.groups:
            self._cluster.node_group("roomy", size=1, cpu=1000, memory="4Ti")
        template = manifests.pod_template(name, **options)
        main = template["spec"]["containers"][0]
        template["spec"]["containers"] = [
            main | {"name": each, "resources": _container_resources(asked, requests, limits)}
            for each, asked in {MAIN: requests, **(sidecars or {})}.items()
        ]
        self._stage.timeline.add("case", f"creates {kind} {name}")
        created = self._create_controller(kind, name, replicas, template, options.get("namespace", self._namespaces[0]))
        self._stage.await_rest()
        return Target(self._stage, self._feed, created)

    def adopt(self, controller: Object, selector: dict[str, str]) -> Target:
        """A workload that was made in another way, in any namespace."""
        if namespace_of(controller) not in self._namespaces:
            self._namespaces.append(namespace_of(controller))
        target = Target(self._stage, self._feed, controller)
        target.selector = selector
        return target

    def other_namespace(self) -> str:
        self._namespaces.append(self._stage.plane.new_namespace())
        self._stage.await_rest()
        return self._namespaces[-1]

    def limit_range(self, scope: str, **bounds: Mapping[str, Quantity]) -> None:
        """For a `Container` or a `Pod`. Takes `min`, `max` and `default`."""
        spec = {"limits": [{"type": scope, **bounds}]}
        self._cluster.create(
            {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"generateName": "l"}, "spec": spec}
        )

    def renew_admission_lease(self, *, ago: str = "0s") -> None:
        """Does for the updater what a running admission controller does."""
        self._stage.timeline.add("case", f"renews the admission controller's lease as of {ago} ago")
        metadata = {"name": vpa.LEASE, "namespace": "kube-system"}
        spec = {"holderIdentity": "scalecheck", "renewTime": timestamp(seconds(ago)).replace("Z", ".000000Z")}
        lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
        if self.admission_lease:
            self._cluster.patch(lease, {"spec": spec})
        else:
            # A new lease counts as renewed.
            self._stage.plane.backdoor.age(self._cluster.create(lease), seconds(ago))

    @property
    def admission_lease(self) -> Object | None:
        return self._stage.mirror.get("Lease", vpa.LEASE, "kube-system")

    @contextlib.contextmanager
    def metrics_outage(self) -> Iterator[None]:
        self._stage.timeline.add("case", "breaks the metrics API")
        self._feed.broken = True
        yield
        self._stage.timeline.add("case", "mends the metrics API")
        self._feed.broken = False

    # Subjects. If one lacks a flag that is given, the case skips.

    def recommender(self, *flags: str, reference: bool = False) -> Recommender:
        """Starts a recommender, killing any earlier one. The `reference` is scalecheck's own, whatever is tested."""
        if self._recommender:
            self._recommender.kill()
        server = self._metrics_server()
        server.feed = self._feed
        self._stage.cleanups.callback(setattr, server, "feed", None)
        self._recommender = Recommender(self._stage, _REFERENCE if reference else RECOMMENDER, self._feed, flags)
        return self._recommender

    def updater(self, *flags: str, heeds_lease: bool = False) -> Updater:
        """Starts an updater.

        Unless an admission controller was started first, the nodes are cordoned: evicted pods would come back
        unchanged, and be evicted for ever.
        """
        self._require_modes(UPDATER)
        if not self._has_admission:
            for node in self._stage.mirror.list("Node"):
                self._stage.api.patch(node, {"spec": {"unschedulable": True}})
        return Updater(self._stage, flags if heeds_lease else [*flags, vpa.WITHOUT_LEASE])

    def admission(self, *flags: str, registers_itself: bool = False) -> Admission:
        """Starts an admission controller, and returns once the API server gets its answers."""
        self._require_modes(ADMISSION)
        self._has_admission = True
        return Admission(self._stage, flags, self._namespaces, registers_itself=registers_itself)

    def _require_modes(self, component: Component) -> None:
        modes = {each["spec"].get("updatePolicy", {}).get("updateMode") for each in self._stage.mirror.list(KIND)}
        if "InPlaceOrRecreate" not in modes:
            return
        if vpa.IN_PLACE_TELLTALE not in self._stage.programs[component].flags:
            raise MissingFeatureError(f"this {component.title} predates mode InPlaceOrRecreate")
        if all(each["name"] != "pods/resize" for each in self._stage.api.request("GET", "/api/v1")["resources"]):
            raise MissingFeatureError(f"Kubernetes {self._stage.plane.version} cannot resize pods in place")

    def _create_controller(self, kind: str, name: str, replicas: int, template: Object, namespace: str) -> Object:
        def create(manifest: Object, **metadata: object) -> Object:
            return self._stage.create(
                manifest | {"metadata": manifest["metadata"] | {"namespace": namespace} | metadata}
            )

        if kind == "Herd":
            spec = {"replicas": replicas, "selector": f"{manifests.WORKLOAD_LABEL} in ({name})"}
            top = create(
                {"apiVersion": "scalecheck.invalid/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
            )
        else:
            top = create(manifests.workload(kind, name, replicas, template))
        if child := {"CronJob": "Job", "Herd": "ReplicaSet"}.get(kind):
            owner = {"apiVersion": top["apiVersion"], "kind": kind, "name": name, "uid": top["metadata"]["uid"]}
            create(
                manifests.workload(child, f"{name}-1", replicas, template),
                ownerReferences=[owner | {"controller": True}],
            )
        return top

    def _narrate(self, before: Object | None, after: Object | None) -> None:
        if after and after["kind"] == KIND and namespace_of(after) in self._namespaces:
            old = recommendations(before or {})
            for container, new in recommendations(after).items():
                if new != old.get(container):
                    told = "; ".join(f"{field} {value}" for field, value in new.items() if field != "containerName")
                    self._stage.timeline.add("vpa", f"{name_of(after)}/{container}: {told}".replace("'", ""))
                    self._chart(f"{after['spec'].get('targetRef', {}).get('name')}/{container}", new)

    def _chart(self, container: str, recommendation: Object) -> None:
        # A quantity that makes no sense is for the case to judge.
        with contextlib.suppress(ValueError):
            estimates = [read_resources(recommendation.get(key, {})) for key in ("lowerBound", "target", "upperBound")]
            for resource, lower, target, upper in zip(Resources._fields, *estimates, strict=True):
                if target is not None:
                    self._stage.timeline.add_estimate(container, resource, lower or target, target, upper or target)


def _container_resources(asked: Resources, requests: Resources, limits: Resources) -> Object:
    scaled = (
        limit * own // request if limit and own and request else limit
        for own, request, limit in zip(asked, requests, limits, strict=True)
    )
    return {"requests": asked.quantities(), "limits": Resources(*scaled).quantities()}
