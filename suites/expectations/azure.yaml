# Where released Cluster Autoscalers depart from the behaviour that the cases intend, with the provider azure.
# Under `cases`, each id has text that the failure must contain.
version: 1
defects:
  # Fixed upstream

  - component: autoscaler
    releases: [">=1.30,<1.30.3"]
    provider: azure
    reason: the template of a set in several zones has all of them in one label, which no pod selects
    link: https://github.com/kubernetes/autoscaler/pull/7013
    cases:
      azure/test_templates.py::test_a_set_in_two_zones_grows_from_zero[its-zones]: "0 == 1"

  - component: autoscaler
    releases: [">=1.30,<1.30.3"]
    provider: azure
    reason: the labels that AKS gives each pool keep like pools from being balanced
    link: https://github.com/kubernetes/autoscaler/pull/6634
    cases:
      azure/test_templates.py::test_the_labels_of_aks_do_not_set_pools_apart[poolName-shares0]: "[0, 6] == [3, 3]"

  - component: autoscaler
    releases: ["==1.30.3", ">=1.31,<1.31.2"]
    provider: azure
    reason: a VM whose set-up script has failed counts as running, so it is waited for
    link: https://github.com/kubernetes/autoscaler/pull/7526
    cases:
      azure/test_scale_up.py::test_a_vm_whose_set_up_failed_is_replaced[file]: "(1, 0) == (0, 1)"
      azure/test_scale_up.py::test_a_vm_whose_set_up_failed_is_replaced[variable]: "(1, 0) == (0, 1)"

  - component: autoscaler
    releases: ["==1.30.3", ">=1.31,<1.31.2"]
    provider: azure
    reason: the capacity of a Spot set is kept a billion times too long
    link: https://github.com/kubernetes/autoscaler/pull/7579
    cases:
      azure/test_scale_up.py::test_an_evicted_spot_vm_is_replaced: "([], 1) == ([1], 2)"

  - component: autoscaler
    releases: [">=1.30,<1.30.4", ">=1.31,<1.31.2", "==1.32.0"]
    provider: azure
    reason: a set that does not exist ends the process at its start
    link: https://github.com/kubernetes/autoscaler/pull/7708
    cases:
      azure/test_api.py::test_a_missing_set_is_survived: "assert not True"
      azure/test_api.py::test_a_missing_set_does_not_stop_the_others: "could not find vmss: gone"

  - component: autoscaler
    releases: [">=1.30,<1.33.5", ">=1.34,<1.34.4", ">=1.35,<1.35.2"]
    provider: azure
    reason: every template is labelled amd64, whatever its SKU
    link: https://github.com/kubernetes/autoscaler/pull/9331
    cases:
      azure/test_templates.py::test_an_arm_sku_makes_arm_nodes[arm64-1]: "0 == 1"
      azure/test_templates.py::test_an_arm_sku_makes_arm_nodes[amd64-0]: "1 == 0"

  - component: autoscaler
    releases: [">=1.30,<1.33.5", ">=1.34,<1.34.4", ">=1.35,<1.36"]
    provider: azure
    reason: a deletion that another operation has pre-empted is not asked for again
    link: https://github.com/kubernetes/autoscaler/pull/9505
    cases:
      azure/test_deletions.py::test_a_preempted_deletion_is_repeated: "(1, 1) == (2, 0)"

  - component: autoscaler
    releases: [">=1.30,<1.33.5", ">=1.34,<1.34.4", ">=1.35,<1.35.2"]
    provider: azure
    reason: the cached capacity stays lowered after a deletion has failed
    link: https://github.com/kubernetes/autoscaler/pull/9779
    cases:
      azure/test_deletions.py::test_a_failed_deletion_restores_the_target: "0 == 1"

  - component: autoscaler
    releases: [">=1.31.5,<1.32", ">=1.32.3,<1.33", ">=1.33.1,<1.33.5", ">=1.34,<1.34.4", ">=1.35,<1.35.2"]
    provider: azure
    reason: each failed deletion lowers the cached capacity, and at -1 the process panics
    link: https://github.com/kubernetes/autoscaler/pull/9779
    cases:
      azure/test_deletions.py::test_failing_to_delete_a_failed_vm_is_survived: "nil pointer dereference"

  - component: autoscaler
    releases: [">=1.30.3,<1.36"]
    provider: azure
    reason: a VM that is being deleted counts as present, so its node counts as ready
    link: https://github.com/kubernetes/autoscaler/pull/9867
    cases:
      azure/test_deletions.py::test_a_vm_that_is_being_deleted_is_not_ready: "(2, 0) == (1, 1)"

  - component: autoscaler
    releases: [">=1.35,<=1.35.2", ">=1.36,<=1.36.1"]
    provider: azure
    reason: disableAzureStackCloud is not passed on to the client
    link: https://github.com/kubernetes/autoscaler/pull/10082
    cases:
      azure/test_api.py::test_a_private_cloud_need_not_be_azure_stack[disabled]: "False == True"

  - component: autoscaler
    releases: [">=1.30,<1.35"]
    provider: azure
    reason: the cluster's totals need a template of every group, even an empty one, so one unknown SKU stops all growth
    link: https://github.com/kubernetes/autoscaler/commit/aed50c9ac3
    cases:
      azure/test_templates.py::test_an_unknown_sku_stops_only_its_own_set: "(0, 0) == (0, 1)"

  # It shows whenever the capacity's cache expires before the list is read again, as it does after a move of the clock.
  - component: autoscaler
    releases: [">=1.30.3,<1.35.1"]
    provider: azure
    reason: a capacity that Azure has refused stays in the cached list, and then counts as nodes on their way
    link: https://github.com/kubernetes/autoscaler/pull/9783
    cases:
      failures/test_cloud.py::test_the_backoff_doubles: "[1, 2, 2, 3, 3] =="
      failures/test_cloud.py::test_the_backoff_is_forgotten_after_the_reset_timeout[past]: "2 == (2 + 1)"
      failures/test_cloud.py::test_the_backoff_has_a_ceiling: "[1, 2, 2, 3] =="
      timers/test_scale_up.py::test_the_backoff_starts_afresh_after_three_hours[within-3h]: "1 == 2"
      timers/test_scale_up.py::test_the_backoff_starts_afresh_after_three_hours[past-3h]: "1 == 2"

  # Not fixed upstream

  - component: autoscaler
    releases: [">=1.35,<1.38"]
    provider: azure
    reason: the client's own error for a 429 is not recognised as throttling, so every loop fails until that is over
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/azure/azure_util.go
    cases:
      azure/test_api.py::test_a_throttled_list_of_vms_does_not_stop_scaling[throttled]: "0 == 1"

  - component: autoscaler
    releases: [">=1.30.4,<1.31", ">=1.31.2,<1.32", ">=1.32.1,<1.38"]
    provider: azure
    reason: the capacity of a set that does not exist is an error, which ends every loop
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/azure/azure_scale_set.go
    cases:
      azure/test_api.py::test_a_missing_set_does_not_stop_the_others: "0 == 1"

  - component: autoscaler
    releases: [">=1.30,<1.38"]
    provider: azure
    reason: the failure of an increase's operation is only logged, so the same set is asked again at once
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/azure/azure_scale_set.go
    cases:
      azure/test_scale_up.py::test_a_failed_operation_backs_the_set_off: "(3, 0) == (2, 1)"

  - component: autoscaler
    releases: [">=1.30.4,<1.31", ">=1.31.2,<1.38"]
    provider: azure
    reason: with strictCacheUpdates a VM that is being deleted still counts towards the minimum, so another goes too
    link: https://github.com/kubernetes/autoscaler/pull/7481
    cases:
      azure/test_deletions.py::test_a_slow_deletion_keeps_the_minimum[True]: "2 == 1"

  - component: autoscaler
    releases: [">=1.30,<1.38"]
    provider: azure
    reason: every tag becomes a label of the template, although no node has it, and sets like pools apart
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/azure/azure_template.go
    cases:
      azure/test_templates.py::test_a_tag_that_no_node_has_does_not_set_pools_apart[other-maximum]: "[0, 6] == [3, 3]"

  - component: autoscaler
    releases: [">=1.36,<1.38"]
    provider: azure
    reason: the group of an overdue VM is not backed off, and grows from a cached capacity that still counts that VM
    link: https://github.com/kubernetes/autoscaler/commit/1b7bc8dfe0
    cases:
      failures/test_cloud.py::test_an_overdue_instance_does_not_hide_the_timeout: "([1, 2], []) =="
