"""The command-line options, and the run's settings as read from them."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

import pytest

from ..model.component import COMPONENTS
from ..model.folders import SUITES
from ..model.settings import Settings

CONTROLLER_PID = "scalecheck_controller_pid"
"""In an xdist worker's input."""

_DEFAULTS = Settings()


def declare_settings(add: Callable[..., object]) -> None:
    """Those that pytest shares with the commands that run without it. `add` is argparse's `add_argument`."""
    for component in COMPONENTS:
        add(f"--{component.name}", metavar="CMD", help=f"The {component.title} to test. Default: the Python one.")
        add(f"--{component.name}-image", metavar="IMAGE", help="The same as an image, to be deployed in kind.")
    add(
        "--backend",
        choices=["local", "kind"],
        default=_DEFAULTS.backend,
        help="What runs Kubernetes. Default: %(default)s.",
    )
    add("--kind-image", metavar="IMAGE", help="kind's node image. Default: the stock one for --kubernetes-version.")
    add("--deploy", action="store_true", help="Build the Python subjects into an image, and deploy them in kind.")
    add(
        "--provider",
        choices=["externalgrpc", "clusterapi"],
        default=_DEFAULTS.provider,
        help="How the autoscaler reaches the fake cloud. Default: %(default)s.",
    )
    add(
        "--kubernetes-version",
        metavar="VERSION",
        default=_DEFAULTS.kubernetes_version,
        help="The release of the control plane. Default: %(default)s.",
    )
    add(
        "--kubernetes-bin",
        metavar="DIR",
        type=Path,
        help="Take etcd, kube-apiserver, kube-scheduler and kube-controller-manager from here, not from conda-forge.",
    )
    add(
        "--patience",
        metavar="SECONDS",
        type=positive_number,
        default=_DEFAULTS.patience,
        help="When a wait for the subject gives up; half of it bounds the subject's start. Default: %(default)g.",
    )


def declare(parser: pytest.Parser) -> None:
    add = parser.getgroup("scalecheck", "conformance of Kubernetes autoscalers").addoption
    declare_settings(add)
    add(
        "--expectations",
        metavar="FILE",
        action="append",
        help="Known defects to use instead of upstream's, or `none`. Repeatable.",
    )
    add("--report-dir", metavar="DIR", type=Path, help="Write the report here: HTML, JSON, JUnit XML and Markdown.")
    add("--keep-on-failure", action="store_true", help="Hold the first failed case's cluster open until Ctrl-C.")
    add("--shard", metavar="I/N", type=_shard, help="Run only the Ith of N equal shares of the cases.")


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.replace(" ", "").partition("/")
    if index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count) <= 10_000:
        return int(index), int(count)
    raise argparse.ArgumentTypeError(f"{text!r} is not a shard such as 1/4; they count from 1")


def positive_number(text: str) -> float:
    try:
        if 0 < (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def settings(config: pytest.Config) -> Settings:
    return settings_of(config.option)


def settings_of(option: argparse.Namespace) -> Settings:
    given = {component.name: getattr(option, component.name.replace("-", "_")) for component in COMPONENTS}
    images = {component.name: getattr(option, f"{component.name}-image".replace("-", "_")) for component in COMPONENTS}
    return Settings(
        backend=option.backend,
        kubernetes_version=option.kubernetes_version,
        kubernetes_bin=option.kubernetes_bin,
        provider=option.provider,
        commands={name: command for name, command in given.items() if command is not None},
        patience=option.patience,
        kind_image=option.kind_image,
        deploy=option.deploy,
        images={name: image for name, image in images.items() if image is not None},
    )


def as_arguments(config: pytest.Config) -> list[str]:
    """The options that would give another run the same settings."""
    chosen = settings(config)
    values = {
        name.replace("_", "-"): value
        for name, value in vars(chosen).items()
        if name not in ("commands", "images") and value != getattr(_DEFAULTS, name)
    }
    pairs = [
        *chosen.commands.items(),
        *((f"{name}-image", image) for name, image in chosen.images.items()),
        *values.items(),
        *(("expectations", f) for f in config.option.expectations or ()),
    ]
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in pairs]


def is_conformance_run(config: pytest.Config) -> bool:
    """Whether it is plain before collection that this run is ours."""
    return config.rootpath.resolve() == SUITES or bool(as_arguments(config))


def is_case(item: pytest.Item) -> bool:
    return "scalecheck_stage" in getattr(item, "fixturenames", ())


def selector(argument: str) -> str:
    """One of pytest's paths as `scalecheck run` takes it. It is empty for the shipped suites as a whole."""
    file, colons, name = argument.partition("::")
    if not (path := Path(file).resolve()).is_relative_to(SUITES):
        return argument
    return "/".join(path.relative_to(SUITES).parts) + colons + name


def case_id(item: pytest.Item) -> str:
    """The same wherever the shipped suites are installed and however pytest was started; `scalecheck run` takes it."""
    path = item.path.resolve()
    home = path.relative_to(SUITES) if path.is_relative_to(SUITES) else path
    return f"{home.as_posix()}::{item.nodeid.partition('::')[2]}"
