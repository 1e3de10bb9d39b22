# Public reports on the Cluster Autoscaler that released versions still show.
# Under `cases`, each id has text that the failure must contain.
version: 1
defects:
  - component: autoscaler
    releases: [">=1.26,<1.38"]
    reason: each group that is raised to its minimum is held to the cluster-wide limits alone, so together they exceed them
    link: https://github.com/kubernetes/autoscaler/issues/5624
    cases:
      regressions/test_scale_up_reports.py::test_5624_minimums_share_the_cluster_wide_limit[cores]: assert 3 == 2
      regressions/test_scale_up_reports.py::test_5624_minimums_share_the_cluster_wide_limit[nodes]: assert 3 == 2

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    provider: clusterapi
    reason: an increase that does not reach the group's minimum is refused as too large a decrease
    link: https://github.com/kubernetes/autoscaler/issues/4942
    cases:
      regressions/test_scale_up_reports.py::test_4942_a_group_far_below_its_minimum_still_grows: assert 1 == 2

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    reason: the room of an expendable pod counts as free, even for a pod that may not preempt it
    link: https://github.com/kubernetes/autoscaler/issues/6227
    cases:
      regressions/test_scale_up_reports.py::test_6227_a_pod_that_never_preempts_gets_a_node[expendable]: "(0, 0) == (1, 1)"

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    reason: a group's last node stays its template, with the taints that it got on its way out
    link: https://github.com/kubernetes/autoscaler/issues/6452
    cases:
      regressions/test_scale_up_reports.py::test_6452_a_taint_goes_with_the_last_node[undeclared]: "(0, 0) == (1, 1)"

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    reason: waste is measured as a share of the machine, so for pods without requests all groups tie and chance decides
    link: https://github.com/kubernetes/autoscaler/issues/4989
    cases:
      regressions/test_scale_up_reports.py::test_4989_least_waste_takes_the_smallest_machine[no-request]: not every node is a small one

  - component: autoscaler
    releases: [">=1.25,<1.38"]
    reason: a resource of which one node has zero and the other has no entry makes their groups dissimilar
    link: https://github.com/kubernetes/autoscaler/issues/7513
    cases:
      regressions/test_scale_up_reports.py::test_7513_a_resource_of_zero_does_not_defeat_balancing[default]: "(4, 0) == (2, 2)"

  - component: autoscaler
    releases: [">=1.25,<1.36"]
    provider: externalgrpc
    reason: the target of a group without any instance is never taken back, so its node is awaited for ever
    link: https://github.com/kubernetes/autoscaler/issues/1133
    cases:
      regressions/test_scale_up_reports.py::test_1133_an_empty_group_that_delivers_nothing_is_given_up: "([1], []) =="

  - component: autoscaler
    releases: [">=1.25,<1.36"]
    provider: [externalgrpc, clusterapi]
    reason: a node that is being drained is still part of the target, and so counts as one that is on its way
    link: https://github.com/kubernetes/autoscaler/issues/4456
    cases:
      regressions/test_scale_up_reports.py::test_4456_a_long_drain_holds_up_no_scale_up: "[] == [1]"

  - component: autoscaler
    releases: [">=1.25,<1.35"]
    provider: externalgrpc
    reason: an unready node is no template, and no group grows while the resources of one cannot be added up
    link: https://github.com/kubernetes/autoscaler/issues/6018
    cases:
      regressions/test_scale_up_reports.py::test_6018_a_group_of_unready_nodes_holds_up_no_other: "[] == [1]"

  - component: autoscaler
    releases: [">=1.25,<1.32.3"]
    reason: the drained node is simulated as an empty domain whatever the taints policy, which blocks every move
    link: https://github.com/kubernetes/autoscaler/issues/8162
    cases:
      regressions/test_scale_down_reports.py::test_9111_a_budget_and_a_spread_allow_consolidation[one-at-a-time]: "(5, 5) == (3, 5)"
