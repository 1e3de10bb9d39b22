"""The ways in which a Cluster Autoscaler can reach the fake cloud. Each is a package that implements `Provider`."""
