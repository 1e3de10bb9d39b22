"""Where scalecheck's own files are."""

import importlib.util
import os
from pathlib import Path

import platformdirs


def _folder_of(package: str) -> Path:
    """Finds a package without importing it, because pytest warns about a plugin that was imported too early."""
    spec = importlib.util.find_spec(package)
    assert spec
    assert spec.origin
    return Path(spec.origin).resolve().parent


CLUSTERS = _folder_of("scalecheck_clusters")
SUBJECTS_PACKAGE = "scalecheck_autoscaler"
SUBJECTS = _folder_of(SUBJECTS_PACKAGE)
SUITES = _folder_of("scalecheck_suites")


def cache_folder() -> Path:
    return Path(os.environ.get("SCALECHECK_CACHE") or platformdirs.user_cache_dir("scalecheck")).absolute()
