import pytest

from scalecheck.model.outcome import Outcome
from scalecheck.report.folder import Evidence
from scalecheck.report.format import Case
from scalecheck.verify.earlier_runs import EarlierRuns
from scalecheck.verify.findings import Build

CASE = "gpu/test_readiness.py::test_one"
PASS = [Evidence(Case(CASE, Outcome.PASSED))]


@pytest.fixture
def build(tmp_path, monkeypatch):
    monkeypatch.setenv("SCALECHECK_CACHE", str(tmp_path))
    (program := tmp_path / "program").write_text("one")
    return Build("after", str(program), tree="a")


def test_a_pass_is_known_until_anything_that_it_depends_on_changes(build, tmp_path, monkeypatch):
    options = ["--pass-env", "MODE"]
    EarlierRuns(options).keep(build, CASE, PASS)
    assert EarlierRuns(options).find(build, CASE) == PASS

    assert EarlierRuns([*options, "--provider=aws"]).find(build, CASE) is None
    assert EarlierRuns(options).find(Build("after", build.command, tree="b"), CASE) is None
    with monkeypatch.context() as changed:
        changed.setenv("MODE", "other")
        assert EarlierRuns(options).find(build, CASE) is None
    (tmp_path / "program").write_text("another")
    assert EarlierRuns(options).find(build, CASE) is None


@pytest.mark.parametrize(
    ("options", "tree", "case", "outcome"),
    [
        ([], "a", CASE, Outcome.FAILED),
        ([], "a", CASE, Outcome.ERROR),
        ([], None, CASE, Outcome.PASSED),
        ([], "a", "/checks/test_own.py::test_one", Outcome.PASSED),
        (["--vpa-updater=./wrapper"], "a", CASE, Outcome.PASSED),
    ],
)
def test_what_is_never_kept(build, options, tree, case, outcome):
    build = Build(build.label, build.command, tree=tree)

    EarlierRuns(options).keep(build, case, [Evidence(Case(case, outcome))])

    assert EarlierRuns(options).find(build, case) is None
