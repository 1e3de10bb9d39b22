# Where released Cluster Autoscalers depart from what the cases on requests, buffers and proactive scale-up intend.
version: 1
defects:
  - component: autoscaler
    releases: [">=1.30,<1.33.6", ">=1.34,<1.34.5", ">=1.35,<1.35.2"]
    reason: a request is written as protobuf, which the API server refuses for a custom resource
    link: https://github.com/kubernetes/autoscaler/pull/9546
    cases:
      provisioning_requests/test_answers.py::test_the_default_content_type_will_do: the request to be provisioned

  - component: autoscaler
    releases: [">=1.30,<1.33.6", ">=1.34,<1.34.5", ">=1.35,<1.35.2", "==1.36.0"]
    reason: an edit during the scale-up makes the write of the answer fail
    link: https://github.com/kubernetes/autoscaler/pull/9842
    cases:
      provisioning_requests/test_answers.py::test_an_edit_does_not_lose_the_answer: CapacityIsFound

  - component: autoscaler
    releases: [">=1.30,<1.33"]
    reason: no request is looked at while the cluster has its most nodes
    link: https://github.com/kubernetes/autoscaler/pull/7688
    cases:
      provisioning_requests/test_answers.py::test_a_check_is_answered_in_a_cluster_at_its_limit: the request to be provisioned

  - component: autoscaler
    releases: [">=1.30,<1.37"]
    reason: the answer is put into the cached request before it is written, so a failed write is never repeated
    cases:
      provisioning_requests/test_answers.py::test_a_status_that_cannot_be_written_is_tried_again[check]: the answer was not written again

  - component: autoscaler
    releases: [">=1.30,<1.37"]
    reason: a request goes on booking its room beside the pods that have come to use it
    link: https://github.com/kubernetes/autoscaler/pull/9806
    cases:
      provisioning_requests/test_booking.py::test_a_booking_ends_when_its_pods_run: the free node is still booked

  - component: autoscaler
    releases: [">=1.32,<1.37"]
    reason: with batches, the backoff is doubled before the batch asks whether it has passed, so retries wait for the longest
    cases:
      provisioning_requests/test_waiting.py::test_a_check_in_a_batch_is_retried_as_soon: it was not retried after a minute

  - component: autoscaler
    releases: [">=1.34,<1.37"]
    reason: a percentage is rounded down, and the smaller of it and the replicas counts
    link: https://github.com/kubernetes/autoscaler/pull/9959
    cases:
      buffers/test_size.py::test_a_percentage_never_gives_less_than_was_asked[rounded-up]: "[0] == [1]"
      buffers/test_size.py::test_a_percentage_never_gives_less_than_was_asked[replicas-larger]: "[2] == [3]"
      buffers/test_size.py::test_a_percentage_never_gives_less_than_was_asked[percentage-larger]: "[3] == [4]"

  - component: autoscaler
    releases: [">=1.34,<1.36"]
    reason: a buffer is written as protobuf, which the API server refuses for a custom resource
    link: https://github.com/kubernetes/autoscaler/pull/9603
    cases:
      buffers/test_status.py::test_the_default_content_type_will_do: the buffer's size

  - component: autoscaler
    releases: [">=1.34,<1.35.1"]
    reason: each condition of a buffer replaces all the others
    link: https://github.com/kubernetes/autoscaler/pull/9128
    cases:
      buffers/test_status.py::test_conditions_stand_side_by_side: one condition has replaced the other

  - component: autoscaler
    releases: [">=1.34,<1.35.1"]
    reason: the step for limits overwrites the message about the missing template
    link: https://github.com/kubernetes/autoscaler/pull/9269
    cases:
      buffers/test_status.py::test_a_missing_template_is_named: the template is not named

  - component: autoscaler
    releases: [">=1.35.1,<1.36"]
    reason: a buffer with a template and limits alone is never ready
    cases:
      buffers/test_size.py::test_limits_cap_the_size: "[3, 3, 2, None]"

  - component: autoscaler
    releases: ["==1.35.0"]
    reason: any event on a PodTemplate has its buffers written again
    link: https://github.com/kubernetes/autoscaler/pull/9270
    cases:
      buffers/test_status.py::test_only_a_real_change_of_the_template_is_acted_on: the buffer was written again

  - component: autoscaler
    releases: [">=1.34,<1.35"]
    reason: a buffer's pods are in no namespace
    link: https://github.com/kubernetes/autoscaler/pull/8830
    cases:
      buffers/test_room.py::test_a_buffer_is_in_its_own_namespace: "0 == 1"

  - component: autoscaler
    releases: [">=1.34,<1.35"]
    reason: a buffer's pods count as unreplicated, and keep every node that they are simulated on
    link: https://github.com/kubernetes/autoscaler/pull/8864
    cases:
      buffers/test_room.py::test_a_buffer_does_not_block_consolidation: "== (1, 0)"

  - component: autoscaler
    releases: [">=1.31,<1.37"]
    reason: pods are injected for replicas that a ResourceQuota will never let in
    link: https://github.com/kubernetes-sigs/cluster-autoscaler/pull/71
    cases:
      proactive/test_proactive.py::test_replicas_that_a_quota_forbids_get_no_nodes: pods that cannot be created got nodes

  - component: autoscaler
    releases: [">=1.31,<1.37"]
    reason: the backoff is filed under the injected pod's UID and looked up under its controller's, so it never holds
    cases:
      proactive/test_proactive.py::test_a_controller_that_cannot_be_helped_is_backed_off: there is no backoff

  - component: autoscaler
    releases: [">=1.31,<1.35"]
    reason: a Job with one completion is taken for a work queue
    link: https://github.com/kubernetes/autoscaler/pull/8576
    cases:
      proactive/test_proactive.py::test_one_pod_speaks_for_its_siblings[one-completion]: "[4] == [1]"

  - component: autoscaler
    releases: [">=1.33,<1.33.3", ">=1.34,<1.34.2"]
    reason: pods are injected for replicas that wait behind a scheduling gate
    link: https://github.com/kubernetes/autoscaler/pull/8580
    cases:
      proactive/test_proactive.py::test_gated_pods_get_no_nodes: gated pods got nodes

  - component: autoscaler
    releases: ["==1.33.0"]
    reason: the event of a drain lists injected pods among those to evict
    link: https://github.com/kubernetes/autoscaler/pull/8273
    cases:
      proactive/test_proactive.py::test_a_drain_evicts_no_injected_pod: injected pods are listed as evicted
