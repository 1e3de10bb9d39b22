"""Settings for the project's own tests. The suites have their own root, `suites/`."""

from hypothesis import HealthCheck, settings

pytest_plugins = ["pytester"]

# Seeded and untimed, so that a result never depends on the run or on the machine's load.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
