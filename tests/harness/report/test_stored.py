"""What can be done with stored reports. `version-1.json` must never be edited: users have files like it."""

import json
import re
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from scalecheck import cli
from scalecheck.model.errors import InputError
from scalecheck.model.outcome import Outcome
from scalecheck.report import compare, junit, markdown, page
from scalecheck.report.folder import Evidence, ReportFolder
from scalecheck.report.format import Case, Shard, encode, read
from scalecheck.report.merge import merge
from scalecheck.timeline.record import Timeline

SAMPLE = Path(__file__).with_name("version-1.json")
REPORT = read(SAMPLE)


def test_a_report_of_version_1_opens_and_draws():
    assert (REPORT.verdict, REPORT.subjects[0].release) == ("failure", "1.27.8")
    assert sorted(REPORT.suites) == ["flags", "gpu", "integer_cpu"]
    drawn = page.report_page(REPORT)
    assert all(label in drawn for label in ("group gpu", "pending pods", "usage, at most 1100m", "target, last 2000m"))


def test_a_report_saved_again_on_windows_is_the_same(tmp_path):
    text = json.dumps(json.loads(SAMPLE.read_bytes()), indent=2)
    (path := tmp_path / "saved.json").write_text(text, encoding="utf-8-sig", newline="\r\n")

    assert read(path) == REPORT


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a readable report"),
        (b"{}", "not a report that"),
        (b'{"a":' + b"[" * 100_000, "not a readable report"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b'{"format": "scalecheck-report", "version": 2, "cases": 7}', "this release reads version 1"),
        (SAMPLE.read_bytes().replace(b'"cases/', b'"cases/../../'), "artefacts"),
    ],
    ids=["empty", "foreign", "deep", "utf-16", "later", "escaping-path"],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, data, message):
    (path := tmp_path / "bad.json").write_bytes(data)

    with pytest.raises(InputError, match=message):
        read(path)


@pytest.mark.parametrize(
    ("before", "after", "heading", "status"),
    [
        ("passed", "failed", "Newly failing", 1),
        ("passed", "known defect", "Newly failing", 1),
        (None, "failed", "Newly failing", 1),
        ("passed", None, "Missing", 1),
        ("passed", "skipped", "Newly skipped", 1),
        ("passed", "error", "Newly ending in a harness error", 3),
        ("failed", "passed", "Newly passing", 0),
        ("known defect", "unexpected pass", "Newly passing", 0),
        ("failed", "failed", "Regressions: 0", 0),
    ],
)
def test_two_nights_compared(tmp_path, monkeypatch, capsys, before, after, heading, status):
    for name, outcome in ("a.json", before), ("b.json", after):
        cases = [Case("s/t.py::steady", Outcome.PASSED), *([Case("s/t.py::it", Outcome(outcome))] if outcome else [])]
        (tmp_path / name).write_bytes(encode(replace(REPORT, cases=cases)))
    monkeypatch.setattr(sys, "argv", ["scalecheck", "report", str(tmp_path / "a.json"), str(tmp_path / "b.json")])

    assert cli.main() == status
    assert capsys.readouterr().out.startswith(heading)


@pytest.mark.parametrize(
    ("command", "named"),
    [("/build/2/ca --v=1", []), ("./ca --v=2", ["autoscaler: 1.27.8 abc --v=1 -> 1.27.8 abc --v=2"])],
)
def test_a_comparison_names_changed_flags_but_not_a_changed_path(command, named):
    subject = replace(REPORT.subjects[0], sha256={"ca": "abc"})
    before, after = (replace(REPORT, subjects=[replace(subject, command=each)]) for each in ("./ca --v=1", command))

    assert compare.circumstances(before, after) == named


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shard": None}, "is no shard"),
        ({"shard": Shard(1, 2, 1, "same")}, "both shard 1"),
        ({"shard": Shard(2, 2, 1, "other")}, "of another run"),
        ({"cases": []}, "has 0 of its 1 cases"),
        ({"stopped": "it was interrupted"}, "is incomplete"),
        ({"environment": {"kubernetes": "v1.20.0"}}, "ran with kubernetes v1.20.0"),
        ({"subjects": [replace(REPORT.subjects[0], sha256={"ca": "0"})]}, "2 different builds of the autoscaler"),
    ],
)
def test_shards_that_are_not_one_run_are_refused(change, message):
    first, second = (replace(REPORT, shard=Shard(i, 2, 1, "same"), cases=[REPORT.cases[i]]) for i in (1, 2))
    assert len(merge({"first": first, "second": second}).cases) == 2

    with pytest.raises(InputError, match=message):
        merge({"first": first, "second": replace(second, **change)})


def test_a_new_report_replaces_the_earlier_one_and_nothing_else(tmp_path):
    earlier = ReportFolder(tmp_path)
    earlier.add(Evidence(Case("s/t.py::it[../x]", Outcome.FAILED), files={"../subject.log": "text"}))
    earlier.finish("scalecheck run")
    (tmp_path / "cases/notes.txt").write_text("mine")

    ReportFolder(tmp_path)

    assert [path.name for path in tmp_path.rglob("*")] == ["cases", "notes.txt"]


def test_somebody_elses_report_is_not_overwritten(tmp_path):
    (tmp_path / "report.json").write_text("{}")

    with pytest.raises(InputError, match="will not overwrite"):
        ReportFolder(tmp_path)


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, *(name for name, _ in attributes)))
    parser.feed(html)
    return found


def report_saying(text):
    timeline = Timeline()
    timeline.gauge = lambda: {text: 1}
    timeline.add("cloud", text)
    timeline.add_usage(text, [(0, 1, 1)])
    case = Case(
        f"s/t.py::{text}", Outcome.FAILED, 1, text, [f"javascript:{text}"], text, text, text, [], timeline.story()
    )
    return replace(REPORT, cases=[case], command=text, environment={"backend": text})


@given(st.lists(st.sampled_from(["<script>", "</svg>", '" onload="', "`", "``", "|", "\n# ", "\x1b", "&", "@all"])))
def test_users_text_stays_text(pieces):
    report, plain = report_saying("".join(["x", *pieces])), report_saying("x")

    assert tags(page.report_page(report)) == tags(page.report_page(plain))
    assert len(ElementTree.fromstring(junit.render(report)).findall("*/testcase/failure")) == 1
    outside_code = [re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", markdown.summary(each)) for each in (report, plain)]
    assert outside_code[0] == outside_code[1]


def test_a_long_timeline_keeps_its_rare_entries_and_its_peaks():
    timeline = Timeline()
    for number in range(3000):
        timeline.add("cloud" if number == 1500 else "pod", str(number))
    timeline.add_usage("web/main", [(second, 900 if second == 5001 else 100, 0) for second in range(10_000)])

    story = timeline.story()

    assert ("1500" in [entry.text for entry in story.entries], len(story.entries)) == (True, 121)
    (cpu,) = story.demands
    assert (max(peak for _, peak in cpu.usage), len(cpu.usage) <= 240) == (900, True)


def test_a_table_has_a_row_for_each_function_that_does_not_pass_everywhere(tmp_path, monkeypatch, capsys):
    runs = {
        "1.30.0": {"a.py::same": Outcome.PASSED, "a.py::new[1]": Outcome.SKIPPED, "a.py::bug|": Outcome.KNOWN_DEFECT},
        "1.31.0": {"a.py::same": Outcome.PASSED, "a.py::new[1]": Outcome.PASSED, "a.py::new[2]": Outcome.FAILED},
    }
    for release, outcomes in runs.items():
        subjects = [replace(REPORT.subjects[0], release=release)]
        (tmp_path / release).write_bytes(
            encode(replace(REPORT, subjects=subjects, cases=[*map(Case, outcomes, outcomes.values())]))
        )
    monkeypatch.setattr(sys, "argv", ["scalecheck", "report", "--table", *(str(tmp_path / each) for each in runs)])

    assert cli.main() == 0
    assert capsys.readouterr().out.splitlines()[:5] == [
        "| Behaviour | Cases | `1.30.0` | `1.31.0` |",
        "| --- | --- | --- | --- |",
        "| Cases that pass |  | 1 of 3 | 2 of 3 |",
        r"| `a.py::bug\|` | 1 | **wrong** | - |",
        "| `a.py::new` | 2 | lacks | **fails** |",
    ]
