"""Random changes of load and random cloud faults, for as long as `SOAK_MINUTES` says."""

import os
import random
import statistics
import time

import psutil
import pytest

from scalecheck.environment import invariants
from scalecheck.scenario import HOSTNAME_LABEL, anti_affinity_to

FLAGS = (
    "--scan-interval=50ms",
    "--balance-similar-node-groups",
    "--scale-down-unneeded-time=500ms",
    "--scale-down-unready-time=500ms",
    "--scale-down-delay-after-add=500ms",
    "--scale-down-delay-after-failure=500ms",
    "--max-node-provision-time=3s",
    "--initial-node-group-backoff-duration=500ms",
    "--max-node-group-backoff-duration=2s",
)
FAULTS = (
    {"refuse_increase": True},
    {"stock": 1},
    {"stock": 0, "shortage": "quota"},
    {"stock": 0, "shortage": "silent"},
    {"boot_delay": "300ms"},
    {"boot_delay": "forever"},
    {"boot_unready": True},
    {"refuse_delete": True},
    {"delete_delay": "500ms"},
)
STEPS_BETWEEN_CHECKS = 15


@pytest.mark.soak
def test_churn_breaks_no_invariant_and_memory_stays_flat(cluster, scalecheck_environment):
    dice = random.Random(0)
    spot = [cluster.node_group(zone, zone=zone, max=8) for zone in "ab"]
    groups = [*spot, cluster.node_group("large", size=1, min=1, max=8, cpu=8)]
    unmanaged = cluster.node_group("pets", size=1, managed=False).nodes[0]
    cluster.daemon_set("agent", cpu="100m")
    workloads = [
        cluster.deployment("small", cpu="500m"),
        cluster.deployment("large", cpu=3),
        cluster.deployment("apart", cpu=1, spec=anti_affinity_to("apart", HOSTNAME_LABEL)),
    ]
    cluster.disruption_budget(workloads[0], maxUnavailable=1)
    autoscaler = cluster.autoscaler(*FLAGS)
    subject = psutil.Process(next(iter(scalecheck_environment.subjects)).process.pid)

    def disturb():
        match dice.choice(["scale"] * 5 + ["fail", "fail", "recover", "lose", "outage"]):
            case "scale":
                dice.choice(workloads).scale(dice.randrange(11))
            case "fail":
                dice.choice(groups).fail(**dice.choice(FAULTS))
            case "recover":
                dice.choice(groups).recover()
            case "lose":
                group = dice.choice(spot)
                # One that is being removed may go by itself at any moment.
                if steady := [each for each in group.nodes if each.name not in autoscaler.nodes_being_removed]:
                    group.lose(dice.choice(steady))
            case "outage":
                with cluster.provider_outage():
                    autoscaler.loop(3)

    memory, end = [], time.monotonic() + 60 * float(os.environ.get("SOAK_MINUTES", "30"))
    while time.monotonic() < end:
        for _ in range(STEPS_BETWEEN_CHECKS):
            disturb()
            autoscaler.loop(dice.randrange(1, 25))
        for group in groups:
            group.recover()
        autoscaler.wait_until(lambda: not any(each.pending for each in workloads), "every pod to get a node")
        assert invariants.faults(scalecheck_environment) == []
        memory.append(subject.memory_info().rss / 2**20)

    # By the second quarter, the five minutes' memory of events is full.
    quarter = len(memory) // 4
    early, late = statistics.median(memory[quarter : 2 * quarter]), statistics.median(memory[-quarter:])
    added, removed = sum(each.added for each in groups), sum(len(each.removed) for each in groups)
    print(f"{autoscaler.loops} loops, {added} nodes added, {removed} removed; {early:.1f} MiB, then {late:.1f} MiB")
    assert unmanaged.exists
    assert min(added, removed) > len(memory)
    assert "The loop failed" not in autoscaler.log
    assert late < early * 1.05
