"""How the VPA's programs are made quick. None of this changes what they decide."""

TUNING = ("--kube-api-qps=1000", "--kube-api-burst=1000")
RECOMMENDER_INTERVAL = "--recommender-interval=2ms"
# Upstream's updater abandons a loop that outlasts its interval, so this one must leave time for a call or two.
UPDATER_INTERVAL = "--updater-interval=15ms"

WITHOUT_LEASE = "--use-admission-controller-status=false"
LEASE = "vpa-admission-controller"
UPDATER_LOOPS = "vpa_updater_execution_latency_seconds_count"

IN_PLACE_MODE = "InPlaceOrRecreate"
"""Also the name of its feature gate."""
