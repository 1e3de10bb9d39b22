"""A subject's command, and what its `--help` says that it can do."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from ..model.component import AUTOSCALER, Component
from ..model.errors import InputError
from ..model.settings import Settings
from ..process.patience import TICK, Patience
from ..process.supervisor import Process, scratch_folder
from ..process.variables import child_environment, docker_environment
from .images import Image, image_of, run_alone
from .releases import GATE_PREFIX
from .unpacked import Unpacked, unpack

# pflag lists "  -v, --v Level" or "      --name"; Go's own flag package lists "  -name".
_LISTED_FLAG = re.compile(r"^ {1,8}(?:-\w, )?--?(\w[\w.-]*)", re.MULTILINE)
_LISTED_GATE = re.compile(r"\b(\w+)=true\|false \(\w+ - default=(true|false)\)")
_RESERVED_FLAGS = {
    *("address", "cloud-config", "cloud-provider", "kubeconfig", "kubernetes", "master"),
    *("client-ca-file", "port", "register-webhook", "tls-cert-file", "tls-private-key"),
    *("register-by-url", "webhook-address", "webhook-port"),
}
"""These connect a subject to the run's own cluster and cloud, so only the harness may set them."""


def flag_name(argument: str) -> str | None:
    """`scan-interval` for `--scan-interval=10s`, and None for an argument that is no flag."""
    return argument.lstrip("-").partition("=")[0].replace("_", "-") if argument.startswith("-") else None


def flag_values(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag with its value, which may be the next word. A flag without one is true."""
    for argument, following in zip(arguments, [*arguments[1:], "-"], strict=False):
        if name := flag_name(argument):
            _, equals, value = argument.partition("=")
            yield name, value if equals else "true" if following.startswith("-") else following


def gates_set_by(arguments: Sequence[str]) -> dict[str, bool]:
    lists = (value for name, value in flag_values(arguments) if name == "feature-gates")
    settings = (each.partition("=") for value in lists for each in value.split(",") if each.strip())
    return {gate.strip(): value.strip().lower() in ("true", "t", "1") for gate, _, value in settings}


def refuse_reserved_flags(arguments: Sequence[str], provider: str, origin: str) -> None:
    for name, value in flag_values(arguments):
        if name in _RESERVED_FLAGS and (name, value) != ("cloud-provider", provider):
            advice = "Choose the provider with --provider" if name == "cloud-provider" else "Leave it out"
            raise InputError(
                f"{origin}: --{name} cannot be given, because scalecheck sets it to connect the program to its own "
                f"cluster and fake cloud. {advice}"
            )


def listed_flags(help_text: str) -> frozenset[str]:
    return frozenset(name.replace("_", "-") for name in _LISTED_FLAG.findall(help_text))


def listed_gates(help_text: str) -> dict[str, bool]:
    """The feature gates with their defaults. A gate that can no longer be turned off is not listed."""
    return {gate: default == "true" for gate, default in _LISTED_GATE.findall(help_text)}


@dataclass
class Program:
    """A build under test. It lasts for the whole run, and remembers what cases have found out about it."""

    component: Component
    command: Sequence[str]
    flags: frozenset[str]
    gates: Mapping[str, bool] = field(default_factory=dict)
    image: Image | None = None
    """Its image, if it runs as a pod. The command is then one inside this image."""
    is_ours: bool = False
    """Whether it is one of the Python subjects, taken because the user named no other."""
    unpacked: Unpacked | None = None
    """If it was taken out of an image, to run as a process."""
    release: str | None = None
    """What it announced when it was last asked. Empty if it announces nothing."""
    has_looped: bool = False
    hung_starts: int = 0

    @property
    def offered(self) -> frozenset[str]:
        """Its flags and its gates."""
        return self.flags | {GATE_PREFIX + gate for gate in self.gates}

    @property
    def own_flags(self) -> dict[str, str]:
        """The flags in the user's command."""
        return dict(flag_values(self.command[1:]))

    def lacking(self, arguments: Sequence[str]) -> list[str]:
        """The flags and gates in these arguments that it does not have."""
        needed = [*_names(arguments), *(GATE_PREFIX + gate for gate in gates_set_by(arguments))]
        return [name for name in dict.fromkeys(needed) if name not in self.offered]

    def arguments(self, *, wiring: Sequence[str], tuning: Sequence[str], case: Sequence[str]) -> list[str]:
        """The whole command line.

        `case` flags are what a case is about, and `wiring` connects the subject to it. `tuning` only saves time, so
        it yields to the case and the user, and old releases go without.
        """
        usable = self.flags - {*self.own_flags, *_names(case), *_names(wiring)}
        return [*self.command, *(flag for flag in tuning if flag_name(flag) in usable), *case, *wiring]


def _names(arguments: Iterable[str]) -> list[str]:
    return [name for name in map(flag_name, arguments) if name]


class Programs:
    """The run's subjects. Each is probed once, when first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._probed: dict[Component, Program] = {}

    def __getitem__(self, component: Component) -> Program:
        if component not in self._probed:
            self._probed[component] = self._probe(component)
        return self._probed[component]

    def is_named(self, component: Component) -> bool:
        """Whether the user gave a command or an image for it."""
        return component.name in self._settings.commands or component.name in self._settings.images

    def _probe(self, component: Component) -> Program:
        settings, option = self._settings, f"--{component.name}"
        unpacked = None
        if image := image_of(component, settings):
            command = list(image.command)
            with run_alone(image) as in_container:
                text = self._help(component, f"{option}-image", in_container, docker_environment())
        else:
            if name := settings.images.get(component.name):
                unpacked = unpack(name, option := f"{option}-image", settings.patience)
                refuse_reserved_flags(unpacked.command[1:], settings.provider, f"{option}: the command of {name}")
            command = [str(unpacked.program), *unpacked.command[1:]] if unpacked else self._command(component)
            text = self._help(component, option, command, child_environment(passed=settings.pass_env))
        is_ours = not self.is_named(component)
        return Program(component, command, listed_flags(text), listed_gates(text), image, is_ours, unpacked)

    def _command(self, component: Component) -> list[str]:
        given = self._settings.commands.get(component.name)
        if given is None:
            if (component, self._settings.provider) == (AUTOSCALER, "aws") and not find_spec("botocore"):
                raise InputError("--provider aws: the Python autoscaler needs botocore; install scalecheck[aws]")
            # -P keeps files in the current folder from shadowing its imports.
            return [sys.executable, "-P", "-m", f"scalecheck_autoscaler.{component.module}"]
        try:
            command = shlex.split(given)
        except ValueError as error:
            raise InputError(f"--{component.name}: cannot split the command into words: {error}") from None
        if not command:
            raise InputError(f"--{component.name}: the command is empty")
        refuse_reserved_flags(command[1:], self._settings.provider, f"--{component.name}")
        return command

    def _help(self, component: Component, option: str, command: list[str], environment: Mapping[str, str]) -> str:
        with scratch_folder() as folder:
            try:
                process = Process("it", [*command, "--help"], folder / "help.txt", environment=environment)
            except OSError as error:
                raise InputError(f"{option}: cannot run {command[0]}: {error.strerror}") from None
            process.name, patience = f"`{process.command}`", Patience(self._settings.patience)
            try:
                while process.wait(TICK) is None:
                    if patience.is_spent:
                        raise InputError(
                            f"{option}: {process.name} hangs: it had not finished after {self._settings.patience:g} s"
                        )
            finally:
                process.kill()
            text = process.read_log()
            if component.telltale_flag not in listed_flags(text):
                verdict = f"this is no {component.title}, because its help lists no --{component.telltale_flag}"
                raise InputError(f"{option}: {verdict}" + (f". {process.describe_exit()}" if process.status else ""))
        return text
