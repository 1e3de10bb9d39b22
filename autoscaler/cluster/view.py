"""What one loop has observed."""

from typing import NamedTuple

from ..runtime.moment import Moment
from .decide.demand import Workload
from .decide.health import ClusterHealth
from .decide.scale_down import InFlight
from .decide.templates import TemplateOf
from .model.snapshot import Snapshot


class View(NamedTuple):
    """Everything that one loop decides on."""

    now: Moment
    snapshot: Snapshot
    workload: Workload
    cluster: ClusterHealth
    template_of: TemplateOf
    in_flight: InFlight
