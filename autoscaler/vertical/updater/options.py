"""The updater's flags."""

from ...runtime.flags import boolean, custom, duration, integer, number, parse_address, string
from ..options import UNIMPLEMENTED, LoopFlags


class Options(LoopFlags):
    unimplemented = UNIMPLEMENTED

    address = custom(parse_address, "127.0.0.1:8943", "Where /metrics and /health-check are served")
    leader_elect_resource_name = string("vpa-updater", "Name of that Lease")
    updater_interval = duration("1m", "Time between loops", minimum=0.001)
    use_admission_controller_status = boolean(True, "Act only while the admission controller renews its Lease")

    pod_update_threshold = number(0.1, "Least relative change for which a pod within its bounds is updated", minimum=0)
    in_recommendation_bounds_eviction_lifetime_threshold = duration("12h", "Least age of such a pod")
    evict_after_oom_threshold = duration("10m", "A container OOM-killed sooner than this after its start is updated")

    min_replicas = integer(2, "Live pods that a controller needs before any is disturbed", minimum=0)
    eviction_tolerance = number(0.5, "Share of a controller's replicas that may be down", minimum=0, maximum=1)
    eviction_rate_limit = number(-1, "Evictions a second, and resizes a second; 0 or less means no limit")
    eviction_rate_burst = integer(1, "Evictions, and resizes, that may happen at once above that rate", minimum=0)
    in_place_skip_disruption_budget = boolean(False, "Resizes that restart nothing count as no disruption")
