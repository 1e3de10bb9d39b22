"""What Azure does with a request to change a scale set, and the long-running operation that reports on it."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus

from ...cloud.model import Cloud, RefusalError
from . import ids
from .scale_set import ScaleSet

IN_PROGRESS, SUCCEEDED = "InProgress", "Succeeded"

Operation = Callable[[], str]
"""Returns `IN_PROGRESS`, `SUCCEEDED`, or the code of the error with which it has failed."""


class ArmError(Exception):
    """An error as Azure Resource Manager sends it."""

    def __init__(self, status: HTTPStatus, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers or {}


class Subscription:
    """The cloud's groups as scale sets. All the autoscalers of a case share it, and any thread may call it."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._scale_sets: dict[str, ScaleSet] = {}
        self._held: list[Callable[[], None]] = []
        self._lock = threading.RLock()

    @property
    def is_down(self) -> bool:
        return self._cloud.is_down

    @property
    def scale_sets(self) -> dict[str, ScaleSet]:
        """A group that is not managed is a scale set too, without the tags by which an autoscaler finds one."""
        return {
            name: self._scale_sets.setdefault(name, ScaleSet(group))
            for name, group in self._cloud.groups.copy().items()
        }

    def scale_set(self, name: str) -> ScaleSet:
        if found := self.scale_sets.get(name.lower()):
            return found
        raise ArmError(HTTPStatus.NOT_FOUND, "ResourceNotFound", f"there is no scale set {name!r}")

    def set_capacity(self, scale_set: ScaleSet, capacity: int, if_match: str | None) -> tuple[Operation, int]:
        """Also returns by how much the capacity has risen."""
        group = scale_set.group
        with self._lock:
            if if_match not in (None, "*", scale_set.etag):
                raise ArmError(HTTPStatus.PRECONDITION_FAILED, "PreconditionFailed", "the scale set has changed")
            self._require_managed(scale_set)
            target, earlier = group.state
            surplus = list(earlier)[capacity:]  # Azure deletes the newest VMs.
            if any(earlier[key].has_booted for key in surplus):
                self._violate(
                    f"it lowered the capacity of {scale_set.name} from {target} to {capacity}, "
                    "for which Azure would delete a node that nobody has drained"
                )
            if scale_set.increase_errors:
                error = scale_set.increase_errors.pop(0)
                return lambda: error, 0
            try:
                if capacity > target:
                    self._cloud.increase(scale_set.name, capacity - target)
                elif surplus:
                    self._cloud.delete(scale_set.name, surplus)
            except RefusalError as refusal:
                raise _refused(str(refusal)) from None
            ordered = [key for key in group.state.instances if key not in earlier]
        return lambda: _progress(scale_set, ordered), capacity - target

    def delete(self, scale_set: ScaleSet, instance_ids: Sequence[str]) -> Operation:
        doomed, outcome = [ids.provider_id(scale_set.name, each) for each in instance_ids], IN_PROGRESS

        def finish() -> None:
            nonlocal outcome
            scale_set.deleting -= set(doomed)
            try:
                self._cloud.delete(scale_set.name, doomed)
                outcome = SUCCEEDED
            except RefusalError as refusal:
                outcome = "OperationNotAllowed"
                raise _refused(str(refusal)) from None

        with self._lock:
            self._require_managed(scale_set)
            if scale_set.deletion_errors:
                outcome = scale_set.deletion_errors.pop(0)
            elif scale_set.holds_deletions:
                scale_set.deleting |= set(doomed)
                self._held.append(finish)
            else:
                finish()
        return lambda: outcome

    def finish_deletions(self) -> None:
        with self._lock:
            while self._held:
                with contextlib.suppress(ArmError):  # Its operation reports a refusal.
                    self._held.pop(0)()

    def _require_managed(self, scale_set: ScaleSet) -> None:
        if not scale_set.group.spec.managed:
            self._violate(f"it asked to change {scale_set.name}, which it does not manage")

    def _violate(self, what: str) -> None:
        self._cloud.violations.append(what)
        raise _refused(what)


def _refused(reason: str) -> ArmError:
    """Clients repeat a request that fails with a server's error, and would be counted twice."""
    return ArmError(HTTPStatus.CONFLICT, "OperationNotAllowed", reason)


def _progress(scale_set: ScaleSet, ordered: Sequence[str]) -> str:
    """An increase is over once each of its VMs has booted, failed or gone."""
    instances = [instance for key in ordered if (instance := scale_set.group.instance(key))]
    if any(not (each.has_booted or scale_set.error_of(each)) for each in instances):
        return IN_PROGRESS
    return next(filter(None, map(scale_set.error_of, instances)), SUCCEEDED)
