"""Finds the first commit at which an outcome differs, whether it broke a case or mended one."""

import subprocess
from collections.abc import Sequence

from ..model.errors import HarnessError, InputError
from ..model.outcome import Outcome
from .builder import Builder, BuildError
from .compare_builds import working_build
from .findings import Bisection, Build, Commit, Comparison
from .git import Git, environment
from .new_cases import shorten
from .worker_pool import WorkerPool

_OLD, _NEW, _UNTESTABLE = 0, 1, 125
_PROMPT = "scalecheck-judges"
# The script only relays the question, so that every step runs on the pool's control planes.
_SCRIPT = f'echo {_PROMPT}; read status || exit 255; exit "$status"'


class Bisector:
    """Searches a range of commits for the one that changed a case's outcome."""

    def __init__(self, pool: WorkerPool, builder: Builder, git: Git) -> None:
        self._pool, self._builder, self._git = pool, builder, git

    def run(self, good: str, bad: str) -> Bisection:
        if good == bad or not self._git.is_ancestor(good, bad):
            raise InputError(f"--bisect: {good[:10]} is no ancestor of {bad[:10]}")
        try:
            first, last = self._build(good), self._build(bad)
        except BuildError as error:
            raise InputError(f"--bisect: both ends must build, but {error}") from None
        ends = self._compare(first, last, self._pool.selected)
        changed = [case for case, ending in zip(self._pool.selected, ends, strict=True) if ending.has_changed]
        if any(case.is_flaky for case in ends) or not changed:
            return Bisection([], "an outcome is flaky" if changed else "no outcome differs between the two ends", ends)
        suspects, latest_good = self._search(good, bad, self._pool.run(first, changed))
        # One flaky step would have misled the search, so its answer has to hold when repeated.
        across = self._compare(self._build(latest_good), self._build(suspects[0]), changed)
        if any(case.is_flaky for case in across):
            return Bisection([], "an outcome is flaky", across)
        commits = [Commit(each, self._git("log", "-1", "--format=%s", each)) for each in suspects]
        reason = "this commit changed it" if len(commits) == 1 else "one of these changed it; not all of them build"
        later = [case.id for case in across if not case.has_changed]
        return Bisection(commits, reason, [case for case in across if case.has_changed], later)

    def _search(self, good: str, bad: str, at_first: dict[str, list[Outcome]]) -> tuple[list[str], str]:
        """The commits that may be the first new one, newest first, and the nearest old one before them."""
        git = self._git
        git("update-ref", "--no-deref", "HEAD", bad)
        git("bisect", "start", "--no-checkout", bad, good, "--")
        with subprocess.Popen(
            git.command("bisect", "run", "sh", "-c", _SCRIPT),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=environment() | {"LC_ALL": "C"},
        ) as search:
            assert search.stdin
            assert search.stdout
            said = []
            for line in search.stdout:
                said.append(line)
                if line.strip() == _PROMPT:
                    print(self._step(git("rev-parse", "BISECT_HEAD"), at_first), file=search.stdin, flush=True)
        if search.returncode and "only 'skip'ped commits left" not in "".join(said):
            raise HarnessError(f"`git bisect run` failed:\n{''.join(said[-10:])}")
        goods = git("for-each-ref", "--format=%(objectname)", "refs/bisect/good-*").split()
        suspects = git("rev-list", "--topo-order", "refs/bisect/bad", "--not", *goods).split()
        nearest = min(goods, key=lambda each: int(git("rev-list", "--count", f"{each}...{suspects[0]}")))
        return suspects, nearest

    def _step(self, commit: str, at_first: dict[str, list[Outcome]]) -> int:
        try:
            outcomes = self._pool.run(self._build(commit), at_first)
        except BuildError:
            return _UNTESTABLE
        if broken := [case for case, seen in outcomes.items() if Outcome.ERROR in seen]:
            raise HarnessError(f"the harness or the case itself broke at {commit[:10]}, in {shorten(broken[0])}")
        return _OLD if all(set(outcomes[case]) == set(at_first[case]) for case in at_first) else _NEW

    def _compare(self, before: Build, after: Build, cases: Sequence[str]) -> list[Comparison]:
        compared = self._pool.compare(before, after, cases)
        if broken := [case for case in compared if case.has_error]:
            raise HarnessError(f"{broken[0].id} says nothing about the subject: {broken[0].message}")
        return compared

    def _build(self, commit: str) -> Build:
        return working_build(self._pool, self._builder, commit, commit[:10])
