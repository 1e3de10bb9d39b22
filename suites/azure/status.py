"""What the autoscaler's status says about the only scale set of a case."""


def health(autoscaler):
    (group,) = autoscaler.status()["nodeGroups"]
    return group["health"]


def target(autoscaler):
    return health(autoscaler)["cloudProviderTarget"]
