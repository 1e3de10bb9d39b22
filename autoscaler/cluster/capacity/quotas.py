"""Reports on CapacityQuotas, and turns the valid ones into limits."""

from collections.abc import Sequence

from ...runtime import quantity
from ..decide.limits import NodeQuota
from ..decide.quotas import read_quota
from ..model.capacity import GROUP, Quota, condition
from ..model.nodes import Node
from .objects import Objects

_SOUND = [condition("Valid", True, "ValidationSucceeded"), condition("Reconciled", True, "ReconciliationSucceeded")]


class Quotas:
    """A quota holds from the loop that first sees it, whether or not its status can be written."""

    def __init__(self, api: Objects) -> None:
        self._api = api
        self._quotas = api.watch(f"/apis/{GROUP}/v1alpha1/capacityquotas", Quota)

    def reconcile(self, nodes: Sequence[Node]) -> list[NodeQuota]:
        return [limit for quota in self._quotas.items() for limit in self._reconcile(quota, nodes)]

    def _reconcile(self, quota: Quota, nodes: Sequence[Node]) -> list[NodeQuota]:
        try:
            limits = read_quota(quota)
        except ValueError as error:
            unreconciled = condition("Reconciled", False, "ReconciliationFailed", "The quota is not valid")
            self._api.report(
                self._quotas, quota, [condition("Valid", False, "ValidationFailed", str(error)), unreconciled]
            )
            return []
        used = {limit.resource: _text(limit.resource, sum(map(limit.weight, nodes))) for limit in limits}
        before = quota.status.used.resources
        change = {"used": {"resources": dict.fromkeys(before) | used}} if used != before else None
        self._api.report(self._quotas, quota, _SOUND, change)
        return limits


def _text(resource: str, amount: int) -> str:
    return quantity.format_milli(amount if resource == "cpu" else amount * 1000)
