"""Holds a cluster open until Ctrl-C, and shows what happens in it."""

import contextlib
import shlex
import signal
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ...kube.objects import is_live, is_ready
from ...model.errors import SubjectError
from ...model.machine import Machine
from ...model.redaction import printable
from ...scenario.looping import Looping
from ...scenario.stage import Stage

_TICK = 0.25  # Seconds.
_TICKS_PER_LOOP = 4
_DECISIONS_SHOWN = 12
_DECIDERS = ("cloud", "event", "vpa")


def hold(
    stage: Stage, *, paced: Sequence[Looping] = (), advice: Sequence[str] = (), chore: Callable[[], object] = dict
) -> None:
    """`paced` subjects would loop without a pause, so each gets one loop a second."""
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    with contextlib.suppress(KeyboardInterrupt), _ending_as_on_ctrl_c():
        chore()
        kubeconfig = stage.api.endpoint.write_kubeconfig(stage.private_folder() / "kubeconfig")
        logs = [f"The log of {subject.title} is {subject.process.log}" for subject in stage.subjects]
        console.print(
            "\n".join(
                [f"export KUBECONFIG={shlex.quote(str(kubeconfig))}", *advice, *logs, "Ctrl-C removes the cluster.", ""]
            )
        )
        with _display(console, stage) as show:
            tick = 0
            while True:
                for subject in paced if tick % _TICKS_PER_LOOP == 0 else ():
                    subject.release(1)
                _report_exits(stage, console)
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


def _report_exits(stage: Stage, console: Console) -> None:
    """The cluster that a subject crashed on is worth a look, so it stays."""
    stage.check_harness()
    for subject in stage.subjects:
        try:
            subject.check()
        except SubjectError as error:
            subject.may_exit = True
            console.print(printable(str(error)), style="red")


@contextlib.contextmanager
def _display(console: Console, stage: Stage) -> Iterator[Callable[[], None]]:
    """A terminal is redrawn. Anything else gets each decision once, and the table whenever it changes."""
    seen, shown = 0, None
    recent: deque[str] = deque(maxlen=_DECISIONS_SHOWN)

    def show() -> None:
        nonlocal seen, shown
        entries = stage.timeline.entries[seen:]
        seen += len(entries)
        news = [printable(f"{each.seconds:6.0f}s  {each.text}") for each in entries if each.source in _DECIDERS]
        recent.extend(news)
        census = _census(stage)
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


def _census(stage: Stage) -> tuple[list[tuple[object, ...]], int]:
    """A row for each group, and the number of pending pods."""
    pods = Counter(pod["spec"].get("nodeName") for pod in stage.mirror.list("Pod") if is_live(pod))
    nodes = defaultdict(list)
    for node in stage.mirror.list("Node"):
        nodes[Machine.group_name(node["spec"].get("providerID", ""))].append(node)
    rows: list[tuple[object, ...]] = [
        (
            name,
            group.target,
            sum(map(is_ready, nodes[name])),
            group.spec.min,
            group.spec.max,
            sum(pods[node["metadata"]["name"]] for node in nodes[name]),
        )
        for name, group in stage.cloud.groups.copy().items()
    ]
    return rows, pods[None]


def _table(rows: list[tuple[object, ...]], pending: int) -> Group:
    table = Table("GROUP", box=None, pad_edge=False)
    for heading in ("TARGET", "READY", "MIN", "MAX", "PODS"):
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(*map(str, row))
    return Group(table, Text(f"Pending pods: {pending}\n", style="yellow" if pending else ""))
