"""The `vpa` that a case builds its scene with, beside `cluster`."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Unpack

from ...environment.case import CaseEnvironment
from ...environment.clock import HARNESS_LEASE_HOLDER
from ...kube.api import ApiError
from ...kube.objects import Object, name_of, namespace_of
from ...metrics.external import Adapter
from ...metrics.feed import Feed
from ...metrics.server import MetricsServer
from ...model.component import ADMISSION, RECOMMENDER, UPDATER, Component
from ...model.errors import CaseError, HarnessError, MissingFeatureError
from ...model.names import require_known
from ...model.units import Quantity, seconds, timestamp
from ...subjects import vpa
from ...subjects.program import flag_values, gates_set_by
from .. import manifests
from ..cluster import Cluster
from ..manifests import PodOptions
from .admission import Admission
from .advice import KIND, recommendations
from .controllers import Recommender, Updater
from .external import open_external_api
from .prometheus import Prometheus
from .resources import MAIN, Resources, read_resources
from .target import Target

__tracebackhide__ = True

_REFERENCE = dataclasses.replace(RECOMMENDER, name="reference-recommender", title="reference recommender")
_NOTHING = Resources()
_RESIZING_GATES = "CPUStartupBoost", "InPlace"


class Vpa:
    """Builds workloads and VPA objects in the case's cluster, and starts the VPA's programs."""

    def __init__(
        self, environment: CaseEnvironment, cluster: Cluster, metrics_server: Callable[[], MetricsServer]
    ) -> None:
        self._environment, self._cluster, self._metrics_server = environment, cluster, metrics_server
        self._feed = Feed(environment.plane.mirror)
        self._namespaces = [environment.namespace]
        self._has_admission = False
        self._recommender: Recommender | None = None
        self._source_flags: list[str] = []
        environment.scope.enter_context(environment.plane.mirror.listening(self._record))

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
        require_known([kind], (*manifests.KINDS, "Herd"), "a kind of workload")
        if not self._cluster.groups:
            self._cluster.node_group("roomy", size=1, cpu=1000, memory="4Ti")
        template = manifests.pod_template(name, **options)
        main = template["spec"]["containers"][0]
        template["spec"]["containers"] = [
            main | {"name": each, "resources": _container_resources(asked, requests, limits)}
            for each, asked in {MAIN: requests, **(sidecars or {})}.items()
        ]
        self._environment.timeline.add("case", f"creates {kind} {name}")
        created = self._create_controller(kind, name, replicas, template, options.get("namespace", self._namespaces[0]))
        self._environment.rest.wait()
        return Target(self._environment, self._feed, created)

    def adopt(self, controller: Object, selector: dict[str, str]) -> Target:
        """A workload that was made in another way, in any namespace."""
        if namespace_of(controller) not in self._namespaces:
            self._namespaces.append(namespace_of(controller))
        target = Target(self._environment, self._feed, controller)
        target.selector = selector
        return target

    def other_namespace(self) -> str:
        self._namespaces.append(self._environment.plane.new_namespace())
        self._environment.rest.wait()
        return self._namespaces[-1]

    def limit_range(self, scope: str, **bounds: Mapping[str, Quantity]) -> None:
        """Creates a LimitRange for a `Container` or a `Pod`. It takes `min`, `max` and `default`."""
        require_known([scope], ("Container", "Pod"), "the scope of a LimitRange")
        require_known(bounds, ("min", "max", "default", "defaultRequest", "maxLimitRequestRatio"), "a bound")
        spec = {"limits": [{"type": scope, **bounds}]}
        self._cluster.create(
            {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"generateName": "l"}, "spec": spec}
        )

    def forbid_pod_edits(self) -> None:
        """Has a policy refuse changes to the case's pods. Their subresources, such as `resize`, stay open."""
        head: Object = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": self._namespaces[0]}}
        self._cluster.require(head["apiVersion"], "ValidatingAdmissionPolicy")
        pods = self._environment.plane.mirror.list("Pod", self._namespaces[0])
        if not pods:
            raise CaseError("forbid_pod_edits() needs a pod to try the policy on")
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["UPDATE"]}
        scope = {"matchLabels": {"kubernetes.io/metadata.name": self._namespaces[0]}}
        matching = {"resourceRules": [rule], "namespaceSelector": scope}
        policy = {"matchConstraints": matching, "validations": [{"expression": "false"}]}
        binding = {"policyName": self._namespaces[0], "validationActions": ["Deny"]}
        self._cluster.create(head | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
        self._cluster.create(head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})

        def is_in_force() -> bool:
            try:
                self._environment.plane.api.patch(pods[0], {})
            except ApiError as error:
                return "ValidatingAdmissionPolicy" in str(error)
            return False

        if not self._environment.waits.poll(is_in_force):
            raise HarnessError("the API server does not enforce the policy that was created")

    def renew_admission_lease(self, *, ago: str = "0s") -> None:
        """Does for the updater what a running admission controller does."""
        self._environment.timeline.add("case", f"renews the admission controller's lease as of {ago} ago")
        metadata = {"name": vpa.LEASE, "namespace": "kube-system"}
        spec = {"holderIdentity": HARNESS_LEASE_HOLDER, "renewTime": timestamp(seconds(ago)).replace("Z", ".000000Z")}
        lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
        if self.admission_lease:
            self._cluster.patch(lease, {"spec": spec})
        else:
            # A new lease counts as renewed.
            self._environment.plane.etcd_writer.age(self._cluster.create(lease), seconds(ago))
            self._environment.rest.wait()

    @property
    def admission_lease(self) -> Object | None:
        return self._environment.plane.mirror.get("Lease", vpa.LEASE, "kube-system")

    @contextlib.contextmanager
    def metrics_outage(self) -> Iterator[None]:
        self._environment.timeline.add("case", "breaks the metrics API")
        self._feed.broken = True
        yield
        self._environment.timeline.add("case", "mends the metrics API")
        self._feed.broken = False

    # Other sources of usage. The case's recommenders get the flags that lead to them.

    def prometheus(self, *, authorization: str | None = None, tls: bool = False) -> Prometheus:
        """Starts a real Prometheus, for history. With `authorization`, a query must have that header."""
        prometheus = Prometheus(self._environment, authorization=authorization, tls=tls)
        self._source_flags += ["--storage=prometheus", f"--prometheus-address={prometheus.url}"]
        return prometheus

    def external_metrics(self, *, cpu: str, memory: str, container_label: str = "name") -> None:
        """Offers the newest reading of each script in the external metrics API, under these names."""
        open_external_api(self._environment, self._metrics_server())
        self._feed.adapter = Adapter(cpu, memory, container_label)
        self._source_flags.append("--use-external-metrics=true")

    # Subjects. If one lacks a flag that is given, the case skips.

    def recommender(self, *flags: str, reference: bool = False, default_interval: bool = False) -> Recommender:
        """Starts a recommender, killing any earlier one. The `reference` is scalecheck's own, whatever is tested."""
        component, flags = _REFERENCE if reference else RECOMMENDER, (*flags, *self._source_flags)
        self._refuse_outside_sources(self._environment.subjects.programs[component].own_flags, dict(flag_values(flags)))
        if self._recommender:
            self._recommender.kill()
        server = self._metrics_server()
        server.feed = self._feed
        self._environment.scope.callback(setattr, server, "feed", None)
        self._recommender = Recommender(
            self._environment, component, self._feed, flags, default_interval=default_interval
        )
        return self._recommender

    def updater(self, *flags: str, heeds_lease: bool = False, default_interval: bool = False) -> Updater:
        """Starts an updater.

        Unless an admission controller was started first, the nodes are cordoned: evicted pods would come back
        unchanged, and be evicted for ever.
        """
        gates, needs = self._for_modes(UPDATER, flags)
        if not self._has_admission:
            for node in self._environment.plane.mirror.list("Node"):
                self._environment.plane.api.patch(node, {"spec": {"unschedulable": True}})
        lease = [] if heeds_lease else [vpa.WITHOUT_LEASE]
        return Updater(self._environment, [*gates, *flags, *lease], needs=needs, default_interval=default_interval)

    def admission(self, *flags: str, registers_itself: bool = False, everywhere: bool = False) -> Admission:
        """Starts an admission controller, and returns once the API server gets its answers.

        It is asked only about the case's namespaces, unless it is to work `everywhere`.
        """
        gates, needs = self._for_modes(ADMISSION, flags)
        self._has_admission = True
        return Admission(
            self._environment,
            [*gates, *flags],
            () if everywhere else self._namespaces,
            needs=needs,
            registers_itself=registers_itself,
        )

    def _refuse_outside_sources(self, own: Mapping[str, str], given: Mapping[str, str]) -> None:
        """Only the user's own command may name a host outside the run."""
        address = {**own, **dict(flag_values(self._source_flags))}.get("prometheus-address")
        chosen = {**own, **given}
        if chosen.get("storage") == "prometheus" and not (address and address == chosen["prometheus-address"]):
            raise CaseError(
                "--storage=prometheus would read from a host outside the run. Leave it out, or in a case call "
                "vpa.prometheus()"
            )
        if chosen.get("use-external-metrics", "").lower() in ("true", "t", "1") and not self._feed.adapter:
            raise CaseError(
                "--use-external-metrics has no API to read. Leave it out, or in a case call vpa.external_metrics()"
            )

    def _for_modes(self, component: Component, flags: Sequence[str]) -> tuple[list[str], list[str]]:
        """The flags that turn on the modes of the case's VPAs, and those that show that a program has these modes."""
        plane, program = self._environment.plane, self._environment.subjects.programs[component]
        modes = {each["spec"].get("updatePolicy", {}).get("updateMode") for each in plane.mirror.list(KIND)}
        resizes = vpa.IN_PLACE_MODE in modes or (
            component == UPDATER and any(map(gates_set_by(flags).get, _RESIZING_GATES))
        )
        if resizes and all(each["name"] != "pods/resize" for each in plane.api.request("GET", "/api/v1")["resources"]):
            raise MissingFeatureError(f"Kubernetes {plane.version} cannot resize pods in place")
        if vpa.IN_PLACE_MODE not in modes:
            return [], []
        is_decided_by_case = vpa.IN_PLACE_MODE in gates_set_by(flags)
        if not (is_decided_by_case or gates_set_by(program.command).get(vpa.IN_PLACE_MODE, True)):
            raise MissingFeatureError(f"the command of this {component.title} turns {vpa.IN_PLACE_MODE} off")
        is_off = not (is_decided_by_case or program.gates.get(vpa.IN_PLACE_MODE, True))
        # The mode came in the same release as --feature-gates, and its gate is no longer listed once it is always on.
        return [f"--feature-gates={vpa.IN_PLACE_MODE}=true"] if is_off else [], ["--feature-gates="]

    def _create_controller(self, kind: str, name: str, replicas: int, template: Object, namespace: str) -> Object:
        def create(manifest: Object, **metadata: object) -> Object:
            return self._environment.create(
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

    def _record(self, before: Object | None, after: Object | None) -> None:
        if after and after["kind"] == KIND and namespace_of(after) in self._namespaces:
            old = recommendations(before or {})
            for container, new in recommendations(after).items():
                if new != old.get(container):
                    told = "; ".join(f"{field} {value}" for field, value in new.items() if field != "containerName")
                    self._environment.timeline.add("vpa", f"{name_of(after)}/{container}: {told}".replace("'", ""))
                    self._chart(f"{after['spec'].get('targetRef', {}).get('name')}/{container}", new)

    def _chart(self, container: str, recommendation: Object) -> None:
        # A quantity that makes no sense is for the case to judge.
        with contextlib.suppress(ValueError):
            estimates = [read_resources(recommendation.get(key, {})) for key in ("lowerBound", "target", "upperBound")]
            for resource, lower, target, upper in zip(Resources._fields, *estimates, strict=True):
                if target is not None:
                    self._environment.timeline.add_estimate(
                        container, resource, lower or target, target, upper or target
                    )


def _container_resources(asked: Resources, requests: Resources, limits: Resources) -> Object:
    scaled = (
        limit * own // request if limit and own and request else limit
        for own, request, limit in zip(asked, requests, limits, strict=True)
    )
    return {"requests": asked.quantities(), "limits": Resources(*scaled).quantities()}
