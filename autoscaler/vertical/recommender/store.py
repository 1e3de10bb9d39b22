"""Keeps checkpoints in the cluster: read once at start-up, rewritten when they change, removed after their VPA."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

import msgspec

from ...runtime import clock, log
from ...runtime.client import JSON_PATCH, ApiError
from ..controllers import api_path
from ..process import Surroundings
from ..vpa import API_VERSION, Vpa
from .checkpoint import CHECKPOINTS, Checkpoint, Saved, Subject, moment, restore
from .history import History, Retention

# Tracking who owns each bucket doubles a checkpoint's size, and is a third of what a write costs the API server.
_UNTRACKED = {"op": "add", "path": "/metadata/managedFields", "value": [{}]}


class _Listing(msgspec.Struct):
    items: list[msgspec.Raw]


class Draft(NamedTuple):
    vpa: Vpa
    container: str
    saved: Saved

    @property
    def key(self) -> str:
        return f"{self.vpa.metadata.key}-{self.container}"


class CheckpointStore:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings, self._client = surroundings, surroundings.client
        self._written: dict[str, tuple[float, Saved]] = {}
        self._existing: set[str] = set()

    def load(self, retention: Retention) -> dict[str, dict[str, History]]:
        """Histories by VPA key and container name."""
        restored: dict[str, dict[str, History]] = defaultdict(dict)
        for checkpoint in self._list():
            self._existing.add(checkpoint.metadata.key)
            try:
                history = restore(checkpoint.status, retention)
            except (ArithmeticError, ValueError) as error:
                log.error(f"Ignoring checkpoint {checkpoint.metadata.key}: {error}")
            else:
                restored[_vpa_key(checkpoint)][checkpoint.spec.container_name] = history
        return dict(restored)

    def outdated(self, drafts: Mapping[str, Draft]) -> list[Draft]:
        """The drafts that differ from what was last written, stalest first, so that a slow loop starves none."""
        self._written = written = {key: entry for key, entry in self._written.items() if key in drafts}
        changed = [key for key, draft in drafts.items() if key not in written or written[key][1] != draft.saved]
        return [drafts[key] for key in sorted(changed, key=lambda key: written[key][0] if key in written else 0)]

    def write(self, draft: Draft) -> None:
        status = msgspec.structs.replace(draft.saved, last_update_time=moment(clock.wall()))
        namespace, name = draft.key.split("/")
        collection = api_path(API_VERSION, namespace, CHECKPOINTS)
        try:
            if draft.key in self._existing:
                patch = [{"op": "add", "path": "/status", "value": status}, _UNTRACKED]
                self._client.patch(f"{collection}/{name}", patch, JSON_PATCH)
            else:
                spec = Subject(vpa_object_name=draft.vpa.metadata.name, container_name=draft.container)
                head = {
                    "apiVersion": API_VERSION,
                    "kind": "VerticalPodAutoscalerCheckpoint",
                    "metadata": {"name": name},
                }
                self._client.post(collection, {**head, "spec": spec, "status": status})
                self._existing.add(draft.key)
            self._written[draft.key] = clock.timer(), draft.saved
        except ApiError as error:
            # Someone else made or removed it; the next loop takes the other way.
            if error.status == 409:
                self._existing.add(draft.key)
            elif error.status == 404:
                self._existing.discard(draft.key)
            log.warning(f"Failed to write checkpoint {draft.key}: {error}")

    def remove_orphans(self, vpa_keys: Container[str]) -> None:
        checkpoints = list(self._list())
        self._existing = {checkpoint.metadata.key for checkpoint in checkpoints}
        self._written = {key: entry for key, entry in self._written.items() if key in self._existing}
        for checkpoint in checkpoints:
            if _vpa_key(checkpoint) not in vpa_keys:
                metadata = checkpoint.metadata
                self._client.delete(api_path(API_VERSION, metadata.namespace, CHECKPOINTS, metadata.name))
                self._existing.discard(metadata.key)
                log.info(f"Removed checkpoint {metadata.key}, whose VPA is gone", v=3)

    def _list(self) -> Iterator[Checkpoint]:
        listing = self._client.get(self._surroundings.path(API_VERSION, CHECKPOINTS))
        for item in msgspec.json.decode(listing, type=_Listing).items:
            try:
                checkpoint = msgspec.json.decode(item, type=Checkpoint)
            except msgspec.ValidationError as error:
                log.error(f"Ignoring a malformed checkpoint: {error}")
                continue
            if checkpoint.metadata.namespace not in self._surroundings.ignored:
                yield checkpoint


def _vpa_key(checkpoint: Checkpoint) -> str:
    return f"{checkpoint.metadata.namespace}/{checkpoint.spec.vpa_object_name}"
