"""Thousands of pods at once, written straight into etcd.

Nothing validates them there, and one that cannot be decoded would break every list of its kind, so each distinct pod
passes through the API server as a dry run first.
"""

import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Unpack

from ..environment.case import CaseEnvironment
from ..environment.pod_ageing import PENDING_POD_AGE
from ..kube.objects import Object, controller_uid, name_of, namespace_of
from ..kubelet.pods import running_status
from ..model.units import timestamp
from . import manifests
from .manifests import PodOptions


class Crowd(NamedTuple):
    """A ReplicaSet and its pods, ready to be stored in bulk."""

    owner: Object
    pods: list[Object]


def crowd(
    environment: CaseEnvironment, name: str, places: Sequence[str | None], **options: Unpack[PodOptions]
) -> Crowd:
    """A ReplicaSet with a pod for each place: running on that node, or pending. It has yet to be stored."""
    age = 0 if options.get("keep_fresh") else PENDING_POD_AGE
    options["keep_fresh"] = True  # They are created old enough, so they need no ageing.
    template, namespace = manifests.pod_template(name, **options), options.get("namespace", environment.namespace)
    manifest = manifests.workload("ReplicaSet", name, len(places), template)
    manifest["metadata"]["namespace"] = namespace
    owner = stamped(manifest)
    metadata = template["metadata"] | {"namespace": namespace, "creationTimestamp": timestamp(age)}
    nodes_by_pod = {f"{name}-{number}": node for number, node in enumerate(places)}
    return Crowd(owner, list(copies(admit(environment, template, namespace), metadata, owner, nodes_by_pod)))


def admit(environment: CaseEnvironment, template: Object, namespace: str) -> Object:
    """The template's pod as the API server would store it."""
    metadata = {"name": "dry-run", "namespace": namespace, "labels": template["metadata"]["labels"]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
    return environment.plane.api.create(pod, dry_run=True)


def stamped(manifest: Object) -> Object:
    """A controller with what the API server would add."""
    stamps = {"uid": str(uuid.uuid4()), "creationTimestamp": timestamp(), "generation": 1}
    return manifest | {"metadata": manifest["metadata"] | stamps, "status": {}}


def copies(
    admitted: Object, metadata: Object, owner: Object | None, nodes_by_pod: Mapping[str, str | None]
) -> Iterator[Object]:
    if owner:
        reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
            key: owner["metadata"][key] for key in ("name", "uid")
        }
        metadata = metadata | {"ownerReferences": [reference | {"controller": True}]}
    running = admitted["status"] | running_status(admitted)
    for name, node in nodes_by_pod.items():
        yield {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata | {"name": name, "uid": str(uuid.uuid4())},
            "spec": admitted["spec"] | {"nodeName": node} if node else admitted["spec"],
            "status": running if node else admitted["status"],
        }


def store(environment: CaseEnvironment, owners: Sequence[Object], pods: Sequence[Object]) -> None:
    """Controllers go first, or their pods would be collected.

    Until they know all their pods they are marked as being deleted, for then they count pods but make none.
    """
    plane = environment.plane
    bound, pending = ([pod for pod in pods if ("nodeName" in pod["spec"]) == is_bound] for is_bound in (True, False))
    replica_sets = {owner["metadata"]["uid"]: owner for owner in owners if owner["kind"] == "ReplicaSet"}
    # The controllers share one cache of pods: once the last ReplicaSet has its own, they all have.
    last = next(
        (replica_sets[uid] for uid in map(controller_uid, reversed(bound + pending)) if uid in replica_sets), None
    )
    plane.etcd_writer.store(_held(owner, counts=owner is last) for owner in owners)
    plane.publish()
    plane.etcd_writer.store(bound)
    if bound and pending:
        # Otherwise the scheduler could give a pending pod the room of one that it has not heard of yet.
        plane.scheduler.await_bound_pods(bound[-1]["spec"]["nodeName"])
    plane.etcd_writer.store(pending)
    if last:
        plane.wait(
            lambda: _pods_counted(environment, last) == last["spec"]["replicas"], "the controllers to see their pods"
        )
    ready = Counter(map(controller_uid, bound))
    plane.etcd_writer.store(_released(owner, ready[owner["metadata"]["uid"]]) for owner in owners)
    environment.rest.wait()


def _pods_counted(environment: CaseEnvironment, owner: Object) -> int:
    found = environment.plane.mirror.get(owner["kind"], name_of(owner), namespace_of(owner)) or {}
    return int(found.get("status", {}).get("replicas", 0))


def _held(owner: Object, *, counts: bool) -> Object:
    """Unless it `counts`, it selects nothing, for it would write its status anew for every pod that arrives."""
    marks = {"deletionTimestamp": timestamp(), "finalizers": ["scalecheck.invalid/loading"]}
    spec = owner["spec"] | ({} if counts else {"selector": {"matchLabels": {"scalecheck.invalid/loading": "none"}}})
    return owner | {"metadata": owner["metadata"] | marks, "spec": spec, "status": {"observedGeneration": 1}}


def _released(owner: Object, ready: int) -> Object:
    """A ReplicaSet gets the status that its controller would write, which saves that write."""
    if owner["kind"] != "ReplicaSet":
        return owner
    counts = dict.fromkeys(("replicas", "fullyLabeledReplicas"), owner["spec"]["replicas"])
    counts |= dict.fromkeys(("readyReplicas", "availableReplicas"), ready)
    return owner | {"status": counts | {"observedGeneration": 1}}
