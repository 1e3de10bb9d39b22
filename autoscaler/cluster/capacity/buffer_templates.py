"""Keeps a PodTemplate for each buffer, with its pod as the API server would admit it."""

import hashlib
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec

from ...runtime.client import ApiError
from ..model.capacity import GROUP, Buffer, PodTemplate
from ..model.nodes import PREFIX
from .objects import TEMPLATES, Objects, path_of

_DIGEST = f"{PREFIX}template-digest"
_TOKEN_VOLUME = "kube-api-access-"
_ADMISSION_SECONDS, _REFUSAL_SECONDS = 300, 30
"""For how long the answer to a dry run is used. Nothing tells when a webhook or a LimitRange has changed."""
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)


class _Admission(NamedTuple):
    template: bytes
    refusal: str
    until: float


class BufferTemplates:
    """Its methods raise ValueError for a fault of the buffer, and ApiError for one that may pass."""

    def __init__(self, api: Objects, *, dry_run: bool) -> None:
        self._api, self._dry_run = api, dry_run
        self._templates = api.watch(TEMPLATES, PodTemplate)
        self._admissions: dict[tuple[str, bytes], _Admission] = {}

    def forget_old(self, now: float) -> None:
        self._admissions = {key: each for key, each in self._admissions.items() if now < each.until}

    def keep(self, buffer: Buffer, source: bytes, now: float) -> PodTemplate:
        about = buffer.metadata
        template = self._admitted(about.namespace, source, now) if self._dry_run else source
        name, digest = template_name(about.name), hashlib.sha256(about.uid.encode() + template).hexdigest()
        present = self._api.template(about.namespace, name)
        if present and present.metadata.annotations.get(_DIGEST) == digest:
            return present
        if present and not any(owner.kind == "CapacityBuffer" for owner in present.metadata.owner_references):
            raise ValueError(f"the PodTemplate {name} belongs to someone else")
        owner = {"apiVersion": f"{GROUP}/v1beta1", "kind": "CapacityBuffer", "name": about.name, "uid": about.uid}
        metadata = {"name": name, "annotations": {_DIGEST: digest}, "ownerReferences": [owner | {"controller": True}]}
        body, client = {"metadata": metadata, "template": msgspec.Raw(template)}, self._api.client
        if present:
            answer = client.put(path_of(TEMPLATES, about.namespace, name), body)
        else:
            answer = client.post(path_of(TEMPLATES, about.namespace), body)
        self._templates.record(answer)
        return msgspec.json.decode(answer, type=PodTemplate)

    def _admitted(self, namespace: str, source: bytes, now: float) -> bytes:
        if (admission := self._admissions.get((namespace, source))) is None:
            admission = self._admissions[namespace, source] = self._ask(namespace, source, now)
        if admission.refusal:
            raise ValueError(f"its pods would be refused: {admission.refusal}")
        return admission.template

    def _ask(self, namespace: str, source: bytes, now: float) -> _Admission:
        pod = _bare(msgspec.json.decode(source))
        # A generated name would differ in each refusal's message, and so cause a write of the status.
        pod["metadata"]["name"] = f"capacity-buffer-{hashlib.sha256(source).hexdigest()[:16]}"
        try:
            answer = self._api.client.post(f"/api/v1/namespaces/{namespace}/pods?dryRun=All", pod)
        except ApiError as error:
            if error.status not in _REFUSALS:
                raise
            return _Admission(b"", str(error), now + _REFUSAL_SECONDS)
        return _Admission(msgspec.json.encode(_bare(msgspec.json.decode(answer))), "", now + _ADMISSION_SECONDS)


def template_name(buffer: str) -> str:
    """A name has at most 253 characters. Where the buffer's is cut, a digest keeps it apart from others."""
    if len(buffer) > 225:
        buffer = f"{buffer[:216]}x{hashlib.sha256(buffer.encode()).hexdigest()[:8]}"
    return f"capacitybuffer-{buffer}-pod-template"


def _bare(pod: dict[str, Any]) -> dict[str, Any]:
    """Without what belongs to one pod alone: its name, its status, and its token's volume, whose name is random."""
    spec = pod.get("spec", {})
    containers = [*spec.get("containers", ()), *spec.get("initContainers", ())]
    for holder, key in [(spec, "volumes"), *((each, "volumeMounts") for each in containers)]:
        holder[key] = [each for each in holder.get(key, ()) if not each["name"].startswith(_TOKEN_VOLUME)]
    metadata = {key: value for key, value in pod.get("metadata", {}).items() if key in ("labels", "annotations")}
    return {"metadata": metadata, "spec": spec}
