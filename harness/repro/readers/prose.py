"""Finds what people paste into a report without a fence."""

import re
from collections.abc import Iterator

from . import hcl

_MARKUP = re.compile(
    r"<!--(?:(?!<!--).)*?-->|</?(?:pre|code|details|br|p)\b[^<>\n]{0,80}>|<summary>(?:(?!<summary>).)*?</summary>",
    re.DOTALL,
)
_QUOTATION = re.compile(r"^(?:> ?){1,9}", re.MULTILINE)
_KEY = re.compile(r"""\s*(- +)?["']?[a-z][\w./-]{0,200}["']?:(\s|$)""")
_DESCRIBED_KEY = re.compile(r"[A-Z][\w-]{0,30}( [A-Z][\w-]{0,30}){0,2}:(\s|$)")
_DESCRIBED_START = re.compile(r"\s*Name: +\S+\s*$")
_RESOURCE = re.compile(r"\s*\w+: *\n\s+Type: .?AWS::")
_COMMAND = re.compile(
    r"""[\s>*$`"'-]{0,40}?(--[a-z]|(\S{0,80}/)?cluster-autoscaler["'`,]*( +--|\s*\\?$)|"""
    r"helm (install|upgrade) )|.*FLAG: --"
)
_WORDS = re.compile(r"(?:\s[A-Za-z',]{1,20}){4}")


def without_markup(text: str) -> str:
    """The lines keep their numbers."""
    return _QUOTATION.sub("", _MARKUP.sub(lambda found: "\n" * found[0].count("\n"), text))


def is_command(line: str) -> bool:
    """Whether the line is only flags, or a command that starts the autoscaler."""
    return bool(_COMMAND.match(line[:2000])) and (
        "helm " in line or "FLAG: " in line or not _WORDS.search(line.partition("<-")[0])
    )


def runs(lines: list[str]) -> Iterator[range]:
    """The stretches of lines that look like YAML, JSON, Terraform or a description."""
    start = 0
    while start < len(lines):
        line = lines[start].lstrip("`")
        if hcl.START.match(line) or line.strip() == "{":
            closing = line[: len(line) - len(line.lstrip())] + "}"
            end = next((n + 1 for n in range(start, len(lines)) if lines[n].rstrip("` ") == closing), len(lines))
        elif _RESOURCE.match("\n".join(lines[start : start + 2])):
            end = _end_of_mapping(lines, start, _DESCRIBED_KEY)
        elif _KEY.match(line) or _DESCRIBED_START.match(line):
            end = _end_of_mapping(lines, start, _KEY if _KEY.match(line) else _DESCRIBED_KEY)
        else:
            end = start + 1
        if end > start + 1 or (_KEY.match(line) and "{" in line):
            yield range(start, end)
        start = end


def _end_of_mapping(lines: list[str], start: int, key: re.Pattern[str]) -> int:
    end = start + 1
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if not line.strip() or line.startswith("#") or line.rstrip() == "---":
            continue
        # After a blank line, a hyphen starts a list of Markdown's.
        if not (key.match(line) or line.startswith((" ", "\t")) or (line.startswith("- ") and number == end)):
            break
        end = number + 1
    return end
