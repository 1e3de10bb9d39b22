"""A case's handles on provisioning requests, capacity buffers and capacity quotas."""

import contextlib
from collections.abc import Callable, Iterator
from decimal import Decimal
from http import HTTPStatus
from typing import Any

from ..cloud.model import RefusalError
from ..environment.case import CaseEnvironment
from ..kube.objects import Object, condition, name_of, namespace_of
from ..model.errors import SubjectError
from ..model.units import amount, timestamp
from ..providers.webhook import Webhook

__tracebackhide__ = True

GROUP = "autoscaling.x-k8s.io"


class _Reported:
    """An object on whose status an autoscaler reports."""

    def __init__(self, environment: CaseEnvironment, created: Object) -> None:
        self.name = name_of(created)
        self._environment, self._created = environment, created
        self._status_resource = f"{created['kind'].lower()}s/status"

    def __repr__(self) -> str:
        return f"<{self._created['kind']} {self.name}: {self.status if self.exists else 'gone'}>"

    @property
    def exists(self) -> bool:
        return self._find() is not None

    @property
    def object(self) -> Object:
        if (found := self._find()) is None:
            raise SubjectError(f"{self._created['kind']} {self.name} has gone")
        return found

    @property
    def status(self) -> Object:
        return dict(self.object.get("status", {}))

    @property
    def conditions(self) -> dict[str, bool]:
        """Whether each of its conditions holds, by type."""
        return {each["type"]: each["status"] == "True" for each in self.status.get("conditions") or ()}

    def reason(self, kind: str) -> str | None:
        return condition(self.object, kind).get("reason")

    def message(self, kind: str) -> str:
        return str(condition(self.object, kind).get("message", ""))

    @property
    def status_writes(self) -> int:
        """How many writes of its status by a subject the API server has accepted."""
        return sum(
            (each.resource, each.name, each.status) == (self._status_resource, self.name, HTTPStatus.OK)
            for each in self._environment.audit.requests()
        )

    def change(self, **spec: Any) -> None:
        self._patch({"spec": spec})

    def report(self, *holding: str, **fields: Any) -> None:
        """Writes its status as another controller, or an earlier run, would have: these conditions now hold."""
        common = {"status": "True", "reason": "SetByCase", "message": "", "lastTransitionTime": timestamp()}
        self._patch({"status": {"conditions": [{"type": kind} | common for kind in holding], **fields}}, "status")

    def delete(self) -> None:
        self._environment.timeline.add("case", f"deletes {self._created['kind']} {self.name}")
        self._environment.plane.api.delete(self._created)
        self._environment.rest.wait()

    def _find(self) -> Object | None:
        return self._environment.plane.mirror.get(self._created["kind"], self.name, namespace_of(self._created))

    def _patch(self, change: Object, subresource: str = "") -> None:
        self._environment.timeline.add("case", f"changes {self._created['kind']} {self.name}")
        self._environment.plane.api.patch(self._created, change, subresource)
        self._environment.rest.wait()


class Request(_Reported):
    """A ProvisioningRequest."""

    @property
    def is_provisioned(self) -> bool:
        return self.conditions.get("Provisioned", False)

    @property
    def is_answered(self) -> bool:
        """Whether it has been told yes or no."""
        return bool({"Provisioned", "Failed"} & self.conditions.keys())

    def edit_while_answered(self) -> None:
        """Has another client annotate it just as an autoscaler writes `Provisioned`."""

        def edit(written: Object) -> None:
            if condition(written, "Provisioned"):
                change = {"metadata": {"annotations": {"scalecheck.invalid/edited": "true"}}}
                self._environment.plane.api.patch(self._created, change)

        self._before_status_writes(edit)

    @contextlib.contextmanager
    def refusing(self, kind: str) -> Iterator[list[Object]]:
        """Inside the block, the API server refuses each status that has this condition. The list gets those."""
        refused: list[Object] = []
        is_over = False

        def refuse(written: Object) -> None:
            if condition(written, kind) and not is_over:
                refused.append(written["status"])
                raise RefusalError(f"the case refuses the condition {kind}")

        self._before_status_writes(refuse)
        yield refused
        is_over = True

    def _before_status_writes(self, act: Callable[[Object], None]) -> None:
        def review(admission: Object) -> None:
            if admission["name"] == self.name:
                act(admission["object"])

        environment = self._environment
        Webhook(environment.plane, environment.scope, review, group=GROUP, resources=[self._status_resource])


class Buffer(_Reported):
    """A CapacityBuffer."""

    @property
    def replicas(self) -> int | None:
        """For how many pods its status says that room is to be kept."""
        return self.status.get("replicas")


class Quota(_Reported):
    """A CapacityQuota."""

    @property
    def used(self) -> dict[str, Decimal]:
        """What its status says that the matching nodes add up to."""
        return {name: amount(text) for name, text in self.status.get("used", {}).get("resources", {}).items()}
