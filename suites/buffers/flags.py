"""The flags that the cases of this suite share."""

CONTROLLER = "--capacity-buffer-controller-enabled"
INJECTION = "--capacity-buffer-pod-injection-enabled"
# Older releases can write a buffer only with this flag. One case is about that, so the others need not be.
AS_JSON = "--kube-api-content-type=application/json"
BUFFERS = (CONTROLLER, INJECTION, AS_JSON)
