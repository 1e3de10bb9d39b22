"""`scalecheck verify`: does this change work, on every release branch?"""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ..model.component import AUTOSCALER, COMPONENTS
from ..model.errors import InputError
from ..report.folder import writing
from ..session.options import count
from ..verify import new_cases, output
from ..verify.bisection import Bisector
from ..verify.builder import Builder
from ..verify.compare_builds import PickComparison, judge_builds
from ..verify.git import Repository
from ..verify.protocol import NO_OTHERS, Selection
from ..verify.worker_pool import OptionsRefusedError, WorkerPool
from .parser import Parser

_FORMS = "give --before and --after, or --pick and --branch, or --bisect and --cases"
_FILES = {"verify.json": output.as_json, "verify.md": output.as_markdown}
_USAGE = """--before BUILD --after BUILD [options]
       %(prog)s --pick COMMIT... --branch BRANCH... [options]
       %(prog)s --bisect GOOD..BAD --cases SELECTOR... [options]"""
_EPILOG = (
    "The options of `scalecheck run` work too, such as --provider and --kubernetes-version. The exit status is 0 if "
    "every branch is fixed, 1 if not, 3 for no verdict and 4 for a usage error."
)


def verify(arguments: Sequence[str]) -> int:
    parser = _parser()
    given, options = parser.parse_known_args(arguments)
    _check_form(parser, given)
    if given.report_dir:
        _clear(given.report_dir)
    try:
        findings = _find(given, options)
    except OptionsRefusedError:
        return 4
    _tell(findings, given.format, given.report_dir)
    return findings.exit_status


def _parser() -> Parser:
    parser = Parser("verify", _USAGE, _EPILOG)
    add = parser.add_argument

    def add_words(name: str, metavar: str, text: str) -> None:
        add(name, nargs="+", action="extend", metavar=metavar, help=text)

    add("--before", metavar="BUILD", help="The build without the change: a command, or an image as REGISTRY/NAME:TAG.")
    add("--after", metavar="BUILD", help="The build with it.")
    add("--repo", metavar="DIR", type=Path, help="The repository, which is only read. Default: the current folder.")
    add_words("--pick", "COMMIT", "The commits to cherry-pick, in order, or a range A..B.")
    add_words("--branch", "BRANCH", "The branches to try them on.")
    add("--bisect", metavar="GOOD..BAD", help="Find the first commit in between that changed an outcome of --cases.")
    add("--build", metavar="SCRIPT", help="A shell command that builds the checkout into the file {out}.")
    names = [each.name for each in COMPONENTS]
    add("--component", type=str.lower, choices=names, default=AUTOSCALER.name, help="Default: %(default)s.")
    add_words("--cases", "SELECTOR", "The suites, files or cases that the change should fix. Default: any.")
    add_words("--others", "SELECTOR", "What else must not newly fail, or `none`. Default: the component's suites.")
    add("--repeats", metavar="N", type=count, default=2, help="How often a change must hold again. Default: 2.")
    add("-n", "--jobs", metavar="N", type=count, help="Cases at once. Default: half the cores, at most 4.")
    forms = ["terminal", "markdown", "json"]
    add("--format", type=str.lower, choices=forms, default=forms[0], help="What to print. Default: %(default)s.")
    add("--report-dir", metavar="DIR", type=Path, help="Write verify.json, verify.md and each build's report here.")
    return parser


def _find(given: argparse.Namespace, options: Sequence[str]) -> output.Findings:
    subject = next(each for each in COMPONENTS if each.name == given.component)
    has_no_others = given.bisect or [each.lower() for each in given.others or ()] == [NO_OTHERS]
    others = [] if has_no_others else given.others

    def open_pool(locate: Callable[[str], str] = str) -> WorkerPool:
        selection = Selection(subject, [*map(locate, given.cases or ())], others and [*map(locate, others)])
        jobs = given.jobs or min(4, max(1, (os.cpu_count() or 1) // 2))
        return WorkerPool(selection, options, jobs=jobs, repeats=given.repeats, report_dir=given.report_dir)

    if given.before:
        with open_pool() as pool:
            return judge_builds(pool, given.before, given.after)
    repository = Repository(given.repo or Path())
    commits = _ends(repository, given.bisect) if given.bisect else _picks(repository, given.pick)
    tips = {name: repository.branch(name) for name in given.branch or ()}
    with repository.scratch_copy() as git:
        builder = Builder(git, subject, given.build)
        builder.check(commits[-1])
        with open_pool(lambda selector: new_cases.locate(selector, git, commits[-1])) as pool:
            if given.bisect:
                return Bisector(pool, builder, git).run(*commits)
            return PickComparison(pool, builder, git, commits).run(tips)


def _check_form(parser: Parser, given: argparse.Namespace) -> None:
    form = {name for name in ("before", "after", "pick", "branch", "bisect") if getattr(given, name)}
    if form == {"before", "after"} and (given.repo or given.build):
        parser.error("--before and --after are ready builds, which need neither --repo nor --build")
    if form not in ({"before", "after"}, {"pick", "branch"}) and not (form == {"bisect"} and given.cases):
        parser.error(_FORMS)
    if given.bisect and given.others and [each.lower() for each in given.others] != [NO_OTHERS]:
        parser.error("--bisect runs only --cases, so --others has no effect")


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
