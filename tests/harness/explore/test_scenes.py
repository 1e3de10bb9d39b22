"""Generating and shrinking scenes, and naming known defects. None of this needs a cluster."""

import msgspec
import pytest

from scalecheck.explore import known, rules, scenes, shrinking
from scalecheck.explore.draft import Draft
from scalecheck.model.folders import SUITES
from scalecheck.repro import format, saving
from scalecheck.repro.anonymity import Mask


def test_scenes_follow_from_the_seed_and_vary():
    made = [scenes.scene(1, number) for number in range(3 * len(scenes.THEMES))]

    assert made[:5] == [scenes.scene(1, number) for number in range(5)] != [scenes.scene(2, n) for n in range(5)]
    assert len({repr(each) for each in made}) > 0.85 * len(made)


@pytest.mark.parametrize("number", sorted({scenes.THEMES.index(theme) for theme in scenes.THEMES}))
def test_a_scene_survives_saving_and_shrinks_to_one_group(number, tmp_path):
    scene = scenes.scene(3, number)
    (tmp_path / "saved.yaml").write_text(saving.scenario_text(scene, Mask(is_off=True)))

    smallest = shrinking.shrink(scene, lambda _: True, 60)[-1]

    saved = format.load(tmp_path / "saved.yaml")
    assert msgspec.structs.replace(saved, node_groups=scene.node_groups) == scene
    assert (len(smallest.node_groups), smallest.workloads, smallest.flags, smallest.objects) == (1, [], [], [])


def test_shrinking_keeps_what_a_finding_needs():
    draft = Draft()
    draft.group(size=3), draft.group(8, taints=["a=b:NoSchedule"], size=2)
    for trait in ("anti-affinity", "host port", "zonal volume"):
        draft.give(draft.workload(6, 1), trait)

    def shows_it(scene):
        has_ports = any("ports" in w.template["spec"]["containers"][0] and w.replicas > 1 for w in scene.workloads)
        return has_ports and any(group.taints for group in scene.node_groups)

    smallest = shrinking.shrink(draft.scenario(), shows_it, 60)[-1]

    assert [(group.name, group.size) for group in smallest.node_groups] == [("b", 0)]
    assert [(each.name, each.replicas) for each in smallest.workloads] == [("w2", 2)]


@pytest.mark.parametrize("symptom", known.SYMPTOMS, ids=lambda symptom: symptom.case.rpartition("::")[2])
def test_each_symptom_is_that_of_a_known_defect(symptom):
    assert known.shipped().for_case(str(SUITES / symptom.case), "externalgrpc")


@pytest.mark.parametrize(
    ("rule", "releases", "count"),
    [
        (rules.EMPTY, ["1.36.1"], 1),
        (rules.EMPTY, ["1.34.5"], 0),
        (rules.EMPTY, [None], 0),
        (rules.CRASH, ["1.36.1"], 0),
        (known.DIFFERENCE, ["1.35.2", "1.36.1"], 1),
        (known.DIFFERENCE, ["1.36.0", "1.36.1"], 0),
    ],
)
def test_a_defect_is_suspected_only_in_a_release_that_has_it(rule, releases, count):
    draft = Draft()
    draft.group()
    draft.event(1, restart=True)

    suspects = list(known.suspects(rule, draft.scenario(), releases, "externalgrpc"))

    assert [without.events for _, without in suspects] == [[]] * count
