# Where released VPAs depart from the behaviour that the cases intend.
# Under `cases`, each id has text that the failure must contain.
version: 1
defects:
  - component: vpa-recommender
    releases: ["<1.3"]
    reason: the checkpoint sweep knows only this recommender's VPAs, and takes the others' checkpoints for orphans
    link: https://github.com/kubernetes/autoscaler/commit/bc83411e2e
    cases:
      vpa_recommender/test_checkpoints.py::test_another_recommenders_checkpoint_is_left_alone: None is not None

  - component: vpa-recommender
    releases: ["<1.3.1"]
    reason: a loaded histogram whose lowest bucket is too light reads as empty, so memory falls to its minimum
    link: https://github.com/kubernetes/autoscaler/pull/7886
    cases:
      regressions/test_vpa_reports.py::test_a_faded_bucket_does_not_empty_a_checkpoint: 314572800 == 4992073454

  - component: vpa-recommender
    releases: ["<1.7"]
    reason: an OOM kill is noticed only when the container restarts, which in a Job it may never do
    link: https://github.com/kubernetes/autoscaler/pull/7955
    cases:
      regressions/test_vpa_reports.py::test_an_oom_kill_in_a_job_is_noticed: 104857600 == 248153480

  - component: vpa-admission
    releases: ["<1.7"]
    reason: shares of a pod's minimum CPU are rounded down, so their sum falls short and the pod is refused
    link: https://github.com/kubernetes/autoscaler/commit/a160f48bb0
    cases:
      vpa_admission/test_limits.py::test_a_pod_bound_is_shared_in_proportion[cpu-min-rounds-up]: did not come back

  - component: vpa-updater
    releases: [">=1.6,<1.8"]
    reason: the flag lifts the minimum of replicas even for a resize that restarts the container, against its own help text
    link: https://github.com/kubernetes/autoscaler/blob/vertical-pod-autoscaler-1.7.1/vertical-pod-autoscaler/pkg/updater/restriction/pods_restriction_factory.go
    cases:
      vpa_updater/test_in_place.py::test_a_lone_pod_is_resized_only_if_that_is_free[flag-but-it-would-restart]: cpu=200

  - component: vpa-recommender
    releases: [">=1.3,<1.8"]
    reason: memory is rounded to hundredths of a unit, which the API can write only in thousandths of a byte
    link: https://github.com/kubernetes/autoscaler/issues/7770
    cases:
      vpa_recommender/test_estimates.py::test_humanized_memory_is_written_in_a_binary_unit: it is written as 1234803097600m

  - component: vpa-recommender
    releases: ["<1.8"]
    reason: a container that the pods no longer have still takes a share of the pod's floor
    link: https://github.com/kubernetes/autoscaler/issues/6744
    cases:
      vpa_recommender/test_history.py::test_a_renamed_container_does_not_share_the_floor_with_its_old_name: == (25, 262144000)

  - component: vpa-recommender
    releases: ["<1.8"]
    reason: an OOM kill from just before the newest memory window is dropped as too old
    link: https://github.com/kubernetes/autoscaler/pull/9725
    cases:
      vpa_recommender/test_oom.py::test_a_kill_just_before_a_new_window_counts[fresh]: 262144000 == 1555165137

  - component: vpa-recommender
    releases: ["<1.8"]
    reason: a deleted pod is forgotten before its OOM kill is recorded
    link: https://github.com/kubernetes/autoscaler/pull/9920
    cases:
      vpa_recommender/test_oom.py::test_a_kill_counts_although_its_pod_has_gone_by_the_next_loop: 262144000 == 1555165137

  - component: vpa-recommender
    releases: ["<1.8"]
    reason: the default query for the labels of pods has no range, so its answer is refused and all history with it
    link: https://github.com/kubernetes/autoscaler/issues/5031
    cases:
      vpa_recommender/test_prometheus.py::test_the_history_of_a_departed_pod_is_found_by_its_labels[default]: Resources(cpu=25, memory=262144000) != (587, 1238659775)

  - component: vpa-recommender
    releases: ["<1.8"]
    reason: history is asked for in one query, which Prometheus refuses above 11,000 points
    link: https://github.com/kubernetes/autoscaler/issues/2543
    cases:
      vpa_recommender/test_prometheus.py::test_a_history_of_more_points_than_one_query_may_have_is_read: == (587, 1238659775)

  - component: vpa-updater
    releases: ["<1.8"]
    reason: a DaemonSet's size is taken from its ready pods, so one that has none is never updated
    link: https://github.com/kubernetes/autoscaler/pull/10141
    cases:
      vpa_updater/test_disruption.py::test_a_daemon_set_with_no_ready_pod_is_still_updated: no pod was evicted

  - component: vpa-updater
    releases: [">=1.4,<1.8"]
    reason: eviction requirements also hold back resizes in place
    link: https://github.com/kubernetes/autoscaler/issues/10181
    cases:
      vpa_updater/test_in_place.py::test_eviction_requirements_do_not_hold_back_a_resize: the pods were not resized

  - component: vpa-updater
    releases: [">=1.4.2,<1.5.2"]
    reason: a resize counts as failed if its annotation is refused, and the pod is evicted
    link: https://github.com/kubernetes/autoscaler/pull/9115
    cases:
      vpa_updater/test_in_place.py::test_a_resize_stands_although_the_pod_cannot_be_marked: a resized pod was evicted

  - component: vpa-updater
    releases: [">=1.5,<1.5.2"]
    reason: a gauge keeps its last value for a mode that no VPA has any more
    link: https://github.com/kubernetes/autoscaler/pull/9029
    cases:
      vpa_updater/test_metrics.py::test_a_gauge_forgets_the_pods_of_a_deleted_vpa: the gauge is stale

  - component: vpa-updater
    releases: [">=1.7,<1.7.2"]
    reason: a kubelet's passing error is remembered as an infeasible resize
    link: https://github.com/kubernetes/autoscaler/pull/10094
    cases:
      vpa_updater/test_in_place_only.py::test_a_passing_error_does_not_hold_back_later_resizes: the pod keeps the size that met the error

  - component: vpa-updater
    releases: ["<1.8"]
    reason: it crashes on an owner reference that leaves out the optional field controller
    link: https://github.com/kubernetes/autoscaler/blob/vertical-pod-autoscaler-1.7.1/vertical-pod-autoscaler/pkg/updater/restriction/pods_restriction_factory.go
    cases:
      vpa_updater/test_odd_objects.py::test_a_second_owner_that_is_no_controller_changes_nothing: managingControllerRef

  - component: vpa-updater
    releases: [">=1.7,<1.8"]
    reason: a recommendation without CPU is applied in place of the saved request, so the boost never ends
    link: https://github.com/kubernetes/autoscaler/blob/vertical-pod-autoscaler-1.7.1/vertical-pod-autoscaler/pkg/updater/inplace/resource_updates.go
    cases:
      vpa_full/test_startup_boost.py::test_a_boost_ends_although_only_memory_is_controlled: the pod is still boosted

  - component: vpa-admission
    releases: ["<1.8"]
    reason: a LimitRange's maxLimitRequestRatio is ignored, and the pod is refused
    link: https://github.com/kubernetes/autoscaler/issues/1812
    cases:
      vpa_admission/test_limits.py::test_a_request_stays_within_the_allowed_ratio_to_its_limit: max limit to request ratio

  - component: vpa-admission
    releases: ["<1.8"]
    reason: a slash in a resource's name is not escaped in the patch, and the pod is refused
    link: https://github.com/kubernetes/autoscaler/pull/9691
    cases:
      vpa_admission/test_requests.py::test_an_extended_resource_in_a_recommendation_does_not_cost_the_pod: doc is missing path

  - component: vpa-admission
    releases: [">=1.2,<1.8"]
    reason: an empty list of ignored namespaces counts as given, so the webhook is registered for all namespaces
    link: https://github.com/kubernetes/autoscaler/blob/vertical-pod-autoscaler-1.7.1/vertical-pod-autoscaler/pkg/admission-controller/config.go
    cases:
      vpa_admission/test_serving.py::test_it_registers_only_for_the_namespaces_that_it_serves[chosen]: wrong namespaces

  - component: vpa-updater
    releases: [">=1.4,<1.5"]
    reason: the gauge of pods that are due for a resize has a capital letter in its name
    link: https://github.com/kubernetes/autoscaler/pull/8122
    cases:
      vpa_updater/test_metrics.py::test_pods_that_are_due_are_shown_by_the_kind_of_update[resize]: in_place_updatable_pods_total to be 2
