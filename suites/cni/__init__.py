"""The CPU request of the CNI's DaemonSet, which every node has to carry."""
