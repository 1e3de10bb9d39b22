"""The flags that the cases of this suite share."""

ENABLE = "--enable-provisioning-requests"
# Older releases can write a request only with the second flag. One case is about that, so the others need not be.
REQUESTS = (ENABLE, "--kube-api-content-type=application/json")
