"""`scalecheck run`: pytest, pointed at the shipped suites."""

from ..model.folders import SUITES, cache_folder


def run(*arguments: str) -> int:
    """Run the shipped suites: `scalecheck run [SUITE...] [pytest options]`."""
    import pytest

    return int(pytest.main([*pytest_arguments(), *arguments]))


def pytest_arguments() -> list[str]:
    fixed = ["-p", "scalecheck.plugin.shipped", f"--config-file={SUITES / 'pytest.ini'}", f"--rootdir={SUITES}"]
    # The suites may be installed where nobody can write.
    return [*fixed, "-o", f"cache_dir={cache_folder() / 'pytest'}"]
