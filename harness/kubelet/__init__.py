"""Fake kubelets: nodes register and pods run, without a container in sight."""
