"""Starts any subject, and keeps watch over it."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from ..model.errors import InputError, SubjectError
from .program import Program
from .site import Site

# Upstream's programs announce themselves at verbosity 1, and have no --version.
_BANNER = re.compile(r"\] \"?(?:Starting )?(?:Cluster|Vertical Pod) Autoscaler[^\d\n]*(\d+\.\d+\.\d+)")
_VERBOSE = "--v=4"
_HTTP_TIMEOUT = 10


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
        connected = [*wiring, *site.api_flags, f"--address={self._port.address.listen}:{self._port.number}"]
        command = program.arguments(wiring=connected, tuning=[_VERBOSE, *tuning], case=case)
        if program.hang:
            raise SubjectError(f"not started, because it hung in an earlier case: {program.hang}")
        try:
            self.process = site.start(self.title, command, log, on_exit)
        except OSError as error:
            raise InputError(f"--{program.component.name}: cannot run {command[0]}: {error.strerror}") from None

    def check(self) -> None:
        if self.process.status is not None and not self.may_exit:
            raise SubjectError(self.process.describe_exit())

    def kill(self) -> None:
        self.may_exit = True
        self.process.kill()

    @property
    def log(self) -> str:
        return self.process.read_log()

    @property
    def release(self) -> str | None:
        """The upstream release that it claims to be."""
        banner = _BANNER.search(self.log)
        return banner[1] if banner else None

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
