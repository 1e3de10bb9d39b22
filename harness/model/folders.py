"""Where scalecheck's own files are."""

import importlib.util
import os
from pathlib import Path

import platformdirs


def _folder_of(package: str) -> Path:
    """Without importing it: pytest warns about a plugin's package that was imported before it could be rewritten."""
    spec = importlib.util.find_spec(package)
    assert spec
    assert spec.origin
    return Path(spec.origin).resolve().parent


CLUSTERS = _folder_of("scalecheck_clusters")
SUITES = _folder_of("scalecheck_suites")


def cache_folder() -> Path:
    return Path(os.environ.get("SCALECHECK_CACHE") or platformdirs.user_cache_dir("scalecheck")).absolute()
