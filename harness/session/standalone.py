"""Starts a control plane and one environment on it, for the commands that run without pytest."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from .. import backends
from ..backends.plane import ControlPlane
from ..environment.case import CaseEnvironment
from ..environment.metrics_api import start_metrics_api
from ..metrics.live import LiveUsage
from ..metrics.server import MetricsServer
from ..model.component import AUTOSCALER, COMPONENTS
from ..model.errors import InputError
from ..model.settings import Settings
from ..process.supervisor import scratch_folder
from ..providers.registry import WITHOUT_PYTHON_AUTOSCALER, provider_named
from ..scenario import Cluster
from ..scenario.vertical import Vpa
from ..subjects.program import Programs


def find_subjects(settings: Settings, *, is_verifying: bool = False) -> Programs:
    """Finds usage errors before a cluster is started for nothing. `verify` names its builds later."""
    settings.check()
    programs = Programs(settings)
    if settings.provider in WITHOUT_PYTHON_AUTOSCALER and not (programs.is_named(AUTOSCALER) or is_verifying):
        raise InputError(
            f"the Python Cluster Autoscaler has no provider {settings.provider}. "
            "Name a build that has it with --autoscaler or --autoscaler-image"
        )
    for component in COMPONENTS:
        if programs.is_named(component):
            _ = programs[component]
    return programs


def start_control_plane(settings: Settings) -> contextlib.AbstractContextManager[ControlPlane]:
    return backends.start(settings, provider_named(settings.provider).manifests)


@contextlib.contextmanager
def control_plane_soon(settings: Settings, *, at_once: bool) -> Iterator[Callable[[], ControlPlane]]:
    """It starts when it is first asked for or, `at_once`, while the caller is busy with something else."""
    with contextlib.ExitStack() as running, ThreadPoolExecutor(1) as background:

        def start() -> ControlPlane:
            backends.prepare(settings)
            return running.enter_context(start_control_plane(settings))

        if at_once:
            settings.check()
        yield background.submit(start).result if at_once else functools.cache(start)


@contextlib.contextmanager
def open_environment(settings: Settings, programs: Programs) -> Iterator[tuple[CaseEnvironment, Vpa]]:
    with control_plane_soon(settings, at_once=False) as plane, environment_on(plane(), settings, programs) as opened:
        yield opened


@contextlib.contextmanager
def environment_on(
    plane: ControlPlane, settings: Settings, programs: Programs
) -> Iterator[tuple[CaseEnvironment, Vpa]]:
    with scratch_folder() as logs, contextlib.closing(CaseEnvironment(plane, programs, settings, logs)) as environment:

        @functools.cache
        def metrics_server() -> MetricsServer:
            return environment.scope.enter_context(contextlib.closing(start_metrics_api(environment)))

        if settings.is_live:
            metrics_server().live = LiveUsage(plane.mirror)
            environment.kubelets.csi.serves_every_class = True
        yield environment, Vpa(environment, Cluster(environment), metrics_server)
