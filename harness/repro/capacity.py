"""The objects of a scenario that claim devices, ask for spare capacity or limit it.

No reader takes these from a report, which would also have to show the devices and the controllers behind them.
"""

from collections.abc import Iterable

from ..kube.objects import Object
from ..kubelet import dra
from ..scenario.capacity_objects import GROUP
from . import fields
from .fields import Form, amounts, integer, name, text

_SELECTORS: Form = [{"cel": {"expression": text}}]
_REQUEST: dict[str, Form] = {"deviceClassName": name, "count": integer, "allocationMode": text, "selectors": _SELECTORS}
_CLAIM: Form = {
    "devices": {
        "requests": [{"name": name, "exactly": _REQUEST, "firstAvailable": [{"name": name, **_REQUEST}]}],
        "constraints": [{"matchAttribute": text}],
    }
}
_TEMPLATE: Form = {"name": name}

FOR_PODS: fields.Kinds = {
    "DeviceClass": (dra.API_VERSION, {"spec": {"selectors": _SELECTORS}}),
    "ResourceClaim": (dra.API_VERSION, {"spec": _CLAIM}),
    "ResourceClaimTemplate": (dra.API_VERSION, {"spec": {"spec": _CLAIM}}),
    "PodTemplate": ("v1", {"template": fields.TEMPLATE}),
}
FOR_THE_AUTOSCALER: fields.Kinds = {
    "CapacityQuota": (
        f"{GROUP}/v1alpha1",
        {"spec": {"limits": {"resources": amounts}, "selector": fields.SELECTOR}},
    ),
    "CapacityBuffer": (
        f"{GROUP}/v1beta1",
        {"spec": {"podTemplateRef": _TEMPLATE, "replicas": integer, "limits": amounts}},
    ),
    "ProvisioningRequest": (
        f"{GROUP}/v1",
        {"spec": {"provisioningClassName": name, "podSets": [{"podTemplateRef": _TEMPLATE, "count": integer}]}},
    ),
}
"""It acts on these without any pod being pending."""
KINDS = FOR_PODS | FOR_THE_AUTOSCALER


def any_for_the_autoscaler(objects: Iterable[Object]) -> bool:
    return any(item["kind"] in FOR_THE_AUTOSCALER for item in objects)
