"""Starts any subject, and keeps watch over it."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from ..model.errors import BrokenSubjectError, InputError, SubjectError
from ..model.network import Port
from ..process.supervisor import Process
from .program import Program, flag_values
from .site import Site

# Upstream's programs announce themselves at verbosity 1, and have no --version.
_BANNER = re.compile(r"\] \"?(?:Starting )?(?:Cluster|Vertical Pod) Autoscaler[^\d\n]*(\d+\.\d+\.\d+)")
# From a panic, a fatal line or a traceback onward, or else the last line.
_LAST_WORDS = re.compile(r"^(?:panic: |fatal error: |F\d{4} |Traceback )(?s:.*)|^.+\Z", re.MULTILINE)
_VERBOSE = "--v=4"
_HTTP_TIMEOUT = 10
_TIME_TO_EXIT = 10  # Seconds.


def command_line(
    program: Program, site: Site, port: Port, *, wiring: Sequence[str], tuning: Sequence[str], case: Sequence[str]
) -> list[str]:
    """`wiring` is the provider's or the webhook's. The way to the API server and the metrics' port are added."""
    connected = [*wiring, *site.api_flags, f"--address={port.address.listen}:{port.number}"]
    if lacking := program.lacking(connected):
        raise SubjectError(f"this {program.component.title} has no --{lacking[0]}, which every release has")
    return program.arguments(wiring=connected, tuning=[_VERBOSE, *tuning], case=case)


class Subject:
    """One run of a program."""

    def __init__(
        self,
        program: Program,
        *,
        site: Site,
        log: Path,
        wiring: Sequence[str],
        tuning: Sequence[str],
        case: Sequence[str],
        on_exit: Callable[[], None],
    ) -> None:
        self.program = program
        self.title = f"the {program.component.title}"
        self.may_exit = False
        self._port = site.port()
        self._release: str | None = None
        command = command_line(program, site, self._port, wiring=wiring, tuning=tuning, case=case)
        self.flags = dict(flag_values(command[1:]))
        """The last value of each flag that it was started with."""
        try:
            self.process = site.start(self.title, command, log, on_exit)
        except OSError as error:
            raise InputError(f"--{program.component.name}: cannot run {command[0]}: {error.strerror}") from None

    @property
    def is_running(self) -> bool:
        return self.process.status is None

    def check(self) -> None:
        if not (self.is_running or self.may_exit):
            last_words = _LAST_WORDS.search(self.process.log_tail())
            cause = f"{self.process.ending}: {last_words[0] if last_words else ''}"
            raise BrokenSubjectError(self.process.describe_exit(), cause)

    def kill(self) -> None:
        self.may_exit = True
        self.process.kill()

    def end(self) -> None:
        """Ends it after its case. A Go build that counts its coverage writes the counts only if it exits by itself."""
        self.may_exit = True
        if os.environ.get("GOCOVERDIR") and isinstance(self.process, Process) and self.is_running:
            self.process.terminate()
            self.process.wait(_TIME_TO_EXIT)
        self.process.kill()

    @property
    def log(self) -> str:
        return self.process.read_log()

    @property
    def release(self) -> str | None:
        """The upstream release that it claims to be."""
        if self._release is None and (banner := _BANNER.search(self.log)):
            self._release = banner[1]
        return self._release

    def http_get(self, path: str) -> urllib3.BaseHTTPResponse:
        with urllib3.HTTPConnectionPool(*self._port.from_harness, timeout=_HTTP_TIMEOUT, retries=False) as pool:
            try:
                return pool.request("GET", path)
            except urllib3.exceptions.HTTPError as error:
                self.check()
                raise SubjectError(f"{self.title} did not answer GET {path}: {error}") from None

    def metric(self, name: str, **labels: str) -> float | None:
        """The sum of the series that have these labels, or None if there is none."""
        lines = [line for line in self.http_get("/metrics").data.decode().splitlines() if line.startswith(name)]
        values = [
            sample.value
            for family in text_string_to_metric_families("\n".join(lines))
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None
