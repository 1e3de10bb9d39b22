"""A replay keeps the report's timers, and says when each thing happened."""

import pytest

from scalecheck.repro import saving

BIG_POD = "containers: [{name: web, resources: {requests: {cpu: 3}}}]\n"


@pytest.fixture
def story(paste, replay, tmp_path):
    def tell(groups, *inputs):
        scenario = paste(f"version: 1\nnodeGroups: [{groups}]\n", *inputs, node_groups=()).scenario
        (tmp_path / "saved.yaml").write_text(saving.scenario_text(scenario))
        steps = replay(tmp_path / "saved.yaml").steps
        return [(int(step.after_seconds // 60), step.group, step.change, step.refused) for step in steps]

    return tell


@pytest.mark.parametrize(("flag", "minutes"), [("--expander=random", 10), ("--scale-down-unneeded-time=3h", 180)])
def test_a_node_goes_after_the_reports_unneeded_time(story, flag, minutes):
    told = story("{name: a, size: 2, max: 2, cpu: 4}", BIG_POD, f"./cluster-autoscaler {flag}")

    assert told == [(minutes, "a", -1, False)]


def test_a_refusing_group_is_tried_again_after_its_backoff(story):
    told = story("{name: a, max: 2, cpu: 4, faults: {refuseIncrease: true}}", BIG_POD)

    assert told[:2] == [(0, "a", 1, True), (5, "a", 1, True)]


def test_another_group_is_tried_after_the_provisioning_time(story):
    groups = "{name: a, max: 1, cpu: 4, faults: {stock: 0, shortage: silent}}, {name: b, max: 1, cpu: 16}"
    told = story(groups, BIG_POD, "./cluster-autoscaler --expander=least-waste")

    assert [(minutes, group) for minutes, group, change, _ in told if change > 0] == [(0, "a"), (15, "b")]
