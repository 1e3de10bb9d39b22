"""Runs scalecheck's commands as a user would."""

import contextlib
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import kubernetes
import pytest

SCALECHECK = [sys.executable, "-m", "scalecheck.cli"]
TIMEOUT = 600


def scalecheck(*arguments, **options):
    return subprocess.run(
        [*SCALECHECK, *map(str, arguments)], capture_output=True, text=True, timeout=TIMEOUT, **options
    )


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        watchdog = threading.Timer(TIMEOUT, process.kill)  # Reading its output would otherwise wait for ever.
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def await_line(process, text):
    seen = []
    for line in process.stdout:
        if text in line:
            return line.strip()
        seen.append(line)
    pytest.fail(f"it ended without printing {text!r}:\n{''.join(seen)}")


def client_of(process):
    kubeconfig = Path(shlex.split(await_line(process, "export KUBECONFIG="))[1].partition("=")[2])
    return kubeconfig, kubernetes.config.new_client_from_config(str(kubeconfig), persist_config=False)
