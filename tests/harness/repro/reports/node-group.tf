# Command: scalecheck repro node-group.tf
# Right: group general, 1..4.
resource "aws_eks_node_group" "general" {
  node_group_name = "general"
  instance_types  = ["m5.large"]

  # Sizes.
  scaling_config {
    min_size     = 1
    max_size     = 4
    desired_size = 1
  }
}
