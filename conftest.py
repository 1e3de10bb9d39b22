"""Settings for the project's own tests. The suites have their own root, `suites/`."""

import os

from hypothesis import HealthCheck, settings

from scalecheck.model.folders import cache_folder

pytest_plugins = ["pytester"]

# Seeded and untimed, so that a result never depends on the run or on the machine's load.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# pytester gives its runs a new home folder, in which each would fetch the control plane again.
os.environ["SCALECHECK_CACHE"] = str(cache_folder())
