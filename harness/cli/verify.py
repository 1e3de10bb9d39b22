"""`scalecheck verify`: does this change work, on every release branch?"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from ..model.component import AUTOSCALER, COMPONENTS
from ..model.errors import InputError
from ..report.folder import writing
from ..verify import new_cases, output
from ..verify.bench import Bench, OptionsRefusedError
from ..verify.bisection import Bisector
from ..verify.builder import Builder
from ..verify.git import Repository
from ..verify.progress import Progress
from ..verify.protocol import NO_OTHERS, Selection
from ..verify.trial import PickTrial, judge_builds

Words = Annotated[list[str] | None, Parameter(consume_multiple=True, negative=(), json_list=False)]
Positive = Parameter(validator=validators.Number(gte=1))

_FORMS = "give --before and --after, or --pick and --branch, or --bisect and --cases"
_FILES = {"verify.json": output.as_json, "verify.md": output.as_markdown}


def verify(
    *options: Annotated[str, Parameter(allow_leading_hyphen=True)],
    before: str | None = None,
    after: str | None = None,
    repo: Path | None = None,
    pick: Words = None,
    branch: Words = None,
    bisect: str | None = None,
    build: str | None = None,
    component: str = AUTOSCALER.name,
    cases: Words = None,
    others: Words = None,
    repeats: Annotated[int, Positive] = 2,
    jobs: Annotated[int | None, Parameter(alias="-n"), Positive] = None,
    format: Literal["terminal", "markdown", "json"] = "terminal",
    report_dir: Path | None = None,
) -> int:
    """Judge a change: between two builds, as a cherry-pick on each branch, or by bisecting.

    Parameters
    ----------
    options
        Those of `scalecheck run`, such as --provider, --kubernetes-version and --backend.
    before
        The command of the build without the change.
    after
        The command of the build with it.
    repo
        The repository, which is only read. Default: the current folder.
    pick
        The commits to cherry-pick, in order, or a range A..B.
    branch
        The branches to try them on.
    bisect
        GOOD..BAD: find the first commit in between that changed an outcome of --cases.
    build
        A shell command that builds the checkout into the file {out}. A clone of scalecheck needs none.
    component
        What is built: autoscaler, vpa-recommender, vpa-updater or vpa-admission.
    cases
        The suites, files or cases that the change should fix. Default: any.
    others
        What else must not newly fail, or `none`. Default: every shipped case of the component.
    repeats
        How many more times a changed outcome must hold.
    jobs
        How many cases run at once, each on a control plane of its own. Default: half the cores, at most 4.
    format
        What to print.
    report_dir
        Where to write verify.json, verify.md and a report for each build.
    """
    given = {"--before": before, "--after": after, "--pick": pick, "--branch": branch, "--bisect": bisect}
    _check_form({name for name, value in given.items() if value}, bool(repo or build), bool(cases))
    subject = next((each for each in COMPONENTS if each.name == component.lower()), None)
    if subject is None:
        raise InputError(f"--component: {component!r} is none of {', '.join(each.name for each in COMPONENTS)}")
    if report_dir:
        _clear(report_dir)
    guarded = [] if bisect or [each.lower() for each in others or ()] == [NO_OTHERS] else others or None
    progress = Progress()

    def open_bench(locate: Callable[[str], str] = str) -> Bench:
        selection = Selection(subject, [*map(locate, cases or ())], guarded and [*map(locate, guarded)])
        at_once = jobs or min(4, max(1, (os.cpu_count() or 1) // 2))
        return Bench(selection, options, progress, jobs=at_once, repeats=repeats, report_dir=report_dir)

    findings: output.Findings
    try:
        if before and after:
            with open_bench() as bench:
                findings = judge_builds(bench, before, after)
        else:
            repository = Repository(repo or Path())
            commits = _ends(repository, bisect) if bisect else _picks(repository, pick or [])
            tips = {name: repository.branch(name) for name in branch or ()}
            with repository.scratch_copy() as git:
                builder = Builder(git, subject, build, progress)
                builder.check(commits[-1])
                with open_bench(lambda selector: new_cases.locate(selector, git, commits[-1])) as bench:
                    if bisect:
                        findings = Bisector(bench, builder, git).run(*commits)
                    else:
                        findings = PickTrial(bench, builder, git, commits).run(tips)
    except OptionsRefusedError:
        return 4
    _tell(findings, format, report_dir)
    return findings.exit_status


def _check_form(given: set[str], builds: bool, has_cases: bool) -> None:
    if given == {"--before", "--after"} and builds:
        raise InputError("--before and --after are ready builds, which need neither --repo nor --build")
    if given not in ({"--before", "--after"}, {"--pick", "--branch"}) and not (given == {"--bisect"} and has_cases):
        raise InputError(_FORMS)


def _ends(repository: Repository, bisect: str) -> list[str]:
    good, _, bad = bisect.partition("..")
    if not (good and bad):
        raise InputError(f"--bisect: {bisect!r} is not a range such as v1.0..main")
    return [repository.commit(end, "--bisect") for end in (good, bad)]


def _picks(repository: Repository, names: list[str]) -> list[str]:
    return list(dict.fromkeys(commit for name in names for commit in repository.commits(name, "--pick")))


def _clear(report_dir: Path) -> None:
    """Finds out at once if it cannot be written, and leaves no earlier verdict to be taken for this run's."""
    with writing(report_dir):
        report_dir.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            (report_dir / name).unlink(missing_ok=True)


def _tell(findings: output.Findings, form: str, report_dir: Path | None) -> None:
    if form == "terminal":
        output.show(findings)
    else:
        print(output.as_json(findings) if form == "json" else output.as_markdown(findings), end="")
    if report_dir:
        with writing(report_dir):
            for name, render in _FILES.items():
                (report_dir / name).write_text(render(findings), encoding="utf-8")
