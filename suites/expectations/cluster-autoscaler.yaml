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
      regressions/test_cluster_autoscaler.py::test_9287_hard_spread_causes_no_cycle: "1 == 0"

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
    releases: [">=1.36,<1.38"]
    reason: nodes on their way count only if this process ordered them, so they are ordered a second time
    link: https://github.com/kubernetes/autoscaler/commit/251652c2ee
    cases:
      failures/test_interruptions.py::test_a_restart_in_mid_scale_up_adds_nothing: "[2, 2] == [2]"
      scale_up/test_growth.py::test_a_resize_from_outside_counts_as_capacity: "[1] == []"

  - component: autoscaler
    releases: [">=1.36,<1.38"]
    provider: [externalgrpc, clusterapi] # With a cache, the instance is first seen a minute after the order.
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
    releases: [">=1.25,<1.31.4", ">=1.32,<1.32.3", "==1.33.0"]
    provider: externalgrpc
    reason: one group whose template cannot be read ends every loop
    link: https://github.com/kubernetes/autoscaler/pull/8402
    cases:
      externalgrpc/test_failing_calls.py::test_a_group_without_a_template_holds_up_no_scale_down: assert 1 == 0

  - component: autoscaler
    releases: [">=1.25,<1.35"]
    provider: externalgrpc
    reason: the cluster's resources cannot be added up while an empty group has no template, so no group grows
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.34.5/cluster-autoscaler/core/scaleup/resource/manager.go
    cases:
      externalgrpc/test_failing_calls.py::test_a_group_without_a_template_holds_up_no_scale_up: "(0, 0) =="

  - component: autoscaler
    releases: [">=1.25,<1.34.4"]
    provider: externalgrpc
    reason: one node whose group cannot be looked up ends every loop
    link: https://github.com/kubernetes/autoscaler/pull/9046
    cases:
      externalgrpc/test_failing_calls.py::test_a_node_whose_group_is_unknown_does_not_end_the_loop: has_taint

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
      clusterapi/test_versions.py::test_a_failed_machine_is_replaced_from_another_group[v1beta1]: "([1], 1, []) =="
      clusterapi/test_versions.py::test_a_failed_machine_is_replaced_from_another_group[v1alpha3]: "([1], 1, []) =="

  - component: autoscaler
    releases: [">=1.33,<1.38"]
    provider: clusterapi
    reason: a Machine's failure is looked for where v1beta1 had it, so on v1beta2 a failed Machine is waited for
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/clusterapi/clusterapi_controller.go
    cases:
      failures/test_cloud.py::test_a_failed_instance_is_replaced_from_another_group[stockout]: "([1], 1, []) =="
      failures/test_cloud.py::test_a_failed_instance_is_replaced_from_another_group[quota]: "([1], 1, []) =="
      failures/test_cloud.py::test_a_failed_instance_is_replaced_from_another_group[other]: "([1], 1, []) =="
      failures/test_cloud.py::test_a_partial_delivery_is_kept: "([3], 3, 0) =="
      failures/test_cloud.py::test_a_backed_off_group_gets_no_share: "([2], 2, 2) =="

  - component: autoscaler
    releases: [">=1.32,<1.38"]
    provider: clusterapi
    reason: a forced deletion becomes a plain one, which the minimum refuses whole, so fewer instances go than without force
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/clusterapi/clusterapi_nodegroup.go
    cases:
      failures/test_cloud.py::test_an_unregistered_instance_at_the_minimum[forced]: assert 2 == 0

  - component: autoscaler
    releases: [">=1.34.2,<1.38"]
    provider: clusterapi
    reason: a Machine template's labels are looked for in spec.template.spec.metadata, which Cluster API does not have
    link: https://github.com/kubernetes/autoscaler/commit/4f6b62caaa
    cases:
      clusterapi/test_machine_templates.py::test_the_machine_template_gives_the_labels_that_reach_the_node[copied]: assert 0 == 1

  - component: autoscaler
    releases: [">=1.35,<1.38"]
    provider: clusterapi
    reason: an infrastructure template without nodeInfo blanks the labels for the operating system and the architecture
    link: https://github.com/kubernetes/autoscaler/pull/8345
    cases:
      clusterapi/test_machine_templates.py::test_a_template_that_names_no_platform_is_taken_for_linux[linux-1]: assert 0 == 1

  - component: autoscaler
    releases: [">=1.30.6,<1.31", ">=1.31.4,<1.32", ">=1.32.3,<1.33", ">=1.33.1,<1.35.1"]
    provider: clusterapi
    reason: an infrastructure template is awaited for ever in its API group's preferred version, which its kind lacks
    link: https://github.com/kubernetes/autoscaler/pull/9458
    cases:
      clusterapi/test_machine_templates.py::test_the_infrastructure_template_gives_the_capacity[by-group]: finish its first loop

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    provider: clusterapi
    reason: an increase that does not reach the group's minimum is refused as too large a decrease
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/clusterapi/clusterapi_unstructured.go
    cases:
      scale_up/test_limits.py::test_a_group_below_its_minimum[within-limits]: "1 == 2"

  - component: autoscaler
    releases: [">=1.33,<1.38"]
    provider: externalgrpc
    reason: each node of a zero-or-max group is taken to be in a group of its own, so two or more are never removed
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/processors/nodes/scale_down_set_processor.go
    cases:
      scale_down/test_zero_or_max.py::test_one_needed_node_keeps_the_whole_group: assert 2 == 0

  - component: autoscaler
    releases: [">=1.34,<1.38"]
    reason: the soft taints are read before the cache of nodes is started, so no timer is carried over a restart
    link: https://github.com/kubernetes/autoscaler/pull/8057
    cases:
      timers/test_scale_down.py::test_a_soft_taint_carries_the_timer_over_a_restart[fresh]: "(True, True) =="

  - component: autoscaler
    releases: [">=1.33.1,<1.38"]
    reason: an existing node that takes a pod of a host spread during the estimate is counted as a new one
    link: https://github.com/kubernetes/autoscaler/pull/8181
    cases:
      scale_up/test_estimates.py::test_a_host_spread_comes_back_to_earlier_nodes[beside-a-node]: assert 4 == 3

  - component: autoscaler
    releases: [">=1.31,<1.35"]
    reason: --max-binpacking-time is logged as exceeded, and the search goes on
    link: https://github.com/kubernetes/autoscaler/pull/8801
    cases:
      expander/test_grpc.py::test_the_search_for_options_has_a_time_limit[1ns-1]: "[3] == [1]"
