"""A scenario's cluster, left running for someone to work with."""

import contextlib
from collections.abc import Sequence

import msgspec

from ..environment.case import CaseEnvironment
from ..kube.api import ApiError
from ..model.component import AUTOSCALER, RECOMMENDER
from ..scenario.vertical import Vpa
from ..session import live, up
from . import builds, cluster_annotation, flags, replay, timers, vertical
from .format import Scenario

REMOVAL_DELAY = "20s"
_ANNOTATED_OBJECTS = 3


def hold(
    environment: CaseEnvironment, scenario: Scenario, vpa: Vpa, own_flags: Sequence[str], *, starts_subjects: bool
) -> None:
    """`own_flags` are the user's, so they may be any, and they replace the scenario's."""
    quickened = timers.shortened(scenario)
    loaded, programs = replay.build(environment, quickened), environment.subjects.programs
    if not loaded.cluster.objects("StorageClass"):
        loaded.cluster.storage_class()
    own_names = {flags.split(flag)[0] for flag in own_flags}
    quick = timers.with_short_timers(flags.of(AUTOSCALER, scenario.flags), programs[AUTOSCALER].flags, REMOVAL_DELAY)
    usual = builds.not_set_by(programs[AUTOSCALER], [*quick, "--scan-interval=1s"])
    chosen = [*(flag for flag in usual if flags.split(flag)[0] not in own_names), *own_flags]
    advice = []
    if starts_subjects:
        vertical.start(environment, loaded, vpa, is_live=True)
        up.start_autoscaler(environment, chosen)
    else:
        advice = ["Start the autoscaler with:", f"  {up.serve_any_autoscaler(environment, chosen)}"]
    deciding = [flag for flag in chosen if flags.is_valid(flag) and flags.split(flag)[0] not in timers.SHORTENED]
    description = cluster_annotation.describe(msgspec.structs.replace(scenario, flags=deciding, workloads=[]))
    paced = [driver for driver in environment.drivers if driver.subject.program.component == RECOMMENDER]
    live.hold(environment, paced=paced, advice=advice, chore=lambda: _annotate(environment, description))


def _annotate(environment: CaseEnvironment, description: str) -> None:
    """On a few nodes or, while there is none, on a few pods."""
    for item in (environment.plane.mirror.list("Node") or environment.plane.mirror.list("Pod"))[:_ANNOTATED_OBJECTS]:
        if cluster_annotation.CLUSTER_ANNOTATION not in item["metadata"].get("annotations", {}):
            with contextlib.suppress(ApiError):  # It has gone, or the description is too long for an annotation.
                environment.plane.api.patch(
                    item, {"metadata": {"annotations": {cluster_annotation.CLUSTER_ANNOTATION: description}}}
                )
