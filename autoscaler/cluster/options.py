"""The command line: upstream's flag names, with the defaults of its 1.36 release."""

from typing import NamedTuple

from ..runtime import flags
from ..runtime.flags import FlagError, boolean, choice, custom, duration, integer, number, repeated, string

EXPANDERS = ("random", "most-pods", "least-waste", "least-nodes", "price", "priority", "grpc")


class Range(NamedTuple):
    minimum: int
    maximum: int


def _range(text: str) -> Range:
    bounds = text.split(":")
    if len(bounds) != 2 or not all(bound.isdecimal() for bound in bounds) or int(bounds[0]) > int(bounds[1]):
        raise ValueError("expected min:max with 0 <= min <= max")
    return Range(int(bounds[0]), int(bounds[1]))


def _gpu_range(text: str) -> tuple[str, Range]:
    gpu_type, _, bounds = text.partition(":")
    if not gpu_type or bounds.count(":") != 1:
        raise ValueError("expected type:min:max")
    return gpu_type, _range(bounds)


def _named_range(text: str) -> tuple[str, Range]:
    *bounds, name = text.split(":", 2)
    if len(bounds) != 2 or not name:
        raise ValueError("expected min:max:name")
    return name, _range(":".join(bounds))


def _expanders(text: str) -> tuple[str, ...]:
    names = tuple(text.split(","))
    for name in names:
        if name not in EXPANDERS:
            raise ValueError(f"expander {name!r} is not supported; choose from {', '.join(EXPANDERS)}")
    if len(set(names)) < len(names):
        raise ValueError("an expander is named more than once")
    if "random" in names[:-1]:
        raise ValueError("random leaves one option, so it can only come last")
    return names


def _drain_stage(text: str) -> tuple[int, int]:
    priority, colon, seconds = text.partition(":")
    if not colon or not seconds.isdecimal():
        raise ValueError("expected priority:seconds")
    return int(priority), int(seconds)


class Options(flags.ElectionFlags):
    # Wiring
    cloud_provider = choice("externalgrpc", ["externalgrpc", "clusterapi", "aws"], "The cloud provider")
    cloud_config = string("", "Path of the provider's configuration file; for clusterapi, a kubeconfig")
    clusterapi_cloud_config_authoritative = boolean(False, "Never take --kubeconfig for the management cluster")
    node_group_auto_discovery = repeated(str, "Which groups to scale: clusterapi:key=value,... or asg:tag=key,...")
    nodes = repeated(_named_range, "An Auto Scaling group to scale, with its bounds, as min:max:name")
    aws_use_static_instance_list = boolean(False, "Has no effect: EC2 is asked about each type that is needed")
    namespace = string("kube-system", "Namespace of the ConfigMaps and the Lease")
    address = custom(flags.parse_address, "127.0.0.1:8085", "Where /metrics and /health-check are served")
    leader_elect_resource_name = string("cluster-autoscaler", "Name of the Lease")
    kube_client_qps = number(5, "Sustained requests a second to the API server")
    kube_client_burst = integer(10, "Requests to the API server in one burst", minimum=1)
    kube_api_content_type = choice("application/json", ["application/json"], "Encoding of API requests")
    log_file = string("", "Append the log to this file, unless --logtostderr is on")
    logtostderr = boolean(True, "Log to standard error, and to no file")  # type: ignore[assignment]
    alsologtostderr = boolean(False, "Log to standard error as well as to --log-file")

    # The loop and its reports
    scan_interval = duration("10s", "Pause between loops")
    frequent_loops_enabled = boolean(True, "Skip the pause after a scaling or when a pod turns unschedulable")
    max_inactivity = duration("10m", "Time without a loop after which /health-check fails")
    max_failing_time = duration("15m", "Time without a successful loop after which /health-check fails")
    max_startup_time = duration("20m", "The least that those two allow until a loop has succeeded")
    write_status_configmap = boolean(True, "Keep a status ConfigMap")
    status_heartbeat = duration("0s", "Least time before a status that has not changed is written again")
    status_config_map_name = string("cluster-autoscaler-status", "Name of the status ConfigMap")
    record_duplicated_events = boolean(False, "Record an event even if a like one is under five minutes old")
    emit_per_nodegroup_metrics = boolean(False, "Export metrics for each node group")
    node_removal_latency_tracking_enabled = boolean(False, "Export how long unneeded nodes outlast their timers")
    max_node_skip_eval_time_tracker_enabled = boolean(False, "Export how long a candidate has gone unsimulated")
    scaleup_simulation_for_skipped_node_groups_enabled = boolean(
        False, "Tell pods if a full group would not fit anyway"
    )
    debugging_snapshot_enabled = boolean(False, "Serve /snapshotz, which has every node and pod")

    # Choice of group
    expander = custom(_expanders, "least-waste", f"Comma-separated ways to choose a group: {', '.join(EXPANDERS)}")
    grpc_expander_url = string("", "Address of the server that the grpc expander asks")
    grpc_expander_cert = string("", "Path of the certificate by which that server is trusted")
    balance_similar_node_groups = boolean(False, "Share a scale-up among similar groups")
    balancing_label = repeated(str, "Judge similarity by this label alone")
    balancing_ignore_label = repeated(str, "A further label that similar groups may differ in")
    memory_difference_ratio = number(0.015, "How far similar groups' memory capacity may differ", minimum=0)
    max_allocatable_difference_ratio = number(0.05, "How far similar groups' allocatable may differ", minimum=0)
    max_free_difference_ratio = number(0.05, "How far similar groups' free resources may differ", minimum=0)

    # Scale-up
    new_pod_scale_up_delay = duration("0s", "Age below which a pod causes no scale-up")
    expendable_pods_priority_cutoff = integer(-10, "Pods of lower priority neither add nor hold nodes")
    scale_up_from_zero = boolean(True, "Act even when the cluster has no ready node")
    enforce_node_group_min_size = boolean(False, "Grow groups that are under their minimum")
    force_ds = boolean(False, "Expect every matching DaemonSet on a new node, even if the group's nodes lack it")
    parallel_scale_up = boolean(False, "Grow the groups of one scale-up at the same time")
    salvo_scale_up = boolean(False, "Make one scale-up after another in a loop, while pods are left")
    salvo_scale_up_budget = duration("1m", "Time after which no further scale-up of a salvo begins")
    estimator = choice("binpacking", ["binpacking"], "How the number of new nodes is found")
    fastpath_binpacking_enabled = boolean(False, "Has no effect: alike pods are always packed a node at a time")
    max_binpacking_time = duration("5m", "Time after which a scale-up chooses among the options found so far")
    max_nodegroup_binpacking_duration = duration("10s", "Time after which no further node is added to an option")
    scale_from_unschedulable = boolean(False, "Expect new nodes to be uncordoned, even if their only model is not")
    scheduler_config_file = string("", "Path of the scheduler's KubeSchedulerConfiguration")
    allowed_scheduler_names = repeated(str, "The only schedulers whose pending pods count", commas=True)
    bypassed_scheduler_names = repeated(str, "Schedulers whose verdict on a pod is not waited for", commas=True)
    max_nodes_total = integer(0, "Most nodes in the cluster; 0 for no limit", minimum=0)
    cores_total = custom(_range, "0:320000", "Least and most cores in the cluster, as min:max")
    memory_total = custom(_range, "0:6400000", "Least and most GiB of memory in the cluster, as min:max")
    gpu_total = repeated(_gpu_range, "Least and most GPUs of one type in the cluster, as type:min:max")
    node_info_cache_expire_time = duration("87600h", "How long a node that has gone serves as its group's template")
    max_nodes_per_scaleup = integer(1000, "Most nodes added at once; 0 for no limit", minimum=0)
    enable_dynamic_resource_allocation = boolean(True, "Simulate DRA's claims and devices; cannot be turned off")
    enable_csi_node_aware_scheduling = boolean(False, "Wait for the CSI drivers that a group's other nodes have")

    # Requests, buffers, quotas and proactive scale-up
    enable_provisioning_requests = boolean(False, "Answer ProvisioningRequests")
    provisioning_request_initial_backoff_time = duration("1m", "First wait before a refused request is retried")
    provisioning_request_max_backoff_time = duration("10m", "Longest such wait")
    provisioning_request_max_backoff_cache_size = integer(1000, "Most waits remembered; 0 for no limit", minimum=0)
    check_capacity_batch_processing = boolean(False, "Answer several check-capacity requests in one loop")
    check_capacity_provisioning_request_max_batch_size = integer(10, "Most requests in a batch", minimum=1)
    check_capacity_provisioning_request_batch_timebox = duration("10s", "Time after which a batch takes no more")
    check_capacity_processor_instance = string("", "Answer only the check-capacity requests that have this name")
    capacity_buffer_controller_enabled = boolean(False, "Work out the pod and the size of each CapacityBuffer")
    capacity_buffer_pod_injection_enabled = boolean(False, "Keep room for the CapacityBuffers that are ready")
    capacity_buffer_pod_dry_run_enabled = boolean(True, "Have the API server admit a buffer's pod in a dry run")
    capacity_quotas_enabled = boolean(False, "Keep scale-ups within CapacityQuotas")
    enable_proactive_scaleup = boolean(False, "Add nodes for replicas that no scheduler has judged yet")
    pod_injection_limit = integer(5000, "Most pods in a scale-up, up to which such replicas are added", minimum=0)

    # Failures
    max_node_provision_time = duration("15m", "How long a requested node may take to arrive")
    max_node_startup_time = duration("15m", "How long a registered node may take to become ready")
    initial_node_group_backoff_duration = duration("5m", "First backoff of a group that failed to grow")
    max_node_group_backoff_duration = duration("30m", "Longest backoff")
    node_group_backoff_reset_timeout = duration("3h", "Time after the last failure at which backoff starts afresh")
    ok_total_unready_count = integer(3, "Unready nodes that are tolerated whatever their share", minimum=0)
    max_total_unready_percentage = number(45, "Share of unready nodes above which autoscaling halts", minimum=0)
    force_delete_unregistered_nodes = boolean(False, "Delete unregistered instances even below a group's minimum")

    # Taints
    startup_taint = repeated(str, "Key of a taint that marks a node as still starting")
    startup_taint_prefix = repeated(str, "Key prefix of taints that mark a node as still starting")
    ignore_taint = repeated(str, "Older name for a start-up taint")
    status_taint = repeated(str, "Key of a taint that new nodes are not expected to have")

    # Choosing nodes to remove
    scale_down_enabled = boolean(True, "Remove unneeded nodes")
    scale_down_unready_enabled = boolean(True, "Remove unready nodes too")
    scale_down_unneeded_time = duration("10m", "How long a node is unneeded before it is removed")
    scale_down_unready_time = duration("20m", "How long an unready node is unneeded before it is removed")
    scale_down_delay_after_add = duration("10m", "Pause in scale-down after a scale-up")
    scale_down_delay_after_delete = duration("0s", "Pause in scale-down after a removal")
    scale_down_delay_after_failure = duration("3m", "Pause in scale-down after a failed removal")
    scale_down_delay_type_local = boolean(False, "Apply those pauses to the group concerned only")
    unremovable_node_recheck_timeout = duration("5m", "How long a node that could not be drained is left alone")
    node_deletion_candidate_ttl = duration("0s", "Age up to which a soft taint's time is taken over at start-up")
    scale_down_simulation_timeout = duration("30s", "Time after which a loop simulates no further removal")
    scale_down_non_empty_candidates_count = integer(30, "Has no effect, as upstream since 1.32")
    scale_down_candidates_pool_ratio = number(0.1, "Has no effect, as upstream since 1.32")
    scale_down_candidates_pool_min_count = integer(50, "Has no effect, as upstream since 1.32")
    scale_down_utilization_threshold = number(0.5, "Utilisation up to which a node may be removed", minimum=0)
    scale_down_gpu_utilization_threshold = number(0.5, "The same for GPU nodes, judged on GPUs alone", minimum=0)
    ignore_daemonsets_utilization = boolean(False, "Leave DaemonSet pods out of utilisation")
    ignore_mirror_pods_utilization = boolean(False, "Leave mirror pods out of utilisation")
    skip_nodes_with_system_pods = boolean(True, "Keep nodes with kube-system pods that have no disruption budget")
    skip_nodes_with_local_storage = boolean(True, "Keep nodes with pods that use hostPath or emptyDir on disk")
    skip_nodes_with_custom_controller_pods = boolean(True, "Keep nodes with pods of custom controllers")
    min_replica_count = integer(0, "Keep nodes with pods of ReplicaSets that have fewer replicas", minimum=0)
    blocking_system_pod_distruption_timeout = duration("1h", "Age at which a kube-system pod stops holding its node")

    # Removing them
    max_scale_down_parallelism = integer(10, "Most nodes being removed at once", minimum=0)
    max_empty_bulk_delete = integer(10, "Deprecated name of the scale-down parallelism", minimum=0)
    max_drain_parallelism = integer(1, "Most nodes being drained at once", minimum=0)
    max_graceful_termination_sec = integer(600, "Longest grace period of an evicted pod", minimum=0)
    drain_priority_config = repeated(_drain_stage, "Drain in stages, as priority:seconds,...", commas=True)
    max_pod_eviction_time = duration("2m", "How long a refused eviction is retried")
    node_deletion_delay_timeout = duration("2m", "How long a delay-deletion annotation is honoured")
    node_delete_delay_after_taint = duration("5s", "Pause between tainting a node and draining it")
    dynamic_node_delete_delay_after_taint_enabled = boolean(False, "Make that pause twice the taint's time to spread")
    node_deletion_batcher_interval = duration("0s", "How long a group's deletions are gathered into one call")
    max_bulk_soft_taint_count = integer(10, "Most soft taints changed in a loop; 0 for no soft taints", minimum=0)
    max_bulk_soft_taint_time = duration("3s", "Most time spent on soft taints in a loop")
    daemonset_eviction_for_empty_nodes = boolean(False, "Evict DaemonSet pods from empty nodes")
    daemonset_eviction_for_occupied_nodes = boolean(True, "Evict DaemonSet pods from drained nodes")
    cordon_node_before_terminating = boolean(True, "Cordon a node as well as tainting it")

    unimplemented = frozenset(
        """
        async-node-groups cluster-name feature-gates force-delete-failed-nodes kubernetes parallel-drain profiling
        regional user-agent
        """.split()  # noqa: SIM905
    )

    def validate(self) -> None:
        super().validate()
        if self.drain_priority_config and self.given("max-graceful-termination-sec"):
            raise FlagError("--drain-priority-config cannot be used with --max-graceful-termination-sec")
        if self.node_group_auto_discovery and self.cloud_provider == "externalgrpc":
            raise FlagError("--node-group-auto-discovery needs --cloud-provider=clusterapi or aws")
        if not self.enable_dynamic_resource_allocation:
            raise FlagError("--enable-dynamic-resource-allocation cannot be turned off")
        if "grpc" in self.expander and not (self.grpc_expander_url and self.grpc_expander_cert):
            raise FlagError("--expander=grpc needs --grpc-expander-url and --grpc-expander-cert")
        if self.allowed_scheduler_names and set(self.bypassed_scheduler_names) - set(self.allowed_scheduler_names):
            raise FlagError("--bypassed-scheduler-names must all be among --allowed-scheduler-names")
        if self.nodes and self.cloud_provider != "aws":
            raise FlagError("--nodes needs --cloud-provider=aws")
        if self.balancing_label and self.balancing_ignore_label:
            raise FlagError("--balancing-label cannot be used with --balancing-ignore-label")

    @property
    def has_capacity_features(self) -> bool:
        buffers = self.capacity_buffer_controller_enabled or self.capacity_buffer_pod_injection_enabled
        return (
            buffers
            or self.enable_provisioning_requests
            or self.capacity_quotas_enabled
            or self.enable_proactive_scaleup
        )

    @property
    def deletion_parallelism(self) -> int:
        """Either of the two flags alone sets the limit; with both, the larger wins."""
        values = {
            "max-empty-bulk-delete": self.max_empty_bulk_delete,
            "max-scale-down-parallelism": self.max_scale_down_parallelism,
        }
        given = [value for name, value in values.items() if self.given(name)]
        return max(given, default=self.max_scale_down_parallelism)

    def warnings(self) -> list[str]:
        warnings = [] if self.scale_down_enabled else ["--scale-down-enabled is deprecated"]
        if not self.given("max-empty-bulk-delete"):
            return warnings
        warnings.append("--max-empty-bulk-delete is deprecated; use --max-scale-down-parallelism")
        if self.given("max-scale-down-parallelism") and self.max_empty_bulk_delete != self.max_scale_down_parallelism:
            warnings.append(
                f"--max-empty-bulk-delete={self.max_empty_bulk_delete} conflicts with "
                f"--max-scale-down-parallelism={self.max_scale_down_parallelism}; using the larger"
            )
        return warnings
