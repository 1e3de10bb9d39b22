"""Files of format version 1, as the first release wrote or shipped them. Users have their like: never edit them."""

import shutil
from pathlib import Path

from scalecheck.model.expectations import Expectations
from scalecheck.model.folders import SUITES
from scalecheck.model.shape import load_shape
from scalecheck.providers.registry import PROVIDERS
from scalecheck.report import page
from scalecheck.report.format import read

RELEASED = Path(__file__).with_name("released")


def test_a_shape_opens():
    assert [(group.name, group.gpus > 0) for group in load_shape(RELEASED / "shape.yaml").node_groups] == [
        ("general", False),
        ("gpu", True),
    ]


def test_a_report_opens_and_draws():
    report = read(RELEASED / "report.json")

    assert (report.verdict, len(report.cases)) == ("success", 5)
    assert page.report_page(report).count("<svg") >= 5


def test_expectations_open_and_their_one_empty_text_no_longer_excuses_everything():
    entries = Expectations(sorted(RELEASED.glob("expectations-*.yaml")), [SUITES], PROVIDERS).entries

    (migrated,) = [entry for entry in entries if "test_9287" in entry.written_id]
    assert len(entries) == 51
    assert [migrated.names(AssertionError(text)) for text in ("assert 1 == 0", "it exited")] == [True, False]


def test_saved_scenarios_keep_the_outcomes_that_their_cases_assert(pytester, scalecheck):
    for name in ("dump", "shop"):
        shutil.copytree(RELEASED / name, pytester.path / name)
        (pytester.path / name / "case.txt").rename(pytester.path / name / f"test_{name}.py")

    scalecheck("run", "dump", "shop").assert_outcomes(passed=2)
