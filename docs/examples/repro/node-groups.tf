variable "most_nodes" {
  default = 4
}

resource "aws_eks_node_group" "general" {
  cluster_name    = aws_eks_cluster.demo.name
  node_group_name = "general"
  instance_types  = ["m5.large"]
  subnet_ids      = [aws_subnet.private_eu_west_1a.id, aws_subnet.private_eu_west_1b.id]

  scaling_config {
    min_size     = 1
    max_size     = var.most_nodes
    desired_size = 1
  }

  taint {
    key    = "team"
    value  = "data"
    effect = "NO_SCHEDULE"
  }
}
