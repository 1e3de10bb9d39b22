"""The autoscaler of a live cluster: started by us, or by a person from a command line that we print."""

import shlex
from collections.abc import Sequence

from ..environment.case import CaseEnvironment
from ..model.component import AUTOSCALER
from ..providers.protocol import Request
from ..scenario import Cluster
from ..subjects import ca
from ..subjects.launcher import command_line


def start_autoscaler(environment: CaseEnvironment, flags: Sequence[str]) -> None:
    """After its first loop nothing holds it, as in a real cluster."""
    Cluster(environment).autoscaler(*flags).loop().release()


def serve_any_autoscaler(environment: CaseEnvironment, flags: Sequence[str]) -> str:
    """Returns the command line for one."""
    site = environment.subjects.site(AUTOSCALER)
    connection = environment.provider.connect(Request(flags, site.harness))
    connection.gate.on_admission.append(environment.timeline.begin_loop)
    connection.gate.allow()
    command = command_line(
        environment.subjects.programs[AUTOSCALER],
        site,
        site.port(),
        wiring=connection.flags,
        tuning=ca.tuning(default_timers=False, default_interval=False, is_throttled=False),
        case=flags,
    )
    return shlex.join([*(f"{name}={value}" for name, value in connection.variables.items()), *command])
