"""What a VPA case calls. These are public names, like those of the package above."""

from ...metrics.series import Naming
from ...metrics.usage import Usage, daily_cycle, spike, steady, step, trace
from .admission import Admission
from .advice import Advice
from .controllers import Recommender, Updater
from .prometheus import Prometheus
from .resources import GI, MI, Pod, Resources, resources
from .target import Target
from .vpa import Vpa

__all__ = [
    "GI",
    "MI",
    "Admission",
    "Advice",
    "Naming",
    "Pod",
    "Prometheus",
    "Recommender",
    "Resources",
    "Target",
    "Updater",
    "Usage",
    "Vpa",
    "daily_cycle",
    "resources",
    "spike",
    "steady",
    "step",
    "trace",
]
