# Where upstream's AWS provider departs from the behaviour that the cases intend.
version: 1
defects:
  - component: autoscaler
    releases: [">=1.35,<1.37"]
    provider: aws
    reason: required memory is multiplied in 32 bits, so a group that requires 2 GiB or more cannot grow from zero
    link: https://github.com/kubernetes/autoscaler/commit/0fabde7329
    cases:
      aws/test_templates.py::test_required_memory_decides[8192]: "0 == 3"

  - component: autoscaler
    releases: [">=1.35,<1.37"]
    provider: aws
    reason: a terminating instance counts as one of the group's, so a node that is on its way is ordered again
    link: https://github.com/kubernetes/autoscaler/commit/a4e5a3960e
    cases:
      aws/test_failures.py::test_a_terminating_instance_is_not_taken_for_the_new_one: "[1, 1] == [1]"

  - component: autoscaler
    releases: [">=1.35,<1.37"]
    provider: aws
    reason: a node whose id is not of EC2 causes a warning in every loop
    link: https://github.com/kubernetes/autoscaler/commit/4e7ce4270f
    cases:
      aws/test_discovery.py::test_a_hybrid_node_is_left_alone: it warns about the hybrid node

  - component: autoscaler
    releases: [">=1.35,<1.38"]
    provider: aws
    reason: the list of instance types is fetched by a client that ignores the ServiceOverride for EC2
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/aws/aws_util.go
    cases:
      aws/test_templates.py::test_every_call_goes_to_the_configured_endpoint: DescribeInstanceTypes

  - component: autoscaler
    releases: [">=1.35,<1.38"]
    provider: aws
    reason: a taint of a managed node group is dropped if it has no value
    link: https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/cloudprovider/aws/aws_wrapper.go
    cases:
      aws/test_templates.py::test_eks_gives_a_managed_group_its_taints[no-value]: "2 == 1"
