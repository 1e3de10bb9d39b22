"""The watches that the capacity features share, and the writing of a status."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, TypeVar

from ...runtime import clock, log
from ...runtime.client import ApiError, Client
from ...runtime.informer import Informer
from ...runtime.objects import Metadata, Object
from ..decide.conditions import merged
from ..kube.watch import WORKLOADS, ClusterWatch
from ..model.capacity import GROUP, Buffer, Condition, PodTemplate, Quota, Request, Scalable

BUFFERS = f"/apis/{GROUP}/v1beta1/capacitybuffers"
TEMPLATES = "/api/v1/podtemplates"
SCALABLES = {**WORKLOADS, "Deployment": "/apis/apps/v1/deployments"}

_ATTEMPTS = 3

W = TypeVar("W", bound=Object)
R = TypeVar("R", Request, Buffer, Quota)


def path_of(collection: str, namespace: str, name: str = "") -> str:
    """`collection` is the path for all namespaces."""
    api, _, resource = collection.rpartition("/")
    return "/".join(filter(None, [api, namespace and f"namespaces/{namespace}", resource, name]))


class Objects:
    """The API, for objects that the rest of the autoscaler does not watch."""

    def __init__(self, client: Client, watch: ClusterWatch) -> None:
        self.client = client.sibling()
        self._watch = watch
        self._informers: dict[str, Informer[Any]] = {}

    def watch(self, path: str, wire: type[W], *, optional: bool = False) -> Informer[W]:
        """An object that cannot be read is logged and left out, so it is neither served nor written."""
        if path not in self._informers:
            self._informers[path] = Informer(self.client.sibling(), path, wire, stand_in=None, optional=optional)
            self._watch.follow(self._informers[path])
        return self._informers[path]

    def scalables(self, *kinds: str) -> dict[str, Informer[Scalable]]:
        return {kind: self.watch(SCALABLES[kind], Scalable) for kind in kinds}

    def template(self, namespace: str, name: str) -> PodTemplate | None:
        """From the watch, which a feature must have asked for when it was made."""
        return self.watch(TEMPLATES, PodTemplate).get(f"{namespace}/{name}")

    def refresh(self, informer: Informer[W], namespace: str, name: str) -> W | None:
        """Asks the API server itself, which a watch may lag behind. Raises ApiError if that gives no answer."""
        try:
            informer.record(self.client.get(path_of(informer.path, namespace, name)))
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None
        return informer.get(Metadata(namespace=namespace, name=name).key)

    def report(
        self,
        informer: Informer[R],
        item: R,
        found: Sequence[Condition],
        fields: Mapping[str, object] | None = None,
        *,
        renew: bool = False,
    ) -> bool:
        """Writes conditions and changed fields of a status, if there is any change. Returns False if that failed."""
        about = item.metadata
        latest = informer.get(about.key)
        try:
            for _ in range(_ATTEMPTS):
                if latest is None or latest.metadata.uid != about.uid:
                    return False
                present = latest.status.conditions or ()
                conditions = merged(present, found, about.generation, clock.wall(), renew=renew)
                if conditions == present and not fields:
                    return True
                if self._patch(informer, latest.metadata, {"conditions": conditions, **(fields or {})}):
                    return True
                latest = self.refresh(informer, about.namespace, about.name)
        except ApiError as error:
            log.warning(f"Failed to write the status of {about.key} in {informer.path}: {error}")
        return False

    def _patch(self, informer: Informer[Any], about: Metadata, status: Mapping[str, object]) -> bool:
        """Returns False after a conflict. The patch replaces all conditions, so it must not hit a newer version."""
        body = {"metadata": {"resourceVersion": about.resource_version}, "status": status}
        try:
            informer.record(self.client.patch(f"{path_of(informer.path, about.namespace, about.name)}/status", body))
        except ApiError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
            return False
        return True
