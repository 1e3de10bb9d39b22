"""The command-line options, declared once for pytest and for the commands that run without it."""

import argparse
import dataclasses
import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..model.component import COMPONENTS
from ..model.settings import Settings
from ..providers.registry import PROVIDERS

_DEFAULTS = Settings()


def positive_number(text: str) -> float:
    try:
        if 0 < (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def count(text: str) -> int:
    if text.isdecimal() and int(text) >= 1:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")


def _shard(text: str) -> tuple[int, int]:
    index, _, total = text.replace(" ", "").partition("/")
    if index.isdecimal() and total.isdecimal() and 1 <= int(index) <= int(total) <= 10_000:
        return int(index), int(total)
    raise argparse.ArgumentTypeError(f"{text!r} is not a shard such as 1/4; they count from 1")


def _variable(text: str) -> str:
    if text.isidentifier():
        return text
    raise argparse.ArgumentTypeError("give only the variable's name, and set its value in your environment")


def _source(text: str) -> str:
    """A number, or an address without its scheme and without what a browser adds after the number."""
    if found := re.fullmatch(r"#?(\d+)|(?:https?://)?(\S+?/(?:pull|issues)/\d+)(?:[/#?]\S*)?", text.strip().lower()):
        return found[1] or found[2]
    raise argparse.ArgumentTypeError(f"{text!r} is neither the number nor the address of a pull request or an issue")


SETTINGS: dict[str, dict[str, Any]] = {
    **{
        each.name: {"metavar": "CMD", "help": f"The {each.title} to test. Default: the Python one."}
        for each in COMPONENTS
    },
    **{
        f"{each.name}-image": {"metavar": "IMAGE", "help": f"The {each.title} to test, as an image."}
        for each in COMPONENTS
    },
    "pass-env": {
        "metavar": "NAME",
        "action": "append",
        "type": _variable,
        "help": "An environment variable that the subjects inherit. Repeatable.",
    },
    "provider": {
        "choices": list(PROVIDERS),
        "help": f"How the autoscaler reaches the fake cloud. Default: {_DEFAULTS.provider}.",
    },
    "backend": {"choices": ["local", "kind"], "help": f"What runs Kubernetes. Default: {_DEFAULTS.backend}."},
    "kubernetes-version": {
        "metavar": "VERSION",
        "help": f"The release of the control plane. Default: {_DEFAULTS.kubernetes_version}.",
    },
    "kubernetes-bin": {
        "metavar": "DIR",
        "type": Path,
        "help": "Take etcd, kube-apiserver, kube-scheduler and kube-controller-manager from here, not conda-forge.",
    },
    "kind-image": {"metavar": "IMAGE", "help": "kind's node image. Default: the stock one for --kubernetes-version."},
    "deploy": {"action": "store_true", "help": "Build the Python subjects into an image, and deploy them in kind."},
    "patience": {
        "metavar": "SECONDS",
        "type": positive_number,
        "help": f"How long a subject may show no progress before a wait gives up. Default: {_DEFAULTS.patience:g}.",
    },
}
"""argparse's keywords for each option that `Settings` holds."""

FOR_CASES: dict[str, dict[str, Any]] = {
    "expectations": {
        "metavar": "FILE",
        "action": "append",
        "help": "A file of known defects, `shipped` for upstream's, or `none`. Repeatable. Default: shipped.",
    },
    "report-dir": {
        "metavar": "DIR",
        "type": Path,
        "help": "Write the report here: HTML, JSON, JUnit XML and Markdown.",
    },
    "keep-on-failure": {"action": "store_true", "help": "Hold the first failed case's cluster open until Ctrl-C."},
    "source": {
        "metavar": "NUMBER",
        "action": "append",
        "type": _source,
        "help": "Run only the cases that come from this pull request or issue. It can be an address. Repeatable.",
    },
    "shard": {"metavar": "I/N", "type": _shard, "help": "Run only the Ith of N equal shares of the cases."},
}
"""argparse's keywords for the options that only a run of cases has."""

OPTIONS = SETTINGS | FOR_CASES


def destination(name: str) -> str:
    """pytest keeps all plugins' options in one namespace, where a plain name could be another project's too."""
    return f"scalecheck_{name.replace('-', '_')}"


def declare(add: Callable[..., object], names: Iterable[str], *, prefix: str = "--") -> None:
    """`add` is argparse's `add_argument`, or pytest's `addoption`."""
    for name in names:
        add(prefix + name, dest=destination(name), default=None, **OPTIONS[name])


def value(given: argparse.Namespace, name: str) -> Any:
    """None unless the user gave the option."""
    return getattr(given, destination(name), None)


def settings_of(given: argparse.Namespace) -> Settings:
    chosen = {name: value(given, name) for name in SETTINGS if value(given, name) is not None}
    commands = {each.name: chosen.pop(each.name) for each in COMPONENTS if each.name in chosen}
    images = {each.name: chosen.pop(f"{each.name}-image") for each in COMPONENTS if f"{each.name}-image" in chosen}
    fields = {name.replace("-", "_"): each for name, each in chosen.items()}
    return dataclasses.replace(_DEFAULTS, commands=commands, images=images, **fields)
