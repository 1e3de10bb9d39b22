"""The Python recommender and updater against upstream's."""

import contextlib
import itertools
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from harness.environment.metrics_api import start_metrics_api
from harness.kube.audit import AuditLog
from harness.kube.mirror import Mirror
from harness.kube.objects import Object, name_of
from harness.metrics.feed import Feed
from harness.metrics.usage import Sample
from harness.model.component import RECOMMENDER, UPDATER
from harness.model.errors import SubjectError
from harness.scenario import Cluster, bulk
from harness.scenario.vertical.advice import vpa_manifest
from harness.scenario.vertical.controllers import Recommender
from harness.scenario.vertical.resources import MAIN
from harness.subjects import vpa

from . import scenes
from .figures import Figure
from .rig import QUIET_LOG, Lap, Rig, TimedEnvironment
from .tally import Tally, compare, loop_figures

_VPAS, _REPLICAS = 1000, 2
_FLAGS = QUIET_LOG, "--kube-api-qps=100000", "--kube-api-burst=100000"
_UPDATER_INTERVAL, _SCRAPE_PAUSE = "1s", 0.3


class _EverFresh(Feed):
    """Every read finds a new minute's sample for every pod, a little under what it requests."""

    def __init__(self, mirror: Mirror, pods: Sequence[Object]) -> None:
        super().__init__(mirror)
        self._pods, self._random = pods, random.Random(0)
        self._seconds = itertools.count(int(time.time()) - 3600, 60)
        self._sample()  # Now, for pods that are new to a feed get no samples in their first reads.

    def read(self, namespace: str | None) -> list[Object] | None:
        self._sample()
        return super().read(namespace)

    def _sample(self) -> None:
        second, pick = next(self._seconds), self._random.randrange
        for pod in self._pods:
            self.add(pod, MAIN, [Sample(second, pick(300, 400), pick(300, 400) << 20)])


def loops(rig: Rig) -> Iterator[Figure]:
    recommenders: defaultdict[str, Tally] = defaultdict(Tally)
    with rig.environment() as environment, contextlib.closing(start_metrics_api(environment)) as server:
        server.feed = feed = _EverFresh(environment.plane.mirror, _build(environment))
        for side in rig.sides(environment, RECOMMENDER):
            recommenders[side] = _recommend(environment, feed, rig.repeats)
        updaters = {side: _update(environment, rig.repeats) for side in rig.sides(environment, UPDATER)}
    yield from loop_figures("Recommender", recommenders)
    yield compare("Recommender: writes in all", "requests", recommenders, lambda tally: tally.counts, None)
    yield from loop_figures("Updater", updaters)


def _build(environment: TimedEnvironment) -> list[Object]:
    nodes = itertools.cycle(
        node.name for node in Cluster(environment).node_group("a", size=50, cpu=32, memory="64Gi").nodes
    )
    crowds = [
        bulk.crowd(environment, f"web-{each}", list(itertools.islice(nodes, _REPLICAS)), cpu="500m", memory="500Mi")
        for each in range(_VPAS)
    ]
    scenes.store(environment, crowds)
    for owner, _ in crowds:
        environment.create(vpa_manifest(name_of(owner), owner, updatePolicy={"updateMode": "Recreate"}))
    return [pod for each in crowds for pod in each.pods]


def _recommend(environment: TimedEnvironment, feed: Feed, repeats: int) -> Tally:
    audit = AuditLog(environment.plane.access.audit_log)
    # The first loop is not timed: it may create the checkpoints, which later ones only rewrite.
    recommender = Recommender(environment, RECOMMENDER, feed, _FLAGS).loop(repeats + 1)
    writes = sum(each.verb in ("create", "patch", "update") for each in audit.requests())
    if writes < _VPAS * (repeats + 1):
        raise SubjectError(f"a recommender that makes only {writes} writes for {_VPAS} VPAs is not timed")
    tally = Tally(environment.stopwatch.laps[1:], [environment.peak_mebibytes()], [writes])
    recommender.kill()
    return tally


def _update(environment: TimedEnvironment, repeats: int) -> Tally:
    """No pod needs an eviction. Nothing can hold an updater's loop, so its own account of the time is taken."""
    environment.await_idle_machine()
    subject = environment.subjects.launch(
        UPDATER, case=[*_FLAGS, vpa.WITHOUT_LEASE, f"--updater-interval={_UPDATER_INTERVAL}"]
    )
    totals: dict[float, float] = {}

    def scrape(name: str) -> float:
        return subject.metric(name, step="total") or 0

    while len(totals) <= repeats:
        time.sleep(_SCRAPE_PAUSE)
        environment.waits.check()
        with contextlib.suppress(SubjectError):  # It may not listen yet.
            count, seconds = scrape(vpa.UPDATER_LOOPS), scrape(vpa.UPDATER_LOOPS.replace("_count", "_sum"))
            if count and count == scrape(vpa.UPDATER_LOOPS):
                totals[count] = seconds
    laps = [Lap((b - a) / (n - m), 0) for (m, a), (n, b) in itertools.pairwise(totals.items())]
    tally = Tally(laps, [environment.peak_mebibytes()])
    subject.kill()
    return tally
