"""Programs from conda-forge, fetched once into the user's cache."""

import asyncio
import contextlib
import hashlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import filelock
import rattler
import rattler.exceptions
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from ..model.errors import HarnessError, InputError
from ..model.folders import cache_folder


def fetch(specs: Sequence[str], programs: Sequence[str]) -> Path:
    """The folder that holds these programs, from packages that match `specs`. With a warm cache it is all local."""
    cache = cache_folder()
    prefix = cache / "programs" / re.sub(r"[^\w.]+", "-", "_".join(specs))
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(cache / "lock"):
            if not _is_whole(prefix, programs):
                _install(specs, prefix, programs)
    except OSError as error:
        raise HarnessError(f"cannot fill the cache in {cache}: {error}. SCALECHECK_CACHE can name another") from None
    return prefix / "bin"


def discard_if_damaged(folder: Path) -> None:
    """Checks the cached programs once one has failed. Checksums would take too long for every run."""
    prefix = folder.parent
    for record in (prefix / "conda-meta").glob("*.json"):
        for entry in rattler.PrefixRecord.from_path(record).paths_data.paths:
            path, expected = prefix / entry.relative_path, entry.sha256_in_prefix or entry.sha256
            if path.parent == folder and expected and not path.is_symlink() and _checksum(path) != expected:
                (prefix / "inventory").unlink(missing_ok=True)
                raise HarnessError(f"{path} is damaged. The next run will fetch it again")


def _checksum(path: Path) -> bytes | None:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
    return None


def _inventory(prefix: Path, programs: Sequence[str]) -> str:
    return "".join(f"{name} {(prefix / 'bin' / name).stat().st_size}\n" for name in programs)


def _is_whole(prefix: Path, programs: Sequence[str]) -> bool:
    """The inventory is written last, so an interrupted download has none, and a cut-off program contradicts it."""
    try:
        return (prefix / "inventory").read_bytes() == _inventory(prefix, programs).encode()
    except FileNotFoundError:
        return False


def _install(specs: Sequence[str], prefix: Path, programs: Sequence[str]) -> None:
    downloads = prefix.parent / "downloads"
    for leftover in (prefix, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    wanted = " and ".join(specs)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    try:
        with Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True)) as progress:
            progress.console.print(f"Fetching {wanted} from conda-forge into {prefix.parent}", markup=False)
            asyncio.run(_download(specs, prefix, downloads, _Reporter(progress)))  # type: ignore[abstract]
    except (rattler.exceptions.SolverError, rattler.exceptions.InvalidMatchSpecError) as error:
        raise InputError(f"conda-forge has no {wanted} for {rattler.Subdir.current()}: {str(error).strip()}") from None
    except (rattler.exceptions.GatewayError, rattler.exceptions.InstallerError) as error:
        raise HarnessError(f"cannot fetch {wanted} from conda-forge: {error}") from None
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    (prefix / "inventory").write_text(_inventory(prefix, programs))


async def _download(specs: Sequence[str], prefix: Path, downloads: Path, reporter: "_Reporter") -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    reporter.expect(len(records))
    await rattler.install(records, prefix, cache_dir=downloads / "packages", reporter=reporter)


class _Reporter(rattler.InstallerReporter):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("packages", total=None)

    def expect(self, packages: int) -> None:
        self._progress.update(self._task, total=packages)

    def on_link_complete(self, index: int) -> None:
        self._progress.advance(self._task)
