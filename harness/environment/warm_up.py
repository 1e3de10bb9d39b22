"""Keeps a Cluster Autoscaler from acting on empty caches.

Older releases count on their ten-second interval to fill their caches before the first loop. Ours is far shorter.
"""

import contextlib
from collections.abc import Iterator

from ..kube.objects import has_taint, name_of
from ..model.component import AUTOSCALER
from ..pacing.gate import HeldAt
from .case import CaseEnvironment
from .loops import LoopDriver

__tracebackhide__ = True

SOFT_TAINT = "DeletionCandidateOfClusterAutoscaler"
_FAR_AHEAD = 365 * 24 * 3600  # Seconds; more than a case has aged any pod by.


def warm_up(environment: CaseEnvironment, driver: LoopDriver) -> None:
    """Call it while the subject is first held."""
    requests, gate = environment.subjects.requests_of(driver.subject), driver.gate

    def await_caches() -> None:
        # A subject that lists without watching has no caches to fill, and only loses this time.
        environment.waits.poll(lambda: requests.is_watching(AUTOSCALER.account, "nodes", "pods"), share=1 / 4)

    def has_read_pods() -> bool:
        return any(each.resource == "pods" and each.verb in ("list", "watch") for each in requests.requests())

    if gate.held_at is not HeldAt.WRITE or has_read_pods():
        await_caches()
        return
    # It is held before it has asked for anything, and the next chance to hold it is after a loop.
    with _nothing_to_act_on(environment):
        gate.allow(1)
        environment.waits.until(lambda: gate.finished, f"{driver.subject.title} to finish its first loop")
        await_caches()


@contextlib.contextmanager
def _nothing_to_act_on(environment: CaseEnvironment) -> Iterator[None]:
    """Meanwhile no pending pod is old enough for a scale-up. One loop cannot remove a node, only mark it."""
    mirror, etcd_writer = environment.plane.mirror, environment.plane.etcd_writer
    pending = [pod for pod in mirror.list("Pod") if "nodeName" not in pod["spec"]]
    unmarked = {name_of(node) for node in mirror.list("Node") if not has_taint(node, SOFT_TAINT)}
    for pod in pending:
        etcd_writer.age(pod, -_FAR_AHEAD)
    environment.rest.wait()
    yield
    for pod in pending:
        etcd_writer.age(pod, _FAR_AHEAD)
    mirror.sync()
    for node in mirror.list("Node"):
        if name_of(node) in unmarked and has_taint(node, SOFT_TAINT):
            environment.kubelets.remove_taints(name_of(node), [f"{SOFT_TAINT}:PreferNoSchedule"])
    environment.rest.wait()
