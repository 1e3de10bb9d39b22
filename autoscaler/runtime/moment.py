"""The time as decisions take it. It is apart from `clock`, which they may not import."""

from typing import NamedTuple


class Moment(NamedTuple):
    """One instant on two clocks. A reading of one is never compared with a reading of the other."""

    timer: float
    """For what the process remembers: since when a node has been unneeded, or until when a group is backed off."""
    wall: float
    """Unix time, for the timestamps of objects."""
