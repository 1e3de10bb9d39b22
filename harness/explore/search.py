"""Hands scenes to workers until the time is up or there is a finding. Each worker has a control plane of its own."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass, field

import hypothesis.configuration

from ..model.errors import HarnessError, MissingFeatureError
from ..process.supervisor import end_with_parent, scratch_folder
from ..session import standalone
from ..session.builds import Build
from . import scenes
from .examiner import Examiner, Finding


@dataclass(frozen=True)
class Bounds:
    """How far a search goes."""

    seed: int
    seconds: float
    scenes: int | None = None
    workers: int = 1
    keeps_going: bool = False
    shrinks: bool = True
    first: int = 0


@dataclass
class Result:
    """What a search has come to so far."""

    scenes: int = 0
    skipped: int = 0
    """Scenes that the provider cannot stage."""
    seconds: float = 0
    findings: dict[int, Finding] = field(default_factory=dict)
    """By the numbers of their scenes."""
    found_after: dict[int, float] = field(default_factory=dict)
    known: dict[int, Finding] = field(default_factory=dict)
    error: HarnessError | None = None
    """It ends the search. What was found before it is kept as it is."""


def search(builds: Sequence[Build], bounds: Bounds, on_change: Callable[[Result], None]) -> Result:
    """No scene is begun after the time limit, but one that is under way is finished, and a finding is shrunk."""
    result = Result()
    try:
        _search(builds, bounds, result, on_change)
    except HarnessError as error:
        result.error = error
    return result


def _search(builds: Sequence[Build], bounds: Bounds, result: Result, on_change: Callable[[Result], None]) -> None:
    start, numbers = time.monotonic(), itertools.islice(itertools.count(bounds.first), bounds.scenes)
    with _workers(builds, bounds.workers) as pool:
        running: dict[futures.Future[Finding | bool], int] = {}
        while True:
            is_over = result.seconds >= bounds.seconds or (result.findings and not bounds.keeps_going)
            for number in itertools.islice(numbers, 0 if is_over else bounds.workers - len(running)):
                running[pool.submit(_examine, bounds.seed, number)] = number
            if not running:
                break
            for done in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                result.seconds = time.monotonic() - start
                _note(result, running.pop(done), done.result())
            on_change(result)
        shrunk = pool.map(_finish, result.findings.values(), itertools.repeat(bounds.shrinks))
        result.findings = dict(zip(result.findings, shrunk, strict=True))


def _note(result: Result, number: int, found: Finding | bool) -> None:
    result.scenes += found is not False
    result.skipped += found is False
    if isinstance(found, bool):
        return
    # The same theme breaking the same rule again is taken for the same finding.
    seen = {(scenes.theme_of(each), earlier.rule) for each, earlier in result.findings.items()}
    if found.defect:
        result.known[number] = found
    elif (scenes.theme_of(number), found.rule) not in seen:
        result.findings[number], result.found_after[number] = found, result.seconds


class _Worker:
    """The state of one worker. It lasts as long as its process, whose children end with it."""

    running = contextlib.ExitStack()
    builds: Sequence[Build] = ()
    examiner: Examiner | None = None

    @classmethod
    def ready(cls) -> Examiner:
        if cls.examiner is None:
            # Hypothesis would otherwise keep files in the user's folder.
            hypothesis.configuration.set_hypothesis_home_dir(cls.running.enter_context(scratch_folder()))
            plane = cls.running.enter_context(standalone.start_control_plane(cls.builds[0].settings))
            cls.examiner = Examiner(plane, cls.builds)
        return cls.examiner


@contextlib.contextmanager
def _workers(builds: Sequence[Build], count: int) -> Iterator[futures.Executor]:
    if count == 1:
        _Worker.builds, _Worker.examiner = builds, None
        with _Worker.running:
            yield _Here()
        return
    earlier = set(multiprocessing.active_children())
    pool = futures.ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _enlist, (builds, os.getpid()))
    try:
        yield pool
    except futures.BrokenExecutor:
        raise HarnessError("a worker has died") from None
    finally:
        for worker in set(multiprocessing.active_children()) - earlier:
            worker.kill()
        pool.shutdown(cancel_futures=True)


class _Here(futures.Executor):
    """Runs each job at once, in this process."""

    def submit(self, job, /, *arguments, **keywords):  # type: ignore[no-untyped-def]
        done = futures.Future[object]()
        done.set_result(job(*arguments, **keywords))
        return done


def _enlist(builds: Sequence[Build], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
    end_with_parent(parent)
    _Worker.builds = builds


def _examine(seed: int, number: int) -> Finding | bool:
    """Without a finding: whether the scene could be played."""
    examiner = _Worker.ready()
    try:
        return examiner.examine(scenes.scene(seed, number)) or True
    except MissingFeatureError:
        return False
    except HarnessError as error:
        raise HarnessError(f"in scene {number} of seed {seed}: {error}") from None


def _finish(found: Finding, shrinks: bool) -> Finding:
    return _Worker.ready().shrink(found) if shrinks else _Worker.ready().explain(found)
