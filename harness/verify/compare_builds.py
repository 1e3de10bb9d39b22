"""Judges two ready builds, or a pick on each of some branches."""

import contextlib
from collections.abc import Mapping, Sequence

from ..model.errors import InputError
from . import picking, upgrade
from .builder import Builder, BuildError
from .findings import Branch, Build, Judgement, Verdict, Verification
from .git import Git
from .judgement import judge
from .worker_pool import WorkerPool


def judge_builds(pool: WorkerPool, before: str, after: str) -> Verification:
    builds = Build("before", before), Build("after", after)
    for build in builds:
        if refusal := pool.refusal(build):
            raise InputError(f"--{build.label}: {refusal}")
    cases = pool.compare(*builds)
    return Verification([Branch("the change", judge(cases), [], *builds, cases)])


def working_build(pool: WorkerPool, builder: Builder, commit: str, label: str, *, is_public: bool = True) -> Build:
    """Python has no compiler to catch a broken pick, so a program that cannot answer `--help` counts as not built."""
    build = builder.build(commit, label, is_public=is_public)
    if refusal := pool.refusal(build):
        raise BuildError(refusal)
    return build


class PickComparison:
    def __init__(self, pool: WorkerPool, builder: Builder, git: Git, picks: Sequence[str]) -> None:
        self._pool, self._builder, self._git, self._picks = pool, builder, git, picks

    def run(self, tips: Mapping[str, str]) -> Verification:
        branches, releases, lacking, gaps = [], [], [], []
        for name in upgrade.oldest_first(tips):
            picked = picking.pick(self._git, self._picks, tips[name])
            branches.append(branch := self._judge(name, picked))
            if not picked.is_held:
                lacking.append(name)
            if len(tips) > 1 and (today := self._today(branch, picked, tips[name])):
                releases.append(upgrade.Release(name, today, today if picked.is_held else branch.after or today))
            elif len(tips) > 1:
                gaps.append(f"{name} does not build")
        told = len(self._pool.errors)
        losses = list(upgrade.losses(self._pool, releases))
        return Verification(branches, list(self._picks), losses, lacking[::-1], gaps + self._pool.errors[told:])

    def _judge(self, name: str, picked: picking.Picked) -> Branch:
        if picked.after is None:
            return Branch(name, Judgement(Verdict.CONFLICT, picked.conflict), picked.held_at)
        before = None
        try:
            before = working_build(self._pool, self._builder, picked.before, f"{name} before")
            after = working_build(self._pool, self._builder, picked.after, f"{name} after", is_public=picked.is_held)
        except BuildError as error:
            reason = (
                "it builds only without the pick" if before else "it does not build without the pick, to begin with"
            )
            return Branch(name, Judgement(Verdict.DOES_NOT_BUILD, reason, details=str(error)), picked.held_at, before)
        cases = self._pool.compare(before, after)
        return Branch(name, judge(cases), picked.held_at, before, after, cases)

    def _today(self, branch: Branch, picked: picking.Picked, tip: str) -> Build | None:
        """The branch's tip, which is what its users would upgrade to. None if it does not build."""
        if picked.after and not picked.is_held:
            return branch.before
        with contextlib.suppress(BuildError):
            return working_build(self._pool, self._builder, tip, f"{branch.name} today")
        return None
