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
