"""Node groups that are Cluster API's MachineDeployments and MachineSets."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec

from ...runtime import clock, log
from ...runtime.client import ApiError, Client
from ...runtime.informer import Informer
from ...runtime.kubeconfig import ConfigError
from ...runtime.objects import Object, Unreadable, timestamp
from ..decide.templates import Template
from ..model.groups import Group, GroupOptions, Instance
from ..model.nodes import Node
from ..options import Options
from . import CloudError
from .clusterapi_objects import Discovery, Machine, Scalable, is_rolling_out
from .clusterapi_templates import Infrastructure, InfrastructureReader, default_architecture, first_node

_SYNC_SECONDS = 5
_WRITE_ATTEMPTS = 5


class _Watches(NamedTuple):
    deployments: Informer[Scalable | Unreadable]
    sets: Informer[Scalable | Unreadable]
    machines: Informer[Machine | Unreadable]


class _Family(NamedTuple):
    """A MachineDeployment or a lone MachineSet, with all that it owns."""

    head: Scalable
    sets: list[Scalable]
    machines: dict[str, Machine]
    unreadable: list[Unreadable]


class ClusterApi:
    def __init__(self, client: Client, discoveries: Sequence[Discovery] = ()) -> None:
        self._client, self._discoveries = client, discoveries
        self._api_group = os.environ.get("CAPI_GROUP") or "cluster.x-k8s.io"
        self._version = os.environ.get("CAPI_VERSION", "")
        self._watches: _Watches | None = None
        self._infrastructure, self._architecture = InfrastructureReader(client), default_architecture()
        self._families: dict[str, _Family] = {}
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
        self._families = _families(deployments, sets, machines)
        return [
            Group(
                id=name,
                min_size=bounds[0],
                max_size=bounds[1],
                target=max(self._scales.get(name, family.head), family.head, key=_version).spec.replicas,
                options=family.head.options(self._api_group, defaults),
                instances=[each.instance(leaving=each.metadata.uid in leaving) for each in family.machines.values()],
                rolling_out=is_rolling_out(family.sets),
                unreadable="; ".join(f"{each.metadata.key}: {each.reason}" for each in family.unreadable),
            )
            for name, family in sorted(self._families.items())
            if (bounds := self._bounds(name, family.head))
        ]

    def gpu_label(self) -> str:
        return "cluster-api/accelerator"

    def template(self, group: Group) -> Template | None:
        scalable = self._families[group.id].head
        reference, namespace = scalable.spec.template.spec.infrastructure_ref, scalable.metadata.namespace
        try:
            infrastructure = self._infrastructure.read(reference, namespace) if reference else Infrastructure()
            return first_node(scalable, infrastructure, self._architecture)
        except (ApiError, ValueError) as error:
            raise CloudError(f"the template of {group.id} cannot be read: {error}") from None

    def increase(self, group: Group, count: int) -> None:
        with self._writing, _as_cloud_error():
            self._resize(group, count)

    def decrease(self, group: Group, count: int) -> None:
        with self._writing, _as_cloud_error():
            # Below the number of its Machines, Cluster API would delete one that nobody has drained.
            machines = self._members(group).values()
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
            path = self._path(kind, namespace)
            return Informer[Any](
                self._client.sibling(), path, wire, lambda read: read, stand_in=lambda found: found
            ).start()

        return _Watches(watch("MachineDeployment", Scalable), watch("MachineSet", Scalable), watch("Machine", Machine))

    def _preferred_version(self, api_group: str) -> str:
        return str(msgspec.json.decode(self._client.get(f"/apis/{api_group}"))["preferredVersion"]["version"])

    def _path(self, kind: str, namespace: str, name: str = "") -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"/apis/{self._api_group}/{self._version}{scope}/{kind.lower()}s/{name}".rstrip("/")

    def _bounds(self, name: str, scalable: Scalable) -> tuple[int, int] | None:
        if self._discoveries and not any(discovery.finds(scalable) for discovery in self._discoveries):
            return None
        try:
            return scalable.bounds(self._api_group)
        except ValueError as error:
            log.warning(f"Ignoring {name}, whose size annotations are invalid: {error}")
            return None

    def _members(self, group: Group) -> Mapping[str, Machine]:
        family = self._families.get(group.id)
        return family.machines if family else {}

    def _is_leaving(self, machine: Machine) -> bool:
        return machine.metadata.uid in self._leaving or machine.metadata.deletion_timestamp is not None

    def _delete(self, group: Group, ids: Sequence[str], *, floor: int) -> None:
        """Marks the Machines as the first to go, and then lowers the replicas."""
        with self._writing, _as_cloud_error():
            members = self._members(group)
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


def _families(
    deployments: Sequence[Scalable | Unreadable],
    sets: Sequence[Scalable | Unreadable],
    machines: Sequence[Machine | Unreadable],
) -> dict[str, _Family]:
    """By group id. A head that cannot be read has no group, so its nodes are left alone."""
    heads = {_id("MachineDeployment", each): each for each in deployments}
    heads |= {_id("MachineSet", each): each for each in sets if not _owner(each, "MachineDeployment")}
    families = {name: _Family(head, [], {}, []) for name, head in heads.items() if isinstance(head, Scalable)}
    homes = {_id("MachineSet", each): _owner(each, "MachineDeployment") for each in sets}
    for member in (*sets, *machines):
        machine_set = _owner(member, "MachineSet")
        family = families.get(homes.get(machine_set) or machine_set or _owner(member, "MachineDeployment"))
        if family is None:
            continue
        if isinstance(member, Unreadable):
            family.unreadable.append(member)
        elif isinstance(member, Machine):
            family.machines[member.id] = member
        else:
            family.sets.append(member)
    return families


def _id(kind: str, item: Object | Unreadable) -> str:
    return f"{kind}/{item.metadata.key}"


def _owner(item: Object | Unreadable, kind: str) -> str:
    names = (owner.name for owner in item.metadata.owner_references if owner.kind == kind)
    return next((f"{kind}/{item.metadata.namespace}/{name}" for name in names), "")


def _version(item: Object) -> int:
    return int(item.metadata.resource_version)
