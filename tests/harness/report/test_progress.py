"""A log gets a line now and then, and a terminal gets a bar."""

import re

import pytest

from scalecheck.report import progress


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    return now


def test_a_log_gets_a_line_every_fifteen_seconds(clock, capsys):
    with progress.progress() as show:
        for clock[0] in (14, 15, 29, 30):
            show(f"[at] {clock[0]}", None)

    assert capsys.readouterr() == ("", "[at] 15\n[at] 30\n")


def test_cases_are_counted_and_timed(clock, capsys):
    for _ in progress.track_cases("abc", "after", 3):
        clock[0] += 10

    assert capsys.readouterr().err == "after: 3 of 3 cases\nafter: 3 cases (30.0 s)\n"


def test_a_terminal_gets_a_bar_at_once(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")

    with progress.progress() as show:
        show("Played", 0.5)

    assert re.search("Played.*━", capsys.readouterr().err)
