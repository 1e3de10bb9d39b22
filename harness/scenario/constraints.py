"""Pod specs for the wordier scheduling constraints, to give as a workload's `spec`."""

from ..kube.objects import Object
from .manifests import WORKLOAD_LABEL


def affinity_to(workload: str, topology: str, **term: object) -> Object:
    return _required("podAffinity", _selecting(workload, topology) | term)


def anti_affinity_to(workload: str, topology: str, **term: object) -> Object:
    return _required("podAntiAffinity", _selecting(workload, topology) | term)


def spread_of(workload: str, topology: str, **constraint: object) -> Object:
    """A hard spread with a skew of 1, unless `constraint` says otherwise."""
    hard = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [_selecting(workload, topology) | hard | constraint]}


def _selecting(workload: str, topology: str) -> Object:
    return {"labelSelector": {"matchLabels": {WORKLOAD_LABEL: workload}}, "topologyKey": topology}


def _required(kind: str, term: Object) -> Object:
    return {"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}
