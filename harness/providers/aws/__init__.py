"""The fake cloud as AWS shows it: Auto Scaling groups, with the parts of EC2 and EKS that describe their nodes."""
