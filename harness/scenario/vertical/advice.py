"""A case's handle on a VerticalPodAutoscaler object and its checkpoints."""

from collections.abc import Sequence

from ...environment.case import CaseEnvironment
from ...kube.objects import Object, name_of, namespace_of
from ...model.errors import SubjectError
from ...model.units import seconds
from .resources import MAIN, Resources, read_resources

__tracebackhide__ = True

API_VERSION = "autoscaling.k8s.io/v1"
KIND = "VerticalPodAutoscaler"
CHECKPOINT_KIND = "VerticalPodAutoscalerCheckpoint"


def vpa_manifest(name: str, target: Object, **spec: object) -> Object:
    reference = {"apiVersion": target["apiVersion"], "kind": target["kind"], "name": name_of(target)}
    return {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": {"name": name, "namespace": namespace_of(target)},
        "spec": {"targetRef": reference, **spec},
    }


def resource_policy(policies: Object | Sequence[Object]) -> Object:
    """A container policy that names no container is for all of them."""
    listed = [policies] if isinstance(policies, dict) else policies
    return {"containerPolicies": [{"containerName": "*"} | policy for policy in listed]}


def recommendations(vpa: Object) -> dict[str, Object]:
    listed = vpa.get("status", {}).get("recommendation", {}).get("containerRecommendations", ())
    return {each.get("containerName", ""): each for each in listed}


class Advice:
    """A VerticalPodAutoscaler object, and the recommendations in it."""

    def __init__(self, environment: CaseEnvironment, created: Object) -> None:
        self.name = name_of(created)
        self._created = created
        self._environment = environment

    def __repr__(self) -> str:
        return f"<VPA {self.name}>"

    @property
    def object(self) -> Object:
        found = self._environment.plane.mirror.get(KIND, self.name, namespace_of(self._created))
        if found is None:
            raise SubjectError(f"VPA {self.name} has gone")
        return found

    @property
    def containers(self) -> list[str]:
        """The containers that have a recommendation."""
        return sorted(recommendations(self.object))

    @property
    def conditions(self) -> set[str]:
        """The types of the conditions that hold."""
        return {
            each["type"] for each in self.object.get("status", {}).get("conditions", ()) if each["status"] == "True"
        }

    def target(self, container: str = MAIN) -> Resources:
        return self._estimate(container, "target")

    def lower(self, container: str = MAIN) -> Resources:
        return self._estimate(container, "lowerBound")

    def upper(self, container: str = MAIN) -> Resources:
        return self._estimate(container, "upperBound")

    def uncapped(self, container: str = MAIN) -> Resources:
        return self._estimate(container, "uncappedTarget")

    def estimates(self, container: str = MAIN) -> tuple[Resources, Resources, Resources]:
        """Lower bound, target and upper bound."""
        return self.lower(container), self.target(container), self.upper(container)

    def recommend(
        self,
        target: Resources,
        *,
        lower: Resources | None = None,
        upper: Resources | None = None,
        container: str = MAIN,
    ) -> "Advice":
        """Writes a container's recommendation in the recommender's stead. A bound that is left out is the target."""
        estimates = {"target": target, "lowerBound": lower or target, "upperBound": upper or target}
        entry = {"containerName": container} | {field: each.quantities() for field, each in estimates.items()}
        listed = list((recommendations(self.object) | {container: entry}).values())
        self._change({"status": {"recommendation": {"containerRecommendations": listed}}}, "status")
        return self

    def set_policy(self, policies: Object | Sequence[Object]) -> None:
        self._change({"spec": {"resourcePolicy": resource_policy(policies)}})

    def set_mode(self, mode: str) -> None:
        self._change({"spec": {"updatePolicy": {"updateMode": mode}}})

    def annotate(self, annotations: dict[str, str | None]) -> None:
        """Sets annotations. A value of None removes one."""
        self._change({"metadata": {"annotations": annotations}})

    def age(self, duration: str) -> None:
        self._environment.plane.etcd_writer.age(self._created, seconds(duration))
        self._environment.rest.wait()

    def delete(self) -> None:
        self._environment.timeline.add("case", f"deletes VPA {self.name}")
        self._environment.plane.api.delete(self._created)
        self._environment.rest.wait()

    def checkpoint(self, container: str = MAIN) -> Object | None:
        """The status of the container's checkpoint, if it has one."""
        found = self._environment.plane.mirror.get(
            CHECKPOINT_KIND, f"{self.name}-{container}", namespace_of(self._created)
        )
        return found and found.get("status")

    def plant_checkpoint(self, status: Object, container: str = MAIN) -> None:
        self._environment.create(
            {
                "apiVersion": API_VERSION,
                "kind": CHECKPOINT_KIND,
                "metadata": {"name": f"{self.name}-{container}", "namespace": namespace_of(self._created)},
                "spec": {"vpaObjectName": self.name, "containerName": container},
                "status": status,
            }
        )
        self._environment.rest.wait()

    def _change(self, change: Object, subresource: str = "") -> None:
        self._environment.plane.api.patch(self._created, change, subresource)
        self._environment.rest.wait()

    def _estimate(self, container: str, field: str) -> Resources:
        found = recommendations(self.object).get(container)
        if found is None:
            raise SubjectError(f"VPA {self.name} has no recommendation for container {container}")
        return read_resources(found.get(field, {}))
