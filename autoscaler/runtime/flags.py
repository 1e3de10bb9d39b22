"""Command-line flags with the syntax of Go's pflag, declared once as typed class attributes.

    class Options(Flags):
        scan_interval = duration("10s", "How often the cluster is looked at")

    Options.from_command_line("program").scan_interval  # 10.0

This module is all that `--help` loads, so it imports nothing heavy.
"""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import durationpy

T = TypeVar("T")

_BOOLEANS = dict.fromkeys(("1", "t", "true"), True) | dict.fromkeys(("0", "f", "false"), False)


class FlagError(ValueError):
    """The command line is wrong. The message is one line and names the flag."""


class Flag(Generic[T]):
    """One flag. Its name is the attribute's, with dashes; on an instance the attribute is the parsed value."""

    def __init__(self, kind: str, parse: Callable[[str], T], default: str, help: str) -> None:
        self.kind = kind
        self.parse = parse
        self.default_text = default
        self.help = help
        self.attribute = self.name = ""

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute
        self.name = attribute.replace("_", "-")

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: object, owner: type) -> Self | T:
        if instance is None:
            return self
        value = vars(instance)[self.attribute] = self.parse(self.default_text)
        return value

    def usage(self) -> str:
        default = f" (default {self.default_text})" if self.default_text else ""
        return f"  --{self.name} {self.kind}  {self.help}{default}"


class Flags:
    """A program's flags. Subclass it; constructing it parses the arguments or raises `FlagError`."""

    unimplemented: ClassVar[frozenset[str]] = frozenset()
    """Upstream's flags that this program knows of and refuses. `--help` does not list them."""

    def __init__(self, arguments: Sequence[str] = ()) -> None:
        self._given: set[str] = set()
        for flag, text in self._pairs(iter(arguments)):
            try:
                value = flag.parse(text)
            except ValueError as error:
                raise FlagError(f'invalid argument {text!r} for "--{flag.name}" flag: {error}') from None
            if isinstance(value, Repeated) and flag.name in self._given:
                value = Repeated(getattr(self, flag.attribute) + value)
            vars(self)[flag.attribute] = value
            self._given.add(flag.name)
        self.validate()

    def validate(self) -> None:
        """Override to raise `FlagError` for values that cannot go together."""

    def given(self, name: str) -> bool:
        """Whether `--name` was on the command line, even with its default value."""
        return name in self._given

    @classmethod
    def declared(cls) -> dict[str, Flag[Any]]:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).values())
        return {member.name: member for member in members if isinstance(member, Flag)}

    @classmethod
    def from_command_line(cls, program: str, arguments: Sequence[str] | None = None) -> Self:
        """Parse `sys.argv`. Exits with 0 after `--help` and with 2 after a mistake."""
        arguments = sys.argv[1:] if arguments is None else arguments
        if {"--help", "-help", "-h"} & set(arguments):
            print(f"Usage of {program}:", *(flag.usage() for _, flag in sorted(cls.declared().items())), sep="\n")
            raise SystemExit(0)
        try:
            return cls(arguments)
        except FlagError as error:
            print(*str(error).splitlines(), file=sys.stderr)
            raise SystemExit(2) from None

    def _pairs(self, arguments: Iterator[str]) -> Iterator[tuple[Flag[Any], str]]:
        declared = self.declared()
        for argument in arguments:
            if not argument.startswith("-"):
                raise FlagError(f"unexpected argument {argument!r}: a boolean flag takes its value as --flag=false")
            name, equals, text = argument.removeprefix("-").removeprefix("-").partition("=")
            name = name.replace("_", "-")
            if name in self.unimplemented:
                raise FlagError(f"flag --{name} is not implemented by this autoscaler")
            if name not in declared:
                raise FlagError(f"unknown flag: --{name}")
            flag = declared[name]
            value = text if equals else "true" if flag.kind == "bool" else next(arguments, None)
            if value is None:
                raise FlagError(f"flag needs an argument: --{name}")
            yield flag, value


class Repeated(tuple[T, ...]):
    """The value of a flag that accumulates when it is given again."""


def parse_duration(text: str) -> float:
    """Seconds in a Go duration such as `1h30m` or `10ms`."""
    # durationpy also knows days, weeks, months and years, which Go refuses.
    if any(unit in text for unit in ("d", "w", "mm", "y")):
        raise ValueError(f"unknown unit in duration {text!r}")
    return float(durationpy.from_str(text).total_seconds())


def parse_boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError("expected true or false")
    return _BOOLEANS[text.lower()]


def _bounded(parse: Callable[[str], Any], minimum: float, maximum: float) -> Callable[[str], Any]:
    def checked(text: str) -> Any:
        value = parse(text)
        if not minimum <= value <= maximum:
            raise ValueError(f"must be at least {minimum:g}" + (f" and at most {maximum:g}" * (maximum < math.inf)))
        return value

    return checked


def boolean(default: bool, help: str) -> Flag[bool]:
    return Flag("bool", parse_boolean, str(default).lower(), help)


def integer(default: int, help: str, *, minimum: float = -math.inf, maximum: float = math.inf) -> Flag[int]:
    return Flag("int", _bounded(int, minimum, maximum), str(default), help)


def number(default: float, help: str, *, minimum: float = -math.inf, maximum: float = math.inf) -> Flag[float]:
    return Flag("float", _bounded(float, minimum, maximum), str(default), help)


def duration(default: str, help: str, *, minimum: float = 0) -> Flag[float]:
    """A Go duration; the value is in seconds."""
    return Flag("duration", _bounded(parse_duration, minimum, math.inf), default, help)


def string(default: str, help: str) -> Flag[str]:
    return Flag("string", str, default, help)


def choice(default: str, choices: Sequence[str], help: str) -> Flag[str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"expected one of: {', '.join(choices)}")
        return text

    return Flag("string", parse, default, help)


def custom(parse: Callable[[str], T], default: str, help: str) -> Flag[T]:
    """A flag with its own syntax. `parse` raises `ValueError`, and is also given the default."""
    return Flag("string", parse, default, help)


def repeated(parse: Callable[[str], T], help: str, *, commas: bool = False, default: str = "") -> Flag[tuple[T, ...]]:
    """A flag that may be given many times; with `commas`, each may also hold a list."""

    def parse_all(text: str) -> tuple[T, ...]:
        return Repeated(parse(item.strip()) for item in (text.split(",") if commas else [text]) if item.strip())

    return Flag("strings", parse_all, default, help)


def parse_address(text: str) -> tuple[str, int]:
    """Host and port of `host:port`, `[::1]:port` or `:port`."""
    host, colon, port = text.rpartition(":")
    if not colon or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected host:port")
    return host.strip("[]"), int(port)


class ControllerFlags(Flags):
    """The flags that every controller has. Redeclare one in a subclass to change its default."""

    v = integer(0, "Log verbosity", minimum=0)
    logtostderr = choice("true", ["true"], "Logs always go to standard error")
    logtostderr.kind = "bool"
    stderrthreshold = string("", "Has no effect, as with --logtostderr upstream: every line goes to standard error")
    kubeconfig = string("", "Path of a kubeconfig; without it the pod's service account is used")


class ElectionFlags(ControllerFlags):
    """The flags of a controller that can run as several replicas."""

    leader_elect = boolean(True, "Act only while holding a Lease")
    leader_elect_lease_duration = duration("15s", "How long others wait after the last renewal", minimum=0.001)
    leader_elect_renew_deadline = duration("10s", "How long the leader may fail to renew", minimum=0.001)
    leader_elect_retry_period = duration("2s", "Time between attempts to take or renew the Lease", minimum=0.001)
    leader_elect_resource_lock = choice("leases", ["leases"], "Kind of object used as the lock")

    def validate(self) -> None:
        if self.leader_elect_lease_duration <= self.leader_elect_renew_deadline:
            raise FlagError("--leader-elect-lease-duration must be greater than --leader-elect-renew-deadline")
        if self.leader_elect_renew_deadline <= self.leader_elect_retry_period:
            raise FlagError("--leader-elect-renew-deadline must be greater than --leader-elect-retry-period")
