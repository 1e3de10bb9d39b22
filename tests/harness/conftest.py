import sys

import pytest


@pytest.fixture
def scalecheck(pytester):
    return lambda *arguments: pytester.run(sys.executable, "-m", "scalecheck.cli", *arguments, timeout=300)


@pytest.fixture
def build(pytester):
    """Writes a script that stands for someone's build. `$REAL` in its two parts is one of the Python subjects."""

    def write(on_help="$REAL --help", on_start='exec $REAL "$@"', *, release=None, module="cluster", name="build"):
        banner = f'echo "I0101 main.go:1] Cluster Autoscaler {release}"; ' if release else ""
        (path := pytester.path / name).write_text(
            f'#!/bin/sh\nREAL="{sys.executable} -m scalecheck_autoscaler.{module}"\n'
            f'case "$*" in *--help*) {on_help};; *) {banner}{on_start};; esac\n'
        )
        path.chmod(0o755)
        return str(path)

    return write
