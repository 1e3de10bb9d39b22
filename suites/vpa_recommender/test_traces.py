import csv
import random
from pathlib import Path

import pytest

from scalecheck.scenario.vertical import resources, steady, trace

pytestmark = pytest.mark.vpa

HERE = Path(__file__).parent
SEEDS = range(20)


def random_usage(seed):
    """Up to a week of levels from a few millicores and megabytes to 64 cores and 64 GB, at an uneven pace."""
    draw = random.Random(seed).random  # The one method whose sequence Python promises never to change.

    def between(low, high):
        return low + int(draw() * (high - low))

    cpu, memory, pace = 4 << between(0, 15), 4_000_000 << between(0, 15), between(2, 40) * 60
    stretches = []
    for _ in range(between(5, 120)):
        every = between(pace // 2, pace)
        level = {"cpu": f"{between(0, cpu)}m", "memory": between(memory // 8, memory)}
        stretches.append(steady(**level, during=f"{every * between(1, 4)}s", every=f"{every}s"))
    return sum(stretches[1:], stretches[0])


def test_twenty_random_traces_give_upstreams_figures(vpa):
    """Target and both bounds equal those recorded from upstream's 1.7.1, to the millicore and the byte."""
    with (HERE / "random_traces.csv").open(newline="") as file:
        recorded = {int(seed): [int(figure) for figure in figures] for seed, *figures in list(csv.reader(file))[1:]}
    web = vpa.workload(sidecars={f"seed-{seed}": resources() for seed in SEEDS})
    for seed in SEEDS:
        web.use(random_usage(seed), container=f"seed-{seed}")
    advice = web.autoscale()

    vpa.recommender().settle()

    assert {seed: [n for each in advice.estimates(f"seed-{seed}") for n in each] for seed in SEEDS} == recorded


def test_a_trace_file_is_replayed_with_its_own_times(vpa):
    """A nightly batch job's readings, days apart, give a target for its runs and not for its idle hours."""
    web = vpa.workload()
    web.use(trace(HERE / "nightly_batch.csv"))
    advice = web.autoscale()

    vpa.recommender().settle()

    assert advice.target() == (2406, 4_992_073_454)
