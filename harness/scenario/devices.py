"""Builds the manifests of DRA's classes and claims from a few words."""

from collections.abc import Sequence

from ..kube.objects import Object
from ..kubelet.dra import API_VERSION
from ..model.shape import DEVICE_DRIVER


def devices_of(
    device_class: str = DEVICE_DRIVER, *, count: int | str = 1, where: str | None = None, admin_access: bool = False
) -> Object:
    """One request of a claim, for `count` devices or for `"all"`. `where` is a CEL expression that narrows them."""
    amount: Object = {"allocationMode": "All"} if count == "all" else {"count": count}
    selectors = [{"cel": {"expression": where}}] if where else []
    access = {"adminAccess": True} if admin_access else {}
    return {"deviceClassName": device_class, "selectors": selectors} | amount | access


def device_class(driver: str) -> Object:
    spec = {"selectors": [{"cel": {"expression": f'device.driver == "{driver}"'}}]}
    return {"apiVersion": API_VERSION, "kind": "DeviceClass", "metadata": {"name": driver}, "spec": spec}


def claim(name: str, requests: Sequence[Object | list[Object]], *, shared: bool, matching: str | None) -> Object:
    """A claim, or a template from which each pod gets its own."""
    listed = [{"name": f"request-{index}"} | _request(each) for index, each in enumerate(requests)]
    spec = {"devices": {"requests": listed, "constraints": [{"matchAttribute": matching}] if matching else []}}
    head = {"apiVersion": API_VERSION, "metadata": {"name": name}}
    if shared:
        return head | {"kind": "ResourceClaim", "spec": spec}
    return head | {"kind": "ResourceClaimTemplate", "spec": {"spec": spec}}


def _request(request: Object | list[Object]) -> Object:
    if isinstance(request, list):
        return {"firstAvailable": [{"name": f"choice-{index}"} | each for index, each in enumerate(request)]}
    return {"exactly": request}
