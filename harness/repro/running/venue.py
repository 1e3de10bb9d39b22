"""A control plane and a stage of their own, for the commands that run without pytest."""

import contextlib
import functools
from collections.abc import Iterator

import msgspec

from ... import backends
from ...metrics.server import MetricsServer
from ...model.component import AUTOSCALER, COMPONENTS
from ...model.settings import Settings
from ...process.supervisor import scratch_folder
from ...scenario import Cluster
from ...scenario.stage import Stage
from ...scenario.vertical import Vpa
from ...scenario.vertical.advice import KIND
from ...scenario.vertical.metrics_api import start_metrics_api
from ...subjects.program import Programs
from .. import flags
from ..notes import Notes
from ..scenario import Scenario


def find_subjects(settings: Settings) -> Programs:
    """Finds usage errors before a cluster is started for nothing."""
    settings.check()
    programs = Programs(settings)
    for component in COMPONENTS:
        if component.name in settings.commands:
            _ = programs[component]
    return programs


def fit(scenario: Scenario, programs: Programs, notes: Notes) -> Scenario:
    """Less the flags that the subjects at hand would not start with."""
    usable = []
    for flag in scenario.flags:
        component = flags.component_of(flag)
        if component != AUTOSCALER and not scenario.of_kind(KIND):
            notes.ignore("Flags of the VPA, because no VPA was given", flag)
        elif flags.split(flag)[0] not in programs[component].flags:
            notes.ignore(f"Flags that this {component.title} does not have", flag)
        else:
            usable.append(flag)
    return msgspec.structs.replace(scenario, flags=usable)


@contextlib.contextmanager
def open_stage(settings: Settings, programs: Programs) -> Iterator[tuple[Stage, Vpa]]:
    backends.prepare(settings)
    with (
        scratch_folder() as logs,
        backends.start(settings) as plane,
        contextlib.closing(Stage(plane, programs, settings, logs)) as stage,
    ):

        @functools.cache
        def metrics_server() -> MetricsServer:
            return stage.cleanups.enter_context(contextlib.closing(start_metrics_api(stage)))

        yield stage, Vpa(stage, Cluster(stage), metrics_server)
