"""`scalecheck run`: pytest, pointed at the shipped suites."""

from ..model.folders import SUITES, cache_folder


def run(*arguments: str) -> int:
    """Run the shipped suites: `scalecheck run [SUITE...] [pytest options]`."""
    import pytest

    fixed = ["-p", "scalecheck.plugin.shipped", "-c", str(SUITES / "pytest.ini"), f"--rootdir={SUITES}"]
    # The suites may be installed where nobody can write.
    return int(pytest.main([*fixed, "-o", f"cache_dir={cache_folder() / 'pytest'}", *arguments]))
