"""Finds the subjects' flags in command lines, argument lists and logs."""

import dataclasses
import difflib
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...model.errors import InputError
from .. import fields, flags
from . import schemas
from .findings import Findings, Limits, blaming

_KLOG_FLAG = re.compile(r'FLAG: --([\w.-]+)=\\?"(.*?)\\?"')
_LOG_LINE = re.compile(r"\b[IWEF]\d{4} \d\d:\d\d|FLAG: --")
_COMMENT = re.compile(r"(^|\s)#.*")
_ARROW = re.compile(r"<[-=]|[←⬅]")
_FLAG = re.compile(
    r"""(?<![\w/.-])--(?P<name>[a-z][\w.-]*)"""
    r"""(?:(?P<joint>=|[ \t]+(?![-\\]))(?P<value>"[^"]*"|'[^']*'|[^\s"'\\]*))?"""
)
_HELM_SETTING = re.compile(r"""(?:extraArgs\.)["']?([\w-]+)["']?=["']?((?:\\,|[^\s,"'])*)""")
_HELM_GROUP = re.compile(
    r"""autoscalingGroups\w{0,10}\\?\[(\d{1,4})\\?\]\.(name|minSize|maxSize)["']?=["']?([^\s,"']*)"""
)
_USAGE = re.compile(r" *--[\w-]+ (?:int|float|duration|string)\w*  ")
_VARIABLE = re.compile(r"\$[({\w]|\{\{")
_TELLTALES = ("cloud-provider", "node-group-auto-discovery", "nodes", "scan-interval")
_OTHER_COMMAND = re.compile(
    r"(?<![\w=-])(?<!provider )(helm|kubectl|eksctl|kops|gcloud|az|aws|docker|kubelet|terraform)(?: +[a-z-])"
)
_GCE_ZONE = re.compile(r"/zones/([a-z0-9-]{1,63})/")
_MOST_FLAGS = 1000
_LIMITS = re.compile(r"(\d{1,9}):(\d{1,9}):(.+)")

_BY_LETTERS = {name.replace("-", ""): name for name in flags.NAMES}
AS_KEYS = (r"(?:scale-?[dD]own|skip-?[nN]odes|balance-?[sS]imilar|max-?[nN]ode)[\w-]{1,50}", "expander")
"""Patterns for the commonest flags as the keys of a mapping."""

Flag = tuple[str, str | None]


def in_text(text: str) -> list[Flag]:
    """None at all, unless some are an autoscaler's: any command has flags."""
    found = [flag for line in text.splitlines() if "--" in line and not _USAGE.match(line) for flag in _in_line(line)]
    groups: dict[str, dict[str, str]] = {}
    for number, key, value in _HELM_GROUP.findall(text):
        groups.setdefault(number, {})[key] = value
    found += [("nodes", "{minSize}:{maxSize}:{name}".format(**each)) for each in groups.values() if len(each) == 3]
    found += [("node-group-auto-discovery", "")] * ("autoDiscovery.clusterName" in text and "--set" in text)
    if len({name for name, _ in found}) > _MOST_FLAGS:
        raise InputError(f"a text has more than {_MOST_FLAGS:,} different flags")
    # Other commands may stand beside the autoscaler's, so only what is nearly one of its flags counts as misspelt.
    is_other_command = bool(_OTHER_COMMAND.search(text))
    ours = [flag for flag in found if not is_other_command or _is_known(flag[0]) or _nearest(flag[0])]
    ours = [flag for flag in ours if flag[0] != "nodes" or ":" in (flag[1] or "")]
    return ours if are_an_autoscalers(ours) else []


def _is_known(name: str) -> bool:
    return flags.is_allowed(name) or schemas.is_harmless("flags", name) or bool(schemas.why_refused("flags", name))


@functools.lru_cache(_MOST_FLAGS)
def _nearest(name: str) -> list[str]:
    return difflib.get_close_matches(name[:100], flags.NAMES, n=1, cutoff=0.85)


def flag_spelt(key: str) -> str | None:
    """The deciding flag that a key stands for, in any case and with any joints."""
    return _BY_LETTERS.get(re.sub("[-_]", "", key).lower())


def in_mapping(settings: Mapping[str, Any]) -> list[Flag]:
    """The body of `extraArgs`, or an installer's settings for the autoscaler. None at all, unless some are flags."""
    if not any(map(flag_spelt, settings)) or any(isinstance(each, dict | list) for each in settings.values()):
        return []
    return [
        (flag_spelt(key) or re.sub("[A-Z]", r"-\g<0>", key).lower(), value and without_arrow(fields.text(value)))
        for key, value in settings.items()
        if key != "enabled"
    ]


def in_prose(line: str) -> list[Flag]:
    """The deciding flags to which a sentence gives a value."""
    found = ((name, (value or "").rstrip(".?!)*:")) for name, value in _in_line(line) if f"--{name}=" in line)
    return [(name, value) for name, value in found if flags.is_valid(f"--{name}={value}")]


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
            _record(findings, name.replace("_", "-"), value, origin)


def record_limits(findings: Findings, cloud_name: str, limits: Limits) -> None:
    if zone := _GCE_ZONE.search(cloud_name):
        limits.zone = zone[1]
    name = cloud_name.rstrip("/").rpartition("/")[2]
    earlier = findings.limits.get(name)
    if earlier and earlier.zone != limits.zone:
        name = f"{name}-{limits.zone}"
    elif earlier and limits.target is None:
        limits = dataclasses.replace(earlier, least=limits.least, most=limits.most)
    findings.limits[name] = limits


def _in_line(line: str) -> Iterator[Flag]:
    if logged := _KLOG_FLAG.search(line):
        name, value = logged.groups()
        is_list = value.startswith("[") and value.endswith("]")
        # A log lists every flag, given or not. Only a value that differs from the default shows that it was given.
        if flags.is_allowed(name) or name in (
            "nodes",
            "cloud-provider",
            "node-group-auto-discovery",
            "scheduler-config-file",
        ):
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


def _record(findings: Findings, name: str, value: str | None, origin: str) -> None:
    if name == "nodes" and (limits := _LIMITS.fullmatch(value or "")):
        record_limits(findings, limits[3], Limits(int(limits[1]), int(limits[2])))
        return
    if name == "nodes" and value:
        findings.refuse(name, f"{origin}: --nodes={value[:80]} is not MIN:MAX:NAME; write the numbers")
        return
    if name == "expander" and "grpc" in (chain := (value or "").split(",")):
        findings.refuse("grpc", f"{origin}: the grpc expander asks a server of the reporter's, which a replay lacks")
        value = ",".join(expander for expander in chain if expander != "grpc")
    if not flags.is_allowed(name):
        _set_aside(findings, name[:63], value, origin)
    elif value and _VARIABLE.search(value):
        findings.refuse(name, f"{origin}: the value of --{name} is a variable; write what it stands for")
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


def _set_aside(findings: Findings, name: str, value: str | None, origin: str) -> None:
    findings.flags_set_aside.add(f"--{name}")
    if len(findings.flags_set_aside) > _MOST_FLAGS:
        raise ValueError(f"more than {_MOST_FLAGS:,} different flags")
    findings.discovers_groups |= name == "node-group-auto-discovery"
    if reason := schemas.why_refused("flags", name):
        if value not in ("false", ""):
            findings.refuse(name, f"{origin}: --{name} {reason}")
    elif not schemas.is_harmless("flags", name):
        hint = "".join(f"; did you mean --{nearest}?" for nearest in _nearest(name))
        findings.refuse(name, f"{origin}: --{name} is not known here, so nothing says that it cannot matter{hint}")
