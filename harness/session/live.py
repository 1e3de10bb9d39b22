"""Holds a cluster open until Ctrl-C, and shows what happens in it."""

import contextlib
import math
import shlex
import signal
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ..environment.case import CaseEnvironment
from ..environment.loops import LoopDriver
from ..kube.objects import is_live, is_ready
from ..model.errors import SubjectError
from ..model.redaction import printable

_TICK = 0.25  # Seconds.
_TICKS_PER_LOOP = 4
_DECISIONS_SHOWN = 12
_DECIDERS = ("cloud", "event", "vpa")


def hold(
    environment: CaseEnvironment,
    *,
    paced: Sequence[LoopDriver] = (),
    advice: Sequence[str] = (),
    chore: Callable[[], object] = dict,
) -> None:
    """`paced` subjects would loop without a pause, so each gets one loop a second."""
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    with contextlib.suppress(KeyboardInterrupt), _ending_as_on_ctrl_c():
        environment.clock.time.short_delay = math.inf  # Nobody moves this clock, so every delay passes in real time.
        chore()
        kubeconfig = environment.plane.api.endpoint.write_kubeconfig(environment.scope.private_folder() / "kubeconfig")
        logs = [f"The log of {subject.title} is {subject.process.log}" for subject in environment.subjects]
        console.print(
            "\n".join(
                [f"export KUBECONFIG={shlex.quote(str(kubeconfig))}", *advice, *logs, "Ctrl-C removes the cluster.", ""]
            )
        )
        with _display(console, environment) as show:
            tick = 0
            while True:
                for driver in paced if tick % _TICKS_PER_LOOP == 0 else ():
                    driver.gate.allow(1)
                _report_exits(environment, console)
                chore()
                show()
                tick += 1
                time.sleep(_TICK)


@contextlib.contextmanager
def _ending_as_on_ctrl_c() -> Iterator[None]:
    """SIGINT too, because a shell starts its background jobs with that ignored."""
    earlier = {
        number: signal.signal(number, signal.default_int_handler)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _report_exits(environment: CaseEnvironment, console: Console) -> None:
    """The cluster that a subject crashed on is worth a look, so it stays."""
    environment.scope.check()
    for subject in environment.subjects:
        try:
            subject.check()
        except SubjectError as error:
            subject.may_exit = True
            console.print(printable(str(error)), style="red")


@contextlib.contextmanager
def _display(console: Console, environment: CaseEnvironment) -> Iterator[Callable[[], None]]:
    """A terminal is redrawn. Anything else gets each decision once, and the table whenever it changes."""
    seen, shown = 0, None
    recent: deque[str] = deque(maxlen=_DECISIONS_SHOWN)

    def show() -> None:
        nonlocal seen, shown
        entries = environment.timeline.entries[seen:]
        seen += len(entries)
        news = [printable(f"{each.seconds:6.0f}s  {each.text}") for each in entries if each.source in _DECIDERS]
        recent.extend(news)
        census = _census(environment)
        if console.is_terminal:
            lines = (Text(line, no_wrap=True, overflow="ellipsis") for line in recent)
            live.update(Group(_table(*census), *lines), refresh=True)
            return
        if news:
            console.print("\n".join(news))
        if census != shown:
            console.print(_table(*census))
            shown = census

    with Live(console=Console(), auto_refresh=False) if console.is_terminal else contextlib.nullcontext(Live()) as live:
        yield show


def _census(environment: CaseEnvironment) -> tuple[list[tuple[object, ...]], int]:
    """A row for each group, and the number of pending pods."""
    pods = Counter(pod["spec"].get("nodeName") for pod in environment.plane.mirror.list("Pod") if is_live(pod))
    rows: list[tuple[object, ...]] = []
    for name, group in environment.cloud.groups.items():
        names = [instance.machine.name for instance in group.state.instances.values()]
        ready = sum(is_ready(node) for each in names if (node := environment.plane.mirror.get("Node", each)))
        rows.append((name, group.target, ready, group.spec.min, group.spec.max, sum(pods[each] for each in names)))
    return rows, pods[None]


def _table(rows: list[tuple[object, ...]], pending: int) -> Group:
    table = Table("GROUP", box=None, pad_edge=False)
    for heading in ("TARGET", "READY", "MIN", "MAX", "PODS"):
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(*map(str, row))
    return Group(table, Text(f"Pending pods: {pending}\n", style="yellow" if pending else ""))
