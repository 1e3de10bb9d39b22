"""What lives as long as one case."""

import contextlib
import tempfile
from collections.abc import Callable
from pathlib import Path


class Scope(contextlib.ExitStack):
    """Ends a case's servers, threads and folders with the case, and tells when one of them has broken."""

    def __init__(self, private_root: Path) -> None:
        super().__init__()
        self._private_root = private_root
        self._checks: list[Callable[[], None]] = []

    def private_folder(self) -> Path:
        """A new folder for credentials."""
        return Path(self.enter_context(tempfile.TemporaryDirectory(dir=self._private_root)))

    def watch(self, *checks: Callable[[], None]) -> None:
        """Each check raises HarnessError once its part of the harness is broken."""
        self._checks += checks

    def check(self) -> None:
        for check in self._checks:
            check()
