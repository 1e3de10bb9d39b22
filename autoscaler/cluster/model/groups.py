"""Node groups and their instances, as the cloud reports them."""

from typing import NamedTuple

import msgspec


class GroupOptions(NamedTuple):
    """The settings that a provider may override for one group."""

    utilization_threshold: float
    gpu_utilization_threshold: float
    unneeded_time: float
    unready_time: float
    provision_time: float
    ignore_daemonsets_utilization: bool
    zero_or_max: bool = False


class Failure(NamedTuple):
    """Why a group could not grow."""

    code: str
    message: str
    out_of_resources: bool = False


class Instance(NamedTuple):
    id: str
    """Equal to the `providerID` of its Node."""
    deleting: bool = False
    failure: Failure | None = None
    """Set if it could not be created."""


class Group(msgspec.Struct, kw_only=True, eq=False):
    id: str
    min_size: int
    max_size: int
    target: int
    options: GroupOptions
    instances: list[Instance]
    rolling_out: bool = False
    """Its machines are being replaced, and a removal would add to that disruption."""
    unreadable: str = ""
    """Why its state is not fully known, if so. It is then left as it is."""
