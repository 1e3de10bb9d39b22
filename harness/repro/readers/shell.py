"""Finds commands in a script or a report, and splits them into words. Nothing is run."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...model.errors import InputError

PROMPT = r"(?:(?:[$%❯➜>!*-]|\d{1,2}[.)]|&&|sudo|time|if|then|do|exec|RUN) +){0,3}"  # noqa: RUF001
ASSIGNMENT = re.compile(rf"^[ \t]*{PROMPT}(?:export +|readonly +|local +)?([A-Za-z_]\w*)=(.{{0,300}})$", re.MULTILINE)
_PLAIN_VALUE = re.compile(r"""(["']?)([\w.,:/=-]{1,200})\1[ \t]*(?:#.*)?""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}$]{0,200}))?\})")
_END = re.compile(r"`|\s(?:\||&&|#|>>? |\d>)|;\s")
_HEREDOC = re.compile(rf"""{PROMPT}(?:cat|kubectl|eksctl|kops|helm|tee)\b.{{0,500}}?<<-? ?["']?(\w+)""")
_LONGEST = 20_000


@dataclass
class Command:
    """What follows the name of a command."""

    words: list[str] = field(default_factory=list)
    """Those that belong to no option."""
    options: dict[str, list[str]] = field(default_factory=dict)
    """The words after each, without its dashes."""


def note_assignments(script: str, variables: dict[str, str]) -> None:
    """A variable that is computed, or gets several values, is noted as empty: only a run could tell its value."""
    for name, written in ASSIGNMENT.findall(script):
        plain = _PLAIN_VALUE.fullmatch(expand(written, variables))
        value = plain[2] if plain else ""
        variables[name] = value if variables.get(name, value) == value else ""


def expand(text: str, variables: dict[str, str]) -> str:
    """A variable that has neither a value nor a default stays as it is written."""
    return _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], found[3]) or found[0], text)


def logical_lines(script: str) -> Iterator[tuple[range, str]]:
    """Each line with those that continue it. A report often has lost the backslashes."""
    lines, start = script.split("\n"), 0
    while start < len(lines):
        end = start + 1
        while end < len(lines) and (lines[end - 1].rstrip().endswith("\\") or re.match(r"\s*--[a-z]", lines[end])):
            end += 1
        yield range(start, end), " ".join(line.rstrip().removesuffix("\\") for line in lines[start:end])
        start = end


def parse(rest: str, origin: str, *, takes_lists: bool) -> Command:
    """With `takes_lists`, an option has all the words up to the next, and otherwise one."""
    if len(rest) > _LONGEST:
        raise InputError(f"{origin}: a command is longer than the limit of {_LONGEST:,} characters")
    try:
        words = shlex.split(re.sub(r"\$\([^()]*\)|<[\w -]{1,60}>", "$PLACEHOLDER", _END.split(rest)[0]))
    except ValueError:
        raise InputError(f"{origin}: a command has a quote that is not closed") from None
    command = Command()
    values = command.words
    for word in filter(None, map(str.strip, words)):
        if re.match("--?[a-zA-Z]", word):
            name, _, word = word.lstrip("-").partition("=")
            values = command.options.setdefault(name, [])
        if word:
            values.append(word)
            values = values if takes_lists else command.words
    return command


def here_documents(script: str) -> Iterator[range]:
    """The lines between `cat <<EOF` and `EOF`. An indented one is part of some other file."""
    lines, start, mark = script.split("\n"), 0, None
    for number, line in enumerate(lines):
        if mark is None and (opening := _HEREDOC.match(line)):
            start, mark = number + 1, opening[1]
        elif line.strip() == mark:
            yield range(start, number)
            mark = None
    if mark:
        yield range(start, len(lines))
