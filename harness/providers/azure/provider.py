"""Connects a case's Cluster Autoscalers to the fake cloud through Azure's API, and gives cases its controls."""

import functools
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, get_args

from ...backends.plane import ControlPlane
from ...cloud.model import Cloud
from ...kube.tls import Authority
from ...model.errors import CaseError, MissingFeatureError
from ...model.machine import Platform
from ...model.names import require_known
from ...process.scope import Scope
from ...subjects.program import flag_values
from ..egress import EgressGuard
from ..protocol import Connection, Request
from ..status_writes import StatusWrites
from . import ids, login, tags
from .api import Action, Call, Traffic
from .scale_set import ScaleSet
from .server import Server
from .subscription import Subscription

__tracebackhide__ = True


class Azure:
    """An autoscaler calls Azure only when its caches expire, so it is held at the status report that ends each loop.

    The settings and switches apply to the autoscalers that are started afterwards.
    """

    platform: ClassVar[Platform] = ids.AzurePlatform()
    manifests: ClassVar[Sequence[Path]] = ()
    own_kinds: ClassVar[Collection[str]] = ()
    has_slow_deletions: ClassVar[bool] = False
    can_move_clock_in_outage: ClassVar[bool] = False  # After a time-out, Azure's SDK sleeps longer than a case waits.

    def __init__(self, cloud: Cloud, plane: ControlPlane, namespace: str, scope: Scope) -> None:
        self.expires_caches = True
        """Whether the harness moves an autoscaler's clock when what it remembers of Azure is no longer true."""
        self.ignores_tags_in_balancing = True
        """Whether balancing is told to overlook the labels that the provider makes of the harness's own tags."""
        self._cloud, self._plane, self._scope = cloud, plane, scope
        self._subscription, self._traffic = Subscription(cloud), Traffic()
        # In the cloud model an instance fails visibly, which this provider passes on only when it is asked to.
        self._settings: dict[str, object] = {"enableFastDeleteOnFailedProvisioning": True}
        self._variables: dict[str, str] = {}

    # For the harness

    def connect(self, request: Request) -> Connection:
        given = dict(flag_values(request.flags))
        if request.mutual_tls:
            raise MissingFeatureError("Azure has no client certificates")
        if re.search(r"\bprice\b", given.get("expander", "")):
            raise MissingFeatureError("Azure's provider has no prices")
        self.require_support(None)
        address, folder = request.harness, self._scope.private_folder()
        server = Server(address, self._authority.issue("azure", address.dial), self._subscription, self._traffic)
        self._scope.callback(server.close)
        self._scope.watch(server.check)
        guard = EgressGuard(address, self._scope, self._cloud.violations.append)
        config = server.api.login.write_config(folder, self._settings)
        environment = server.api.login.write_environment(folder, self._authority.certificate)
        return self._status_writes.connection(
            ["--cloud-provider=azure", f"--cloud-config={config}", *self._flags_beside(given)],
            self._variables | environment | guard.variables,
            server.api.caches.all if self.expires_caches else (),
        )

    def require_support(self, release: str | None) -> None:
        managed = (each for each in self._subscription.scale_sets.values() if each.group.spec.managed)
        if lack := next((lack for each in managed for lack in each.lacks()), None):
            raise MissingFeatureError(f"Azure has no {lack}")

    def before_loop(self) -> None:
        """Every call reads the cloud itself."""

    # For cases

    def scale_set(self, name: str) -> ScaleSet:
        """The scale set of the node group of this name."""
        require_known([name], self._subscription.scale_sets, "a node group")
        return self._subscription.scale_sets[name]

    def configure(self, **settings: bool | None) -> None:
        """Sets keys of the provider's configuration file. None leaves a key out, so that its default applies."""
        require_known(settings, login.SETTINGS, "a setting of Azure's provider that a case may choose")
        self._settings = {key: value for key, value in (self._settings | settings).items() if value is not None}

    def set_variable(self, name: str, value: str) -> None:
        require_known([name], login.VARIABLES, "a variable of Azure's provider that a case may set")
        self._variables[name] = value

    def host_in_another_subscription(self) -> None:
        """The cluster's own subscription is empty, and the scale sets are in the one for hosted pools."""
        self._settings |= {"subscriptionId": ids.EMPTY_SUBSCRIPTION, "hostedSubscriptionID": ids.SUBSCRIPTION}

    def calls(self, action: Action) -> list[Call]:
        _require_action(action)
        return [call for call in self._traffic.calls if call.action == action]

    def throttle(self, action: Action, *, retry_after: int) -> None:
        """Answers such calls with 429 from now on, and asks for a pause of so many seconds."""
        _require_action(action)
        if retry_after < 1:
            raise CaseError("`retry_after` must be at least 1")
        self._traffic.throttled[action] = retry_after

    def stop_throttling(self) -> None:
        self._traffic.throttled.clear()

    def finish_deletions(self) -> None:
        """Deletes the VMs of the operations that scale sets hold. An autoscaler learns it when it next polls."""
        self._subscription.finish_deletions()

    def _flags_beside(self, given: Collection[str]) -> Iterator[str]:
        if "nodes" not in given and "node-group-auto-discovery" not in given:
            yield f"--node-group-auto-discovery=label:{tags.DISCOVERY_KEY}={tags.DISCOVERY_VALUE}"
        # The provider copies each tag into a label of the template, so that like groups would differ by their tags.
        if self.ignores_tags_in_balancing and "balance-similar-node-groups" in given and "balancing-label" not in given:
            names = {name for each in self._subscription.scale_sets.values() for name in each.made_up_tags}
            yield from (f"--balancing-ignore-label={name}" for name in sorted(names))

    @functools.cached_property
    def _authority(self) -> Authority:
        return Authority(self._scope.private_folder(), "azure-ca")

    @functools.cached_property
    def _status_writes(self) -> StatusWrites:
        """Its webhook is put in force for the first autoscaler, so that a case without one pays nothing."""
        return StatusWrites(self._plane, self._scope)


def _require_action(action: str) -> None:
    require_known([action], get_args(Action), "a call to Azure")
