# Where released Cluster Autoscalers depart from the behaviour that the cases intend.
# Under `cases`, each id has text that the failure must contain. In `flags` it reads first batch/deletions in flight.
version: 1
defects:
  - component: autoscaler
    releases: [">=1.25,<1.28"]
    reason: the check for which flag was given always says no, so the other flag stays at 10 and caps the batch
    link: https://github.com/kubernetes/autoscaler/pull/5890
    cases:
      flags/test_bulk_delete.py::test_one_flag_sets_both[E-3]: "'3/10' =="
      flags/test_bulk_delete.py::test_one_flag_sets_both[E-25]: "'10/10' =="
      flags/test_bulk_delete.py::test_one_flag_sets_both[P-25]: "'10/25' =="

  - component: autoscaler
    releases: [">=1.25,<1.28"]
    reason: with both flags given, a batch is held to the smaller
    link: https://github.com/kubernetes/autoscaler/issues/5870
    cases:
      flags/test_bulk_delete.py::test_both_flags_give_the_larger[3-11]: "'3/11' =="
      flags/test_bulk_delete.py::test_both_flags_give_the_larger[11-3]: "'3/3' =="
      flags/test_bulk_delete.py::test_both_flags_give_the_larger[10-3]: "'3/3' =="
      flags/test_bulk_delete.py::test_both_flags_give_the_larger[3-10]: "'3/10' =="

  - component: autoscaler
    releases: [">=1.25,<1.28"]
    reason: the old planner forgets every node that it picks, including those that the parallelism limit then cuts
    link: https://github.com/kubernetes/autoscaler/issues/5870
    cases:
      flags/test_bulk_delete.py::test_nodes_cut_from_a_batch_keep_their_timers: "0 == 3"

  - component: autoscaler
    releases: [">=1.28,<1.33"]
    reason: --max-empty-bulk-delete is accepted and ignored
    link: https://github.com/kubernetes/autoscaler/pull/5890
    cases:
      flags/test_bulk_delete.py::test_one_flag_sets_both[E-3]: "'10/10' =="
      flags/test_bulk_delete.py::test_one_flag_sets_both[E-25]: "'10/10' =="
      flags/test_bulk_delete.py::test_both_flags_give_the_larger[11-3]: "'3/3' =="
      flags/test_bulk_delete.py::test_both_flags_give_the_larger[10-3]: "'3/3' =="

  - component: autoscaler
    releases: [">=1.25,<1.33"]
    reason: the deprecation warning can never print, and a conflict between the flags goes unremarked
    link: https://github.com/kubernetes/autoscaler/pull/5890
    cases:
      flags/test_bulk_delete.py::test_a_conflict_is_logged[different]: "False == True"
      flags/test_bulk_delete.py::test_the_old_flag_is_deprecated[E]: "False == True"

  - component: autoscaler
    releases: [">=1.25,<1.33"]
    reason: --max-empty-bulk-delete alone never raises a batch above 10
    link: https://github.com/kubernetes/autoscaler/issues/5870
    cases:
      regressions/test_cluster_autoscaler.py::test_5870_thirty_nodes_go_in_one_wave[max-empty-bulk-delete]: "10 == 30"
      scale/test_a_thousand.py::test_a_thousand_empty_nodes_go_in_one_wave[max-empty-bulk-delete]: "10 == 1000"

  - component: autoscaler
    releases: [">=1.25,<1.32.3"]
    reason: the drained node is simulated as an empty domain whatever the taints policy, which blocks every move
    link: https://github.com/kubernetes/autoscaler/issues/8162
    cases:
      regressions/test_cluster_autoscaler.py::test_8162_hard_spread_allows_consolidation: "(5, 0) == (3, 0)"

  - component: autoscaler
    releases: [">=1.32.3,<=1.32.7", ">=1.33,<1.33.5", ">=1.34,<1.34.4", "==1.35.0"]
    reason: the drained node is left out of the simulation, although the scheduler still counts it as a domain
    link: https://github.com/kubernetes/autoscaler/issues/9287
    cases:
      regressions/test_cluster_autoscaler.py::test_9287_hard_spread_causes_no_cycle: ""

  - component: autoscaler
    releases: [">=1.25,<1.32.6", ">=1.33,<1.33.4", ">=1.34,<1.34.3"]
    reason: a node exactly at the utilisation threshold is kept, so a threshold of 0 keeps every node
    link: https://github.com/kubernetes/autoscaler/issues/8707
    cases:
      regressions/test_cluster_autoscaler.py::test_8707_a_zero_threshold_still_removes_empty_nodes: "(True, True) =="
      regressions/test_cluster_autoscaler.py::test_8707_a_node_exactly_at_the_threshold_is_unneeded: has_taint

  - component: autoscaler
    releases: [">=1.25,<1.36"]
    reason: a node that is being deleted is still part of the target, and so counts as one that is on its way
    link: https://github.com/kubernetes/autoscaler/issues/3949
    cases:
      scale_down/test_draining.py::test_a_node_on_its_way_out_is_no_capacity: "0 == 1"

  - component: autoscaler
    releases: [">=1.25,<1.35"]
    reason: DRA is unknown or off by default, so a pod's claims are overlooked and a useless node is added
    link: https://github.com/kubernetes/autoscaler/tree/cluster-autoscaler-release-1.35/cluster-autoscaler/simulator/dynamicresources
    cases:
      scheduling/test_resources.py::test_a_device_that_nobody_offers_adds_no_node: "(0 + 1) == 0"

  - component: autoscaler
    releases: [">=1.25,<1.33"]
    reason: externalgrpc cannot carry the zero-or-max option before 1.33
    link: https://github.com/kubernetes/autoscaler/tree/cluster-autoscaler-release-1.33/cluster-autoscaler/cloudprovider/externalgrpc
    cases:
      scale_up/test_growth.py::test_a_zero_or_max_group_grows_all_the_way: "[1] == [3]"

  - component: autoscaler
    releases: [">=1.25,<1.36"]
    reason: safe-to-evict=on-completion is unknown before 1.36, so the pod is evicted
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-release-1.36/cluster-autoscaler/utils/drain/drain.go
    cases:
      scale_down/test_blockers.py::test_a_pod_may_ask_to_finish_first: "] == []"

  - component: autoscaler
    releases: [">=1.36,<1.38"]
    reason: nodes on their way count only if this process ordered them, so they are ordered a second time
    link: https://github.com/kubernetes/autoscaler/commit/251652c2ee
    cases:
      failures/test_interruptions.py::test_a_restart_in_mid_scale_up_adds_nothing: "[2, 2] == [2]"
      scale_up/test_growth.py::test_a_resize_from_outside_counts_as_capacity: "[1] == []"

  - component: autoscaler
    releases: [">=1.36,<1.38"]
    reason: an overdue instance is no longer awaited, so its scale-up reads as a success and the group is not backed off
    link: https://github.com/kubernetes/autoscaler/commit/1b7bc8dfe0
    cases:
      failures/test_cloud.py::test_an_overdue_instance_does_not_hide_the_timeout: "([1, 1], []) =="

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    reason: nodes that are being deleted count towards the cluster's minimum; before 1.36, as nodes on their way
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/core/scaledown/planner/planner.go
    cases:
      scale_down/test_candidates.py::test_the_core_minimum_holds_while_deletions_are_in_flight: "4 == 2"

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    provider: clusterapi
    reason: the nodes of an empty group are taken to run a kube-proxy of 100m, although the cluster has none
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/clusterapi/clusterapi_nodegroup.go
    cases:
      cni/test_cpu_request.py::test_the_request_decides_what_fits_on_a_new_node[calico-default-fits]: "0 == 1"
      cni/test_cpu_request.py::test_the_request_decides_what_fits_on_a_new_node[calico-90m-fits]: "0 == 1"
      cni/test_cpu_request.py::test_the_request_decides_what_fits_on_a_new_node[canal-250m-fits]: "0 == 1"
      regressions/test_cluster_autoscaler.py::test_2085_daemons_make_a_pod_too_big[15-1]: "0 == 1"
      scale_up/test_templates.py::test_a_daemon_that_will_not_run_there_takes_no_room[other-selector]: "0 == 1"
      scale_up/test_templates.py::test_a_daemon_that_will_not_run_there_takes_no_room[no-toleration]: "0 == 1"
      scheduling/test_resources.py::test_a_pods_request_is_its_peak[init-containers-take-turns]: "[2] == [1]"
      scheduling/test_resources.py::test_the_pod_count_limits_a_node: "[5] == [3]"
      scheduling/test_resources.py::test_large_pods_are_packed_first: "4 == 3"

  - component: autoscaler
    releases: [">=1.25,<1.33"]
    provider: clusterapi
    reason: a failed Machine is not reported as failed, so it is waited for until the provisioning time is over
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.33.0/cluster-autoscaler/cloudprovider/clusterapi/clusterapi_nodegroup.go
    cases:
      failures/test_cloud.py::test_a_failed_instance_is_replaced_from_another_group[stockout]: "([1], 1, []) =="
      failures/test_cloud.py::test_a_failed_instance_is_replaced_from_another_group[quota]: "([1], 1, []) =="
      failures/test_cloud.py::test_a_failed_instance_is_replaced_from_another_group[other]: "([1], 1, []) =="
      failures/test_cloud.py::test_a_partial_delivery_is_kept: "([3], 3, 0) =="
      failures/test_cloud.py::test_a_backed_off_group_gets_no_share: "([2], 2, 2) =="

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    provider: clusterapi
    reason: an increase that does not reach the group's minimum is refused as too large a decrease
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/clusterapi/clusterapi_unstructured.go
    cases:
      scale_up/test_limits.py::test_a_group_below_its_minimum[within-limits]: "1 == 2"
