"""How the VPA's programs are made quick. None of this changes what they decide."""

_UNHURRIED_CLIENT = ("--kube-api-qps=1000", "--kube-api-burst=1000")

RECOMMENDER_TUNING = (*_UNHURRIED_CLIENT, "--recommender-interval=2ms")
# Upstream's updater abandons a loop that outlasts its interval, so this one must leave time for a call or two.
UPDATER_TUNING = (*_UNHURRIED_CLIENT, "--updater-interval=15ms")
ADMISSION_TUNING = _UNHURRIED_CLIENT

WITHOUT_LEASE = "--use-admission-controller-status=false"
LEASE = "vpa-admission-controller"
UPDATER_LOOPS = "vpa_updater_execution_latency_seconds_count"

IN_PLACE_TELLTALE = "feature-gates"
"""The flag that came in the same release as mode InPlaceOrRecreate."""
