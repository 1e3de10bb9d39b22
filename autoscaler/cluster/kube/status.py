"""The status ConfigMap, in the YAML form that upstream has written since 1.30."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from ...runtime import log
from ...runtime.client import ApiError, Client
from ...runtime.moment import Moment
from ...runtime.objects import Object, timestamp
from ..decide.health import Census, ClusterHealth, GroupHealth, State
from ..decide.scale_down import Removal
from ..model.nodes import PREFIX
from ..options import Options
from .events import Events

Section = dict[str, Any]

_LONGEST_MESSAGE = 500


def describe(cluster: ClusterHealth, unneeded: Iterable[Removal]) -> Section:
    """The status without its timestamps."""
    candidates = Counter(removal.group.id for removal in unneeded)
    growing = any(health.scaling_up for health in cluster.groups.values())
    return {
        "autoscalerStatus": "Running",
        "clusterWide": {
            "health": _health(cluster, cluster.healthy),
            "scaleUp": {"status": "InProgress" if growing else "NoActivity"},
            "scaleDown": _scale_down(candidates.total()),
        },
        "nodeGroups": [
            {
                "name": name,
                "health": _health(health, health.healthy)
                | {
                    "cloudProviderTarget": health.group.target,
                    "minSize": health.group.min_size,
                    "maxSize": health.group.max_size,
                },
                "scaleUp": _scale_up(health),
                "scaleDown": _scale_down(candidates[name]),
            }
            for name, health in cluster.groups.items()
        ],
    }


def initializing(message: str) -> Section:
    return {"autoscalerStatus": "Initializing", "message": message}


def _health(census: Census, healthy: bool) -> Section:
    states = census.states
    return {
        "status": "Healthy" if healthy else "Unhealthy",
        "nodeCounts": {
            "registered": {
                "total": len(census.nodes),
                "ready": states[State.READY],
                "notStarted": states[State.NOT_STARTED],
                "suspended": states[State.SUSPENDED],
                "beingDeleted": states[State.BEING_DELETED],
                "unready": {"total": states[State.UNREADY], "resourceUnready": census.missing_gpus},
            },
            "longUnregistered": len(census.long_unregistered),
            "unregistered": len(census.unregistered),
        },
    }


def _scale_up(health: GroupHealth) -> Section:
    if health.scaling_up:
        return {"status": "InProgress"}
    if not health.healthy:
        return {"status": "Unhealthy"}
    if failure := health.backoff:
        details = {"errorCode": failure.code, "errorMessage": failure.message[:_LONGEST_MESSAGE]}
        return {"status": "Backoff", "backoffInfo": details}
    return {"status": "NoActivity"}


def _scale_down(candidates: int) -> Section:
    return {"status": "CandidatesPresent", "candidates": candidates} if candidates else {"status": "NoCandidates"}


class StatusConfigMap:
    def __init__(self, client: Client, events: Events, options: Options) -> None:
        self._client, self._events, self._enabled = client, events, options.write_status_configmap
        self._collection = f"/api/v1/namespaces/{options.namespace}/configmaps"
        self._name, self._heartbeat = options.status_config_map_name, options.status_heartbeat
        self._written: Section = {}
        self._written_at = 0.0
        self._transitions: dict[tuple[str, str], tuple[str, str]] = {}

    def write(self, status: Section, now: Moment) -> None:
        if not self._enabled or (status == self._written and now.timer - self._written_at < self._heartbeat):
            return
        moment = datetime.fromtimestamp(now.wall, UTC).strftime("%Y-%m-%d %H:%M:%S.%f +0000 UTC")
        text = msgspec.yaml.encode({"time": moment, **self._dated(status, timestamp(now.wall))}).decode()
        body = {
            "metadata": {"name": self._name, "annotations": {f"{PREFIX}last-updated": moment}},
            "data": {"status": text},
        }
        try:
            try:
                answer = self._client.put(f"{self._collection}/{self._name}", body)
            except ApiError as error:
                if error.status != 404:
                    raise
                answer = self._client.post(self._collection, body)
        except ApiError as error:
            log.warning(f"Failed to write the status ConfigMap: {error}")
            return
        self._events.status_uid = msgspec.json.decode(answer, type=Object).metadata.uid
        self._written, self._written_at = status, now.timer

    def delete(self) -> None:
        """A status that nobody updates would mislead."""
        if self._written:
            try:
                self._client.delete(f"{self._collection}/{self._name}")
            except ApiError as error:
                log.warning(f"Failed to delete the status ConfigMap: {error}")

    def _dated(self, status: Section, now: str) -> Section:
        if "clusterWide" not in status:
            return status
        earlier, self._transitions = self._transitions, {}

        def dated(scope: Section) -> Section:
            scope = dict(scope)
            for topic in ("health", "scaleUp", "scaleDown"):
                key, state = (scope.get("name", ""), topic), scope[topic]["status"]
                last_state, since = earlier.get(key, (state, now))
                self._transitions[key] = state, (since := since if state == last_state else now)
                scope[topic] = {**scope[topic], "lastProbeTime": now, "lastTransitionTime": since}
            return scope

        return status | {"clusterWide": dated(status["clusterWide"]), "nodeGroups": [*map(dated, status["nodeGroups"])]}
