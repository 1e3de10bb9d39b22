# Where released Cluster Autoscalers depart from the behaviour that the cases of devices intend.
version: 1
defects:
  - component: autoscaler
    releases: [">=1.35,<1.35.3", ">=1.36,<1.36.2"]
    provider: clusterapi
    reason: the template's pool claims to have no slices, so it counts as incomplete and its devices are not offered
    link: https://github.com/kubernetes/autoscaler/issues/10199
    cases:
      dra/test_scale_up.py::test_an_empty_group_grows_for_the_devices_on_its_template: "[] == [2]"
