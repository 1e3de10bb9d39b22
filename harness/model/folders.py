"""Where scalecheck's own files are."""

import os
from pathlib import Path

import platformdirs

import scalecheck_clusters
import scalecheck_suites

CLUSTERS = Path(scalecheck_clusters.__file__).resolve().parent
SUITES = Path(scalecheck_suites.__file__).resolve().parent


def cache_folder() -> Path:
    return Path(os.environ.get("SCALECHECK_CACHE") or platformdirs.user_cache_dir("scalecheck")).absolute()
