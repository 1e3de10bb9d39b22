"""Node groups that are Cluster API's MachineDeployments and MachineSets."""

import contextlib
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec

from ...runtime import clock, log
from ...runtime.client import ApiError, Client
from ...runtime.informer import Informer
from ...runtime.kubeconfig import ConfigError
from ...runtime.objects import Object, timestamp
from ..decide.templates import Template
from ..model.groups import Group, GroupOptions, Instance
from ..model.nodes import Node
from ..options import Options
from . import CloudError
from .clusterapi_objects import KUBE_PROXY, Discovery, Machine, Reference, Scalable

_SYNC_SECONDS = 5
_WRITE_ATTEMPTS = 5


class _Watches(NamedTuple):
    deployments: Informer[Scalable]
    sets: Informer[Scalable]
    machines: Informer[Machine]


class ClusterApi:
    def __init__(self, client: Client, discoveries: Sequence[Discovery] = ()) -> None:
        self._client, self._discoveries = client, discoveries
        self._api_group = os.environ.get("CAPI_GROUP") or "cluster.x-k8s.io"
        self._version = os.environ.get("CAPI_VERSION", "")
        self._watches: _Watches | None = None
        self._scalables: dict[str, Scalable] = {}
        self._machines: dict[str, dict[str, Machine]] = {}
        # What we wrote, for as long as the watches may not show it.
        self._scales: dict[str, Scalable] = {}
        self._leaving: set[str] = set()
        self._writing = threading.Lock()

    @classmethod
    def connect(cls, options: Options) -> "ClusterApi":
        """Raises `ConfigError`. Sends nothing yet."""
        try:
            discoveries = [Discovery.parse(text) for text in options.node_group_auto_discovery]
        except ValueError as error:
            raise ConfigError(f"cannot use --node-group-auto-discovery: {error}") from None
        if "price" in options.expander:
            raise ConfigError("--expander=price needs prices, and Cluster API has none")
        fallback = "" if options.clusterapi_cloud_config_authoritative else options.kubeconfig
        client = Client.connect(options.cloud_config or fallback, options.kube_client_qps, options.kube_client_burst)
        return cls(client, discoveries)

    def refresh(self) -> None:
        self._watches = self._watches or self._start_watches()
        if stale := [w.path for w in self._watches if not (w.synced.wait(_SYNC_SECONDS) and w.connected)]:
            raise CloudError(f"out of touch with the management cluster for {', '.join(stale)}")

    def groups(self, defaults: GroupOptions) -> list[Group]:
        assert self._watches
        leaving = self._leaving.copy()
        watches = self._watches
        deployments, sets, machines = watches.deployments.items(), watches.sets.items(), watches.machines.items()
        self._leaving -= leaving - {machine.metadata.uid for machine in machines}
        scalables = {_id("MachineDeployment", each): each for each in deployments}
        scalables |= {_id("MachineSet", each): each for each in sets if not _owner(each, "MachineDeployment")}
        homes = {_id("MachineSet", each): _owner(each, "MachineDeployment") for each in sets}
        members: defaultdict[str, dict[str, Machine]] = defaultdict(dict)
        for machine in machines:
            machine_set = _owner(machine, "MachineSet")
            members[homes.get(machine_set) or machine_set][machine.id] = machine
        self._scalables, self._machines = scalables, members
        return [
            Group(
                id=name,
                min_size=bounds[0],
                max_size=bounds[1],
                target=max(self._scales.get(name, scalable), scalable, key=_revision).spec.replicas,
                options=scalable.options(self._api_group, defaults),
                instances=[each.instance(leaving=each.metadata.uid in leaving) for each in members[name].values()],
            )
            for name, scalable in sorted(scalables.items())
            if (bounds := self._bounds(name, scalable))
        ]

    def gpu_label(self) -> str:
        return "cluster-api/accelerator"

    def template(self, group: Group) -> Template | None:
        scalable = self._scalables[group.id]
        reference = scalable.spec.template.spec.infrastructure_ref
        try:
            node = scalable.template(self._capacity(reference, scalable.metadata.namespace) if reference else {})
        except ValueError as error:
            raise CloudError(f"the capacity of {group.id} is invalid: {error}") from None
        return Template(node, [KUBE_PROXY]) if node else None

    def increase(self, group: Group, count: int) -> None:
        with self._writing, _as_cloud_error():
            self._resize(group, count)

    def decrease(self, group: Group, count: int) -> None:
        with self._writing, _as_cloud_error():
            # Below the number of its Machines, Cluster API would delete one that nobody has drained.
            machines = [*self._machines.get(group.id, {}).values()]
            self._resize(group, -count, floor=sum(not self._is_leaving(machine) for machine in machines))

    def delete_nodes(self, group: Group, nodes: Sequence[Node]) -> None:
        self._delete(group, [node.provider_id for node in nodes], floor=group.min_size)

    def delete_instances(self, group: Group, instances: Sequence[Instance]) -> None:
        self._delete(group, [instance.id for instance in instances], floor=0)

    def node_price(self, node: Node) -> None:
        return None

    def pod_price(self, requests: Mapping[str, int]) -> None:
        return None

    def close(self) -> None:
        pass

    def _start_watches(self) -> _Watches:
        with _as_cloud_error():
            self._version = self._version or self._preferred_version(self._api_group)
        # With one namespace, a Role there is enough.
        namespaces = {discovery.namespace for discovery in self._discoveries}
        namespace = namespaces.pop() if len(namespaces) == 1 else ""

        def watch(kind: str, wire: type[Object]) -> Informer[Any]:
            return Informer(self._client.sibling(), self._path(kind, namespace), wire).start()

        return _Watches(watch("MachineDeployment", Scalable), watch("MachineSet", Scalable), watch("Machine", Machine))

    def _preferred_version(self, api_group: str) -> str:
        return str(msgspec.json.decode(self._client.get(f"/apis/{api_group}"))["preferredVersion"]["version"])

    def _path(self, kind: str, namespace: str, name: str = "", api_version: str = "") -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"/apis/{api_version or f'{self._api_group}/{self._version}'}{scope}/{kind.lower()}s/{name}".rstrip("/")

    def _bounds(self, name: str, scalable: Scalable) -> tuple[int, int] | None:
        if self._discoveries and not any(discovery.finds(scalable) for discovery in self._discoveries):
            return None
        try:
            return scalable.bounds(self._api_group)
        except ValueError as error:
            log.warning(f"Ignoring {name}, whose size annotations are invalid: {error}")
            return None

    def _capacity(self, template: Reference, namespace: str) -> dict[str, str]:
        """Some infrastructure providers state it in the status of their machine templates."""
        try:
            version = template.api_version or f"{template.api_group}/{self._preferred_version(template.api_group)}"
            found = msgspec.json.decode(self._client.get(self._path(template.kind, namespace, template.name, version)))
        except ApiError as error:
            log.info(f"Going without the capacity in {template.kind} {template.name}: {error}", v=4)
            return {}
        return {resource: str(amount) for resource, amount in found.get("status", {}).get("capacity", {}).items()}

    def _is_leaving(self, machine: Machine) -> bool:
        return machine.metadata.uid in self._leaving or machine.metadata.deletion_timestamp is not None

    def _delete(self, group: Group, ids: Sequence[str], *, floor: int) -> None:
        """Marks the Machines as the first to go, and then lowers the replicas."""
        with self._writing, _as_cloud_error():
            members = self._machines.get(group.id, {})
            if strangers := set(ids) - members.keys():
                raise CloudError(f"{group.id} has no Machine for {', '.join(sorted(strangers))}")
            machines = [members[each] for each in dict.fromkeys(ids) if not self._is_leaving(members[each])]
            if not machines:
                return
            try:
                for machine in machines:
                    self._mark(machine, timestamp(clock.wall()))
                self._resize(group, -len(machines), floor=floor)
            except (ApiError, CloudError):
                for machine in machines:
                    with contextlib.suppress(ApiError):
                        self._mark(machine, None)
                raise
            self._leaving.update(machine.metadata.uid for machine in machines)

    def _mark(self, machine: Machine, mark: str | None) -> None:
        def edit(found: dict[str, Any]) -> None:
            key, metadata = f"{self._api_group}/delete-machine", found["metadata"]
            others = {name: value for name, value in metadata.get("annotations", {}).items() if name != key}
            metadata["annotations"] = others | {key: mark} if mark else others

        self._update(self._path("Machine", machine.metadata.namespace, machine.metadata.name), edit)

    def _resize(self, group: Group, change: int, *, floor: int = 0) -> None:
        def edit(scale: dict[str, Any]) -> None:
            replicas = scale["spec"].get("replicas", 0) + change
            if replicas < floor or (change > 0 and replicas > group.max_size):
                raise CloudError(f"{group.id} cannot have {replicas} replicas, only {floor} to {group.max_size}")
            scale["spec"] = {"replicas": replicas}

        answer = self._update(self._path(*group.id.split("/")) + "/scale", edit)
        self._scales[group.id] = msgspec.json.decode(answer, type=Scalable)

    def _update(self, path: str, edit: Callable[[dict[str, Any]], None]) -> bytes:
        """Read and replace, because upstream's roles grant no patch on Machines."""
        attempts_left = _WRITE_ATTEMPTS
        while True:
            found = msgspec.json.decode(self._client.get(path))
            edit(found)
            try:
                return self._client.put(path, found)
            except ApiError as error:
                # Cluster API's controllers keep writing the status.
                attempts_left -= 1
                if error.status != HTTPStatus.CONFLICT or not attempts_left:
                    raise


@contextlib.contextmanager
def _as_cloud_error() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        raise CloudError(f"Cluster API: {error}") from None


def _id(kind: str, item: Object) -> str:
    return f"{kind}/{item.metadata.key}"


def _owner(item: Object, kind: str) -> str:
    names = (owner.name for owner in item.metadata.owner_references if owner.kind == kind)
    return next((f"{kind}/{item.metadata.namespace}/{name}" for name in names), "")


def _revision(item: Object) -> int:
    return int(item.metadata.resource_version)
