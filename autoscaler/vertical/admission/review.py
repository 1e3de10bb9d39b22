"""Answers to AdmissionReviews: a patch for a new pod, and a verdict on a VPA object."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec

from ...runtime.objects import Struct
from .. import boost
from ..amounts import format_amounts
from ..options import BOOST_GATE
from ..pods import OBSERVED_CONTAINERS, Pod, PodObject, Size
from ..sizing import Allowance, resized
from ..targets import Lookup, Rulers
from ..vpa import AUTO, OFF, RECREATE, VPAS, Vpa, VpaObject
from .options import Options
from .validation import problems

Patch = list[dict[str, Any]]


class _Resource(Struct):
    resource: str = ""


class Request(Struct):
    uid: str
    resource: _Resource
    namespace: str = ""
    object: msgspec.Raw = msgspec.Raw(b"null")
    old_object: msgspec.Raw = msgspec.Raw(b"null")


class Review(Struct):
    request: Request


class Namespace(NamedTuple):
    """What is known of the namespace in which a pod is being created."""

    vpas: Iterable[Vpa]
    allowance: Allowance
    lookup: Lookup


def answer(request: Request, namespace: Callable[[str], Namespace], options: Options) -> dict[str, Any]:
    """The `response` of the review."""
    response: dict[str, Any] = {"uid": request.uid, "allowed": True}
    if request.resource.resource == VPAS:
        return response | _judge_vpa(request, options)
    if request.resource.resource == "pods":
        wire = msgspec.json.decode(request.object, type=PodObject)
        wire.metadata.namespace = request.namespace
        return response | _patched(pod_patch(Pod(wire), namespace(request.namespace), options))
    return response


def pod_patch(pod: Pod, namespace: Namespace, options: Options) -> Patch:
    may_boost = BOOST_GATE in options.gates
    acting = (vpa for vpa in namespace.vpas if vpa.mode != OFF or (may_boost and vpa.has_boost))
    rulers = Rulers(acting, namespace.lookup)
    if not (vpa := rulers.of(pod.owner, pod.metadata.labels)):
        return []
    patch, notes = [], []
    sizes = {} if vpa.mode == OFF else resized(vpa, pod.sizes, namespace.allowance)
    raised = (
        boost.boosts(vpa, pod.sizes, sizes, namespace.allowance, options.max_allowed_cpu_boost) if may_boost else {}
    )
    sizes |= {name: sizes.get(name, Size({}, {})).overlaid(size) for name, size in raised.items()}
    for index, container in enumerate(pod.spec.containers):
        if not (size := sizes.get(container.name)) or not size.requests:
            continue
        # The API server always sends `resources`, if only as an empty object.
        path, old = f"/spec/containers/{index}/resources", container.resources
        patch.append(_add(f"{path}/requests", old.requests | format_amounts(size.requests)))
        if size.limits:
            patch.append(_add(f"{path}/limits", old.limits | format_amounts(size.limits)))
        changed = [*(f"{name} request" for name in size.requests), *(f"{name} limit" for name in size.limits)]
        notes.append(f"container {index}: {', '.join(changed)}")
    annotations = {OBSERVED_CONTAINERS: ", ".join(pod.sizes)}
    annotations |= dict(boost.annotation(name, pod.sizes[name]) for name in raised)
    if notes:
        annotations["vpaUpdates"] = f"Pod resources updated by {vpa.metadata.name}: {'; '.join(notes)}"
    return [*patch, _add("/metadata/annotations", pod.metadata.annotations | annotations)]


def _judge_vpa(request: Request, options: Options) -> dict[str, Any]:
    try:
        spec = msgspec.json.decode(request.object, type=VpaObject).spec
        old = msgspec.json.decode(request.old_object, type=VpaObject | None)
        found = problems(spec, old.spec if old else None, options.gates)
    except msgspec.ValidationError as error:
        found = [str(error)]
    if found:
        return {"allowed": False, "status": {"code": 422, "reason": "Invalid", "message": "; ".join(found)}}
    if not spec.update_policy:
        return _patched([_add("/spec/updatePolicy", {"updateMode": RECREATE})])
    if spec.update_policy.update_mode == AUTO:
        return {"warnings": ["updateMode Auto is deprecated: say Recreate, which it stands for, or InPlaceOrRecreate"]}
    return {}


def _add(path: str, value: object) -> dict[str, Any]:
    return {"op": "add", "path": path, "value": value}


def _patched(patch: Patch) -> dict[str, Any]:
    # msgspec writes bytes as base64, which is how the API wants the patch.
    return {"patchType": "JSONPatch", "patch": msgspec.json.encode(patch)} if patch else {}
