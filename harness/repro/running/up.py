"""A scenario's cluster, left running for someone to work with."""

import contextlib
import shlex
from collections.abc import Sequence

import msgspec

from ...cloud.externalgrpc import ExternalGrpcFront
from ...kube.api import ApiError
from ...model.component import AUTOSCALER
from ...scenario.sites import site_of
from ...scenario.stage import Stage
from ...scenario.vertical import Recommender, Vpa
from ...subjects import ca
from .. import flags, memento
from ..scenario import Scenario
from . import live, replay, timers, vertical

REMOVAL_DELAY = "20s"
_MEMENTOS = 3


def up(stage: Stage, scenario: Scenario, vpa: Vpa, own_flags: Sequence[str], *, starts_subjects: bool) -> None:
    """`own_flags` are the user's, so they may be any, and they replace the scenario's."""
    scene = replay.build(stage, scenario)
    own_names = {flags.split(flag)[0] for flag in own_flags}
    quick = timers.with_short_timers(
        flags.of(AUTOSCALER, scenario.flags), stage.programs[AUTOSCALER].flags, REMOVAL_DELAY
    )
    chosen = [*(flag for flag in [*quick, "--scan-interval=1s"] if flags.split(flag)[0] not in own_names), *own_flags]
    advice = []
    if starts_subjects:
        vertical.start(stage, scene, vpa, "--updater-interval=1s")
        scene.cluster.autoscaler(*chosen).loop().release()
    else:
        advice = ["Start the autoscaler with:", f"  {_serve_any_autoscaler(stage, chosen)}"]
    deciding = [flag for flag in chosen if flags.is_valid(flag) and flags.split(flag)[0] not in timers.SHORTENED]
    description = memento.describe(msgspec.structs.replace(scenario, flags=deciding, workloads=[]))
    paced = [subject for subject in stage.looping if isinstance(subject, Recommender)]
    live.hold(stage, paced=paced, advice=advice, chore=lambda: _leave_mementos(stage, description))


def _serve_any_autoscaler(stage: Stage, chosen: Sequence[str]) -> str:
    """Returns the command line for one."""
    site = site_of(stage, AUTOSCALER)
    if stage.cluster_api:
        to_cloud = stage.cluster_api.serve()
    else:
        gate = stage.new_gate()
        front = ExternalGrpcFront(stage.cloud, gate, stage.private_folder(), site.harness)
        stage.cleanups.callback(front.close)
        gate.open()
        gate.admit()  # An opened gate turns the first loop away, which would look like a fault.
        to_cloud = front.flags
    port = site.port()
    wiring = [*to_cloud, *site.api_flags, f"--address={port.address.listen}:{port.number}"]
    return shlex.join(stage.programs[AUTOSCALER].arguments(wiring=wiring, tuning=["--v=4", *ca.TUNING], case=chosen))


def _leave_mementos(stage: Stage, description: str) -> None:
    """On a few nodes or, while there is none, on a few pods."""
    for item in (stage.mirror.list("Node") or stage.mirror.list("Pod"))[:_MEMENTOS]:
        if memento.MEMENTO_ANNOTATION not in item["metadata"].get("annotations", {}):
            with contextlib.suppress(ApiError):  # It has gone, or the description is too long for an annotation.
                stage.api.patch(item, {"metadata": {"annotations": {memento.MEMENTO_ANNOTATION: description}}})
