"""Connects a case's Cluster Autoscalers to the fake cloud through AWS's API, and to nothing else."""

import functools
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from ...backends.plane import ControlPlane
from ...cloud.group import Group
from ...cloud.model import Cloud
from ...model.errors import MissingFeatureError
from ...model.machine import Machine, Platform
from ...model.units import seconds
from ...process.scope import Scope
from ...subjects.program import flag_values
from ..egress import EgressGuard
from ..protocol import Connection, Request
from ..status_writes import StatusWrites
from . import nodes
from .account import Account
from .server import ACCESS_KEY_ID, OVERRIDE_PATH, Server

__tracebackhide__ = True

_STATIC_LIST = "aws-use-static-instance-list"
_LACKING_OPTIONS = {"zero_or_max_node_scaling", "max_node_provision_time"}

# Keys in the environment come first in every SDK's chain, so no file, role or metadata service is asked for any.
MADE_UP_LOGIN = {
    "AWS_ACCESS_KEY_ID": ACCESS_KEY_ID,
    "AWS_SECRET_ACCESS_KEY": "made-up",
    "AWS_SESSION_TOKEN": "",
    "AWS_REGION": nodes.REGION,
    "AWS_DEFAULT_REGION": nodes.REGION,
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Aws:
    """An autoscaler reads its groups only once a minute, so a webhook holds it at the status report of each loop."""

    platform: ClassVar[Platform] = nodes.AwsPlatform()
    manifests: ClassVar[Sequence[Path]] = ()
    own_kinds: ClassVar[Collection[str]] = ()
    has_slow_deletions: ClassVar[bool] = False
    can_move_clock_in_outage: ClassVar[bool] = True

    def __init__(self, cloud: Cloud, plane: ControlPlane, namespace: str, scope: Scope) -> None:
        self.account = Account(cloud)
        """The controls for cases."""
        self._cloud, self._plane, self._scope = cloud, plane, scope

    def connect(self, request: Request) -> Connection:
        given = dict(flag_values(request.flags))
        if request.mutual_tls:
            raise MissingFeatureError("AWS has no client certificates")
        if "price" in given.get("expander", "").split(","):
            raise MissingFeatureError("the AWS provider has no prices")
        if _is_on(given, "force-delete-unregistered-nodes"):
            raise MissingFeatureError("AWS lets no group fall below its minimum")
        if _is_on(given, "balance-similar-node-groups") and self._reserves_unevenly():
            raise MissingFeatureError(
                "AWS has no tag for what an empty group's nodes reserve, which balancing compares"
            )
        self.require_support(None)

        server = Server(self.account, request.harness, self._plane.changes)
        self._scope.callback(server.close)
        self._scope.watch(server.check)
        flags = ["--cloud-provider=aws", f"--cloud-config={self._write_overrides(server.url + OVERRIDE_PATH)}"]
        if not given.keys() & {"nodes", "node-group-auto-discovery"}:
            flags.append(f"--node-group-auto-discovery=asg:tag={nodes.DISCOVERY_TAG}")
        if _STATIC_LIST not in given:
            # Old releases would fetch a price list from a host that no setting overrides.
            flags.append(f"--{_STATIC_LIST}=true")
        variables = {
            **MADE_UP_LOGIN,
            # From 1.35 one call ignores the overrides, and goes here.
            "AWS_ENDPOINT_URL": server.url,
            **({} if self.account.allows_retries else {"AWS_MAX_ATTEMPTS": "1"}),
            **EgressGuard(request.harness, self._scope, self._cloud.violations.append).variables,
        }
        return self._status_writes.connection(flags, variables, [server.cache])

    def require_support(self, release: str | None) -> None:
        for group in self._cloud.managed_groups:
            if lack := next(self._lacks(group), None):
                raise MissingFeatureError(f"AWS has no {lack}")

    def before_loop(self) -> None:
        """Every call reads the cloud itself. The autoscaler's own cache is dealt with by moving its clock."""

    def _lacks(self, group: Group) -> Iterator[str]:
        if seconds(group.faults.delete_delay):
            yield "deletion that stays in flight: it is over for the autoscaler once the termination has been accepted"
        if group.faults.options_unimplemented:
            yield "call for a group's options that could fail"
        for option in sorted(nodes.options_of(group.spec).keys() & _LACKING_OPTIONS):
            yield f"tag for the group option {option}"
        keys = [taint["key"] for taint in Machine.template(group.spec).node()["spec"]["taints"]]
        if len(set(keys)) < len(keys) and not group.spec.size:
            yield "tags for two taints with one key"

    def _reserves_unevenly(self) -> bool:
        """Tags give one amount as both capacity and allocatable, and balancing has another tolerance for each."""
        specs = [group.spec for group in self._cloud.managed_groups]
        empty = [spec for spec in specs if spec.reserved and not spec.size]
        return any(one.cpu == other.cpu and one.reserved != other.reserved for one in empty for other in specs)

    def _write_overrides(self, url: str) -> Path:
        """A service or a region that is missing here would be called at its real host."""
        path = self._scope.private_folder() / "cloud-config.ini"
        path.write_text(
            "".join(
                f'[ServiceOverride "{service}"]\nService = {service}\nRegion = {nodes.REGION}\n'
                f"URL = {url}\nSigningRegion = {nodes.REGION}\n"
                for service in ("autoscaling", "ec2", "eks")
            )
        )
        return path

    @functools.cached_property
    def _status_writes(self) -> StatusWrites:
        """The webhook is put in force for the first autoscaler, so that a case without one pays nothing."""
        return StatusWrites(self._plane, self._scope)


def _is_on(flags: Mapping[str, str], name: str) -> bool:
    return flags.get(name, "false").lower() not in ("false", "f", "0")
