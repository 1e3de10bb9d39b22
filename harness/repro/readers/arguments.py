"""Finds the subjects' flags in command lines, argument lists and logs."""

import re
from collections.abc import Iterable, Iterator

from .. import fields, flags
from .findings import Findings, blaming

_KLOG_FLAG = re.compile(r'FLAG: --([\w.-]+)=\\?"(.*?)\\?"')
_LOG_LINE = re.compile(r"\b[IWEF]\d{4} \d\d:\d\d|FLAG: --")
_COMMENT = re.compile(r"(^|\s)#.*")
_ARROW = re.compile(r"<[-=]|[←⬅]")
_FLAG = re.compile(
    r"""(?<![\w/.-])--(?P<name>[a-z][\w.-]*)"""
    r"""(?:(?P<joint>=|[ \t]+(?![-\\]))(?P<value>"[^"]*"|'[^']*'|[^\s"'\\]*))?"""
)
_HELM_SETTING = re.compile(r"""(?:extraArgs\.)([\w-]+)["']?=((?:\\,|[^\s,"'])*)""")
_TELLTALES = ("cloud-provider", "node-group-auto-discovery", "nodes", "scan-interval")
_LIMITS = re.compile(r"(\d{1,9}):(\d{1,9}):(.+)")

Flag = tuple[str, str | None]


def in_text(text: str) -> list[Flag]:
    """None at all, unless some are an autoscaler's: any command has flags."""
    found = [flag for line in text.splitlines() if "--" in line for flag in _in_line(line)]
    return found if are_an_autoscalers(found) else []


def are_an_autoscalers(found: Iterable[Flag]) -> bool:
    return any(flags.is_allowed(name) or name in _TELLTALES for name, _ in found)


def in_list(arguments: Iterable[str]) -> list[Flag]:
    """An argument may be a whole script for `sh -c`, or only the value of the flag before it."""
    lines: list[str] = []
    for argument in arguments:
        if lines and re.fullmatch(r"--[\w-]+", lines[-1]) and not argument.startswith("-"):
            lines[-1] += f" {argument}"
        else:
            lines += argument.splitlines()
    return [flag for line in lines for flag in _in_line(line)]


def starts_as_log(text: str) -> bool:
    return any(_LOG_LINE.search(line) for line in text[:2000].strip().splitlines()[:2])


def without_log(text: str) -> str:
    """The other lines keep their numbers."""
    return "\n".join("" if _LOG_LINE.search(line) else line for line in text.split("\n"))


def without_arrow(text: str) -> str:
    """Reporters point at the flag that matters."""
    return _ARROW.split(text)[0].strip()


def record(findings: Findings, found: Iterable[Flag], origin: str) -> None:
    for name, value in found:
        with blaming(origin):
            _record(findings, name.replace("_", "-"), value)


def record_limits(findings: Findings, cloud_name: str, least: int, most: int) -> None:
    findings.limits[cloud_name.rstrip("/").rpartition("/")[2]] = least, most


def _in_line(line: str) -> Iterator[Flag]:
    if logged := _KLOG_FLAG.search(line):
        name, value = logged.groups()
        is_list = value.startswith("[") and value.endswith("]")
        # A log lists every flag, given or not. Only a value that differs from the default shows that it was given.
        if flags.is_allowed(name) or name in ("nodes", "cloud-provider"):
            values = re.split("[ ,]", value[1:-1]) if is_list else [value]
            yield from ((name, each) for each in values if each and not flags.is_default(name, each))
        return
    if _LOG_LINE.search(line):
        return
    line = without_arrow(_COMMENT.sub("", line))
    yield from ((name.partition("_")[0], value.replace("\\,", ",")) for name, value in _HELM_SETTING.findall(line))
    for flag in _FLAG.finditer(line):
        name, value = flag["name"], flag["value"]
        if flag["joint"] != "=" and (flags.is_switch(name) or not value):
            yield name, None
        elif name not in ("set", "set-string"):
            yield name, value.strip("\"'").rstrip(",];`")


def _record(findings: Findings, name: str, value: str | None) -> None:
    if name == "nodes" and (limits := _LIMITS.fullmatch(value or "")):
        record_limits(findings, limits[3], int(limits[1]), int(limits[2]))
        return
    if name == "expander" and "grpc" in (chain := (value or "").split(",")):
        findings.notes.ignore("The grpc expander, which needs an address")
        value = ",".join(expander for expander in chain if expander != "grpc")
    if not flags.is_allowed(name):
        findings.flags_set_aside.add(f"--{name}")
    elif value and re.search(r"\$[({\w]|\{\{", value):
        findings.notes.ignore("Flags whose values are variables", f"--{name}")
    elif value != "":
        if flags.is_switch(name):
            value = "true" if value is None else str(fields.boolean({"1": "on", "0": "off"}.get(value, value))).lower()
        flags.check(f"--{name}" if value is None else f"--{name}={value}")
        assert value is not None
        earlier = findings.flags.get(name, [])
        if flags.is_repeatable(name):
            findings.flags[name] = list(dict.fromkeys([*earlier, value]))
            return
        if earlier not in ([], [value]):
            findings.notes.ignore("Flags that a later value replaces", f"--{name}={earlier[0]}")
        findings.flags[name] = [value]
