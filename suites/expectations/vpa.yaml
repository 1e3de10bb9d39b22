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
