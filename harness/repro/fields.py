"""The fields of Kubernetes objects that bear on scheduling. Nothing else of a pasted object goes any further.

A form is a dict for an object, a list of one form for a list, or a function that converts a value.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

from ..kube.objects import Object
from ..model.units import amount

Form = dict[str, "Form"] | list["Form"] | Callable[[Any], Any]
Kinds = dict[str, tuple[str, dict[str, Form]]]
"""The API version and the form of each kind, in the order of creation."""

_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DOMAIN = r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?"
_ANNOTATIONS = (
    "cluster-autoscaler.kubernetes.io/",
    "controller.kubernetes.io/pod-deletion-cost",
    "kubernetes.io/config.mirror",
    "vpa-post-processor.kubernetes.io/",
)
_LEFT_BY_AUTOSCALER = "/last-updated"
_EMPTY: tuple[object, ...] = (None, "", [], {})
_REMEMBERED = 4096  # A dump repeats the same few labels and quantities.
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# Anywhere but in its place, one of these was indented wrongly, and leaving it out would change the outcome.
_NEVER_LEFT_OUT = {
    *("affinity", "containers", "limits", "matchLabels", "maxSkew", "nodeAffinity", "nodeSelector", "podAffinity"),
    *("podAntiAffinity", "replicas", "requests", "resources", "tolerations", "topologySpreadConstraints"),
}

LeftOut = set[tuple[str, str]]
"""Fields that a form lacks: the path of the mapping that has each, and its key."""


class FieldError(ValueError):
    """Its message begins with the field's path."""


def prune(value: Any, form: Form, left_out: LeftOut | None = None, path: str = "") -> Any:
    """The parts of `value` that the form has, converted. The others are added to `left_out`, unless they are empty."""
    if isinstance(form, dict):
        if not isinstance(value, dict):
            raise FieldError(f"`{path or '.'}` must be a mapping")
        for key in value.keys() - form.keys():
            if key in _NEVER_LEFT_OUT:
                raise FieldError(f"`{path}.{key}` is not where Kubernetes reads `{key}`; check its indentation")
            if left_out is not None and value[key] not in _EMPTY:
                left_out.add((path, key))
        return {
            key: prune(inner, form[key], left_out, f"{path}.{key}")
            for key, inner in value.items()
            if key in form and inner is not None
        }
    if isinstance(form, list):
        if not isinstance(value, list):
            raise FieldError(f"`{path}` must be a list")
        return [prune(inner, form[0], left_out, f"{path}[]") for inner in value if inner is not None]
    try:
        return form(value)
    except FieldError:
        raise
    except ValueError as error:
        raise FieldError(f"`{path}`: {error}") from None


def text(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, dict | list):
        raise ValueError("expected a single value")
    return str(value).lower() if isinstance(value, bool) else str(value)


def matching(pattern: str, what: str) -> Callable[[Any], str]:
    matches = re.compile(pattern, re.ASCII).fullmatch

    @functools.lru_cache(_REMEMBERED)
    def check(given: str) -> str:
        if not matches(written := given.strip()):
            raise ValueError(f"{written[:80]!r} is not {what}")
        return written

    return lambda value: check(text(value))


name = matching(_DOMAIN, "a name of lower-case letters, digits, hyphens and dots")
namespace = matching(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", "the name of a namespace")
label_key = matching(rf"({_DOMAIN}/)?{_NAME}", "a label's key")
label_value = matching(rf"({_NAME})?", "a label's value")
_digits = matching(r"[-+]?\d{1,18}(\.0*)?", "a whole number")
_written_quantity = matching(
    r"\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d\d?)?", "a quantity such as 4, 250m or 16Gi"
)


def integer(value: Any) -> int:
    return int(_digits(value).partition(".")[0])


def boolean(value: Any) -> bool:
    if (written := text(value).lower()) not in _BOOLEANS:
        raise ValueError(f"{written[:80]!r} is neither true nor false")
    return _BOOLEANS[written]


_amount = functools.lru_cache(_REMEMBERED)(amount)


def quantity(value: Any) -> str:
    _amount(written := _written_quantity(value))
    return written


def _count_or_share(value: Any) -> int | str:
    return text(value) if text(value).endswith("%") else integer(value)


def mapping(keys: Callable[[Any], str], values: Callable[[Any], Any]) -> Callable[[Any], Object]:
    def convert(value: Any) -> Object:
        if not isinstance(value, dict):
            raise ValueError("expected a mapping")
        return {keys(key): values("" if inner is None else inner) for key, inner in value.items()}

    return convert


texts = mapping(text, text)
labels = mapping(label_key, label_value)
_amounts = mapping(label_key, quantity)


def amounts(value: Any) -> Object:
    """A null removes a key, as it does in Helm and in a patch."""
    is_mapping = isinstance(value, dict)
    return _amounts({key: inner for key, inner in value.items() if inner is not None} if is_mapping else value)


def whole(value: Any) -> Object:
    """For a mapping that is read later."""
    if not isinstance(value, dict):
        raise ValueError("expected a mapping")
    return value


def as_given(value: Any) -> Any:
    return value


def annotations(value: Any) -> Object:
    """Only those that an autoscaler reads. The others may hold anything, even a copy of the whole object."""
    return {
        label_key(key): "true" if key.endswith(".mirror") else inner
        for key, inner in texts(value).items()
        if key.startswith(_ANNOTATIONS) and not key.endswith(_LEFT_BY_AUTOSCALER)
    }


def unread(_: Any) -> None:
    """For a field that is in its right place, but of no use."""


def pick(item: Object, form: Form, left_out: LeftOut | None = None) -> Object:
    """The top-level fields that the form has, pruned. The others are not even looked at."""
    assert isinstance(form, dict)
    picked: Object = prune({key: item[key] for key in form if key in item}, form, left_out)
    return picked


_EXPRESSIONS: Form = [{"key": text, "operator": text, "values": [text]}]
SELECTOR: Form = {"matchLabels": labels, "matchExpressions": _EXPRESSIONS}
_NODE_TERM: Form = {"matchExpressions": _EXPRESSIONS, "matchFields": _EXPRESSIONS}
_POD_TERM: Form = {
    "labelSelector": SELECTOR,
    "namespaces": [text],
    "namespaceSelector": SELECTOR,
    "topologyKey": text,
    "matchLabelKeys": [text],
    "mismatchLabelKeys": [text],
}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_POD_AFFINITY: Form = {REQUIRED: [_POD_TERM], _PREFERRED: [{"weight": integer, "podAffinityTerm": _POD_TERM}]}
RESOURCES: Form = {"requests": amounts, "limits": amounts}
_CONTAINER: Form = {
    "name": text,
    "resources": RESOURCES,
    "restartPolicy": text,
    "ports": [{"containerPort": integer, "hostPort": integer, "protocol": text}],
}
PLACEMENT: dict[str, Form] = {
    "nodeSelector": labels,
    "tolerations": [{"key": text, "operator": text, "value": text, "effect": text, "tolerationSeconds": integer}],
    "affinity": {
        "nodeAffinity": {
            REQUIRED: {"nodeSelectorTerms": [_NODE_TERM]},
            _PREFERRED: [{"weight": integer, "preference": _NODE_TERM}],
        },
        "podAffinity": _POD_AFFINITY,
        "podAntiAffinity": _POD_AFFINITY,
    },
    "topologySpreadConstraints": [
        {
            "maxSkew": integer,
            "minDomains": integer,
            "topologyKey": text,
            "whenUnsatisfiable": text,
            "labelSelector": SELECTOR,
            "matchLabelKeys": [text],
            "nodeAffinityPolicy": text,
            "nodeTaintsPolicy": text,
        }
    ],
}
POD_SPEC: dict[str, Form] = {
    "containers": [_CONTAINER],
    "initContainers": [_CONTAINER],
    "resources": RESOURCES,
    **PLACEMENT,
    "hostNetwork": boolean,
    "priorityClassName": name,
    "schedulingGates": [{"name": text}],
    "volumes": [
        {"name": text, "emptyDir": {"medium": text}, "hostPath": {}, "persistentVolumeClaim": {"claimName": name}}
    ],
}
"""What may be applied. It has no `nodeName`, which is the only way to a real kubelet."""

METADATA: dict[str, Form] = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
# A scenario can say what goes with these: its groups' devices, and that pods are slow to stop.
_OWN: dict[str, Form] = {
    "resourceClaims": [dict.fromkeys(("name", "resourceClaimName", "resourceClaimTemplateName"), name)],
    "terminationGracePeriodSeconds": integer,
}
TEMPLATE: Form = {"metadata": {"labels": labels, "annotations": annotations}, "spec": POD_SPEC | _OWN}
TAINT: Form = {
    "key": label_key,
    "value": label_value,
    "effect": matching("NoSchedule|PreferNoSchedule|NoExecute", "a taint's effect"),
}
_HISTOGRAM: Form = {
    "referenceTimestamp": text,
    "totalWeight": lambda value: float(text(value)),
    "bucketWeights": mapping(text, integer),
}
_ESTIMATES: Form = {"containerName": text} | dict.fromkeys(
    ("target", "lowerBound", "upperBound", "uncappedTarget"), amounts
)
_POLICY: Form = {
    **dict.fromkeys(("containerName", "mode", "controlledValues"), text),
    **dict.fromkeys(("minAllowed", "maxAllowed"), amounts),
    **dict.fromkeys(("oomBumpUpRatio", "oomMinBumpUp"), quantity),
    "controlledResources": [text],
}

CLAIM_SPEC: dict[str, Form] = {
    "volumeName": matching(f"({_DOMAIN})?", "the name of a volume"),
    "storageClassName": matching(f"({_DOMAIN})?", "the name of a StorageClass"),
    "accessModes": [matching("ReadWriteOnce|ReadWriteOncePod|ReadWriteMany|ReadOnlyMany", "an access mode")],
    "resources": unread,
}

APPLIED: Kinds = {
    "Namespace": ("v1", {}),
    "PriorityClass": ("scheduling.k8s.io/v1", {"value": integer, "preemptionPolicy": text, "globalDefault": boolean}),
    "LimitRange": (
        "v1",
        {
            "spec": {
                "limits": [
                    {"type": text}
                    | dict.fromkeys(("min", "max", "default", "defaultRequest", "maxLimitRequestRatio"), amounts)
                ]
            }
        },
    ),
    "StorageClass": (
        "storage.k8s.io/v1",
        {
            "volumeBindingMode": matching("Immediate|WaitForFirstConsumer", "a binding mode"),
            "allowedTopologies": [{"matchLabelExpressions": [{"key": label_key, "values": [label_value]}]}],
        },
    ),
    "PersistentVolume": ("v1", {"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [_NODE_TERM]}}}}),
    "PersistentVolumeClaim": ("v1", {"spec": CLAIM_SPEC}),
    "PodDisruptionBudget": (
        "policy/v1",
        {
            "spec": {
                "selector": SELECTOR,
                "minAvailable": _count_or_share,
                "maxUnavailable": _count_or_share,
                "unhealthyPodEvictionPolicy": text,
            }
        },
    ),
    "VerticalPodAutoscaler": (
        "autoscaling.k8s.io/v1",
        {
            "spec": {
                "targetRef": {"apiVersion": text, "kind": text, "name": name},
                "updatePolicy": {
                    "updateMode": text,
                    "minReplicas": integer,
                    "evictionRequirements": [{"resources": [text], "changeRequirement": text}],
                },
                "resourcePolicy": {"containerPolicies": [_POLICY]},
            },
            "status": {"recommendation": {"containerRecommendations": [_ESTIMATES]}},
        },
    ),
    "VerticalPodAutoscalerCheckpoint": (
        "autoscaling.k8s.io/v1",
        {
            "spec": {"vpaObjectName": name, "containerName": text},
            "status": {
                **dict.fromkeys(("version", "firstSampleStart", "lastSampleStart", "lastUpdateTime"), text),
                "totalSamplesCount": integer,
                "cpuHistogram": _HISTOGRAM,
                "memoryHistogram": _HISTOGRAM,
            },
        },
    ),
}
"""Besides workloads, the only kinds that are taken from a report."""

CLUSTER_WIDE = (
    "CapacityQuota",
    "DeviceClass",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "StorageClass",
)


def applicable(item: Object, left_out: LeftOut | None = None, kinds: Kinds = APPLIED) -> Object:
    """An object of an applied kind, pruned, and in the API version of today."""
    kind = text(item.get("kind"))
    if kind not in kinds:
        raise FieldError(f"`.kind`: {kind[:80]!r} is none of {', '.join(kinds)}")
    api_version, form = kinds[kind]
    kept = pick(item, {"metadata": METADATA, **form}, left_out)
    metadata = {key: value for key, value in kept.get("metadata", {}).items() if value}
    if "name" not in metadata:
        raise FieldError("`.metadata.name` is missing")
    home = metadata.pop("namespace", "default")
    kept["metadata"] = metadata if kind in CLUSTER_WIDE else metadata | {"namespace": home}
    kept.get("spec", {}).pop("resources", None)
    return {"apiVersion": api_version, "kind": kind} | kept
