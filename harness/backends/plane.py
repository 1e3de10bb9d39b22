"""A running control plane, lent to one case at a time and cleaned in between."""

import itertools
from collections.abc import Callable, Mapping
from pathlib import Path

import yaml

from ..kube.api import Api, ApiError
from ..kube.etcd import Etcd
from ..kube.etcd_writer import EtcdWriter
from ..kube.mirror import Mirror
from ..kube.objects import Object, condition, controller_uid, name_of, namespace_of
from ..model.change_signal import ChangeSignal
from ..model.errors import HarnessError
from ..model.folders import CLUSTERS
from .access import Access
from .scheduler_probe import SchedulerProbe

_TIMEOUT = 60.0
_TOKEN_SECONDS = 30 * 24 * 3600
# Erased before their pods, so that no controller tries to replace those.
_OWNER_KINDS = {"CronJob", "DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"}
_UNCACHED_KINDS = {"Event", "Lease", "RangeAllocation"}


class ControlPlane:
    """A running cluster, with the harness's clients and its live copy of every object."""

    def __init__(self, access: Access, changes: ChangeSignal) -> None:
        self.access = access
        self.changes = changes
        self.api = Api(access.api)
        self._etcd = Etcd(access.etcd)
        self.mirror = Mirror(self._etcd, changes, access.node.name if access.node else None)
        self.etcd_writer = EtcdWriter(self._etcd, self.mirror)
        self.version: str = self.api.request("GET", "/version")["gitVersion"]
        self._serials = itertools.count(1)
        self.scheduler = SchedulerProbe(self.mirror, self.etcd_writer, self.wait)
        self._tokens: dict[str, str] = {}
        self._published: dict[str, int] = {kind: revision for kind, (revision, _) in self.mirror.last_change.items()}
        self._erased_uids: set[str] = set()
        self._erased_namespaces: set[str] = set()
        self._permanent: set[bytes] = set()
        for manifest in sorted((CLUSTERS / "manifests").glob("*.yaml")):
            self.install(manifest)
        self.wait(self._has_system_accounts, "the controller manager to start")
        self.scheduler.await_nodes()
        self._permanent |= {key for key, item in self.mirror.by_key.copy().items() if not access.is_surplus(item)}
        if access.node:
            self.clean()

    def check(self) -> None:
        self.access.check()
        self.mirror.check()

    def wait(self, holds: Callable[[], object], what: str) -> None:
        def holds_or_broke() -> object:
            self.check()
            return holds()

        if not self.changes.wait(holds_or_broke, _TIMEOUT):
            raise HarnessError(f"waited {_TIMEOUT:.0f} s for {what}")

    def install(self, manifest: Path) -> None:
        """Creates objects that outlast every case."""
        for item in filter(None, yaml.load_all(manifest.read_bytes(), yaml.CSafeLoader)):
            self.keep(self.api.create(item))
        self.wait(
            lambda: all(
                condition(definition, "Established").get("status") == "True"
                for definition in self.mirror.list("CustomResourceDefinition")
            ),
            f"the definitions in {manifest.name} to be served",
        )
        # The API server holds back each creation for 2 s while the definition is under 5 s old.
        for definition in self.mirror.list("CustomResourceDefinition"):
            self.etcd_writer.age(definition, 60)

    def keep(self, item: Object) -> None:
        """Exempts an object from cleaning."""
        self.mirror.sync()
        self._permanent.add(self.mirror.key_of(item) or b"")

    def token(self, account: str) -> str:
        """A credential for a ServiceAccount in kube-system."""
        if account not in self._tokens:
            path = f"/api/v1/namespaces/kube-system/serviceaccounts/{account}/token"
            reply = self.api.request("POST", path, {"spec": {"expirationSeconds": _TOKEN_SECONDS}})
            self._tokens[account] = reply["status"]["token"]
        return self._tokens[account]

    def new_namespace(self) -> str:
        """Never a name used before: controllers remember unfinished work by name, and would stall on it."""
        name = f"case-{next(self._serials)}"
        self.etcd_writer.plant(_namespace(name, {}))
        return name

    def add_lasting_namespaces(self, labels_by_name: Mapping[str, Mapping[str, str]]) -> None:
        """For names that a later case may use again. Cleaning empties these namespaces, but leaves them."""
        self._erased_namespaces -= labels_by_name.keys()
        items = [item for name, labels in labels_by_name.items() for item in _namespace(name, labels)]
        self.etcd_writer.plant(item for item in items if item["kind"] == "Namespace" or not self.mirror.key_of(item))
        self.mirror.sync()
        self._permanent |= {self.mirror.key_of(item) or b"" for item in items}

    def publish(self) -> None:
        """Returns once the API server's caches, which feed every watcher, hold all that etcd does."""
        self.mirror.sync()
        for kind, (revision, item) in self.mirror.last_change.copy().items():
            if kind not in _UNCACHED_KINDS and self._published.get(kind) != revision:
                for version in self._served_versions(item):
                    try:
                        path = self.api.path(item | {"apiVersion": version})
                        self.api.request("GET", f"{path}?resourceVersion={revision}")
                    except ApiError as error:
                        if not error.is_outdated:
                            raise
                self._published[kind] = revision

    def clean(self) -> None:
        """Erases all that cases made."""
        self._erase(lambda item: item["kind"] in {*_OWNER_KINDS, "Namespace"})
        self._erase(lambda item: True)
        # Until the scheduler has forgotten the erased nodes, it could bind the next case's pods to them.
        self.scheduler.await_nodes()

    def made_by_case(self) -> list[Object]:
        return [item for key, item in self.mirror.by_key.copy().items() if key not in self._permanent]

    def is_stray(self, item: Object) -> bool:
        """Whether a slow controller made this for a case that has ended."""
        return namespace_of(item) in self._erased_namespaces or controller_uid(item) in self._erased_uids

    def close(self) -> None:
        self.api.connection.close()
        self._etcd.close()

    def _erase(self, chosen: Callable[[Object], bool]) -> None:
        self.mirror.sync()
        doomed = [
            item for key, item in self.mirror.by_key.copy().items() if key not in self._permanent and chosen(item)
        ]
        self._erased_uids |= {item["metadata"]["uid"] for item in doomed if item["kind"] in _OWNER_KINDS}
        self._erased_namespaces |= {name_of(item) for item in doomed if item["kind"] == "Namespace"}
        self.etcd_writer.erase(doomed)

    def _served_versions(self, item: Object) -> list[str]:
        """Each version of a custom resource has a cache of its own."""
        group = item["apiVersion"].partition("/")[0]
        for spec in (definition["spec"] for definition in self.mirror.list("CustomResourceDefinition")):
            if (spec["group"], spec["names"]["kind"]) == (group, item["kind"]):
                return [f"{group}/{version['name']}" for version in spec["versions"] if version["served"]]
        return [item["apiVersion"]]

    def _has_system_accounts(self) -> bool:
        return all(
            self.mirror.get("ServiceAccount", "default", name_of(home)) for home in self.mirror.list("Namespace")
        )


def _namespace(name: str, labels: Mapping[str, str]) -> list[Object]:
    """A namespace, with the ServiceAccount that its pods need."""
    metadata = {"name": name, "labels": {**labels, "kubernetes.io/metadata.name": name}}
    account = {"metadata": {"name": "default", "namespace": name}, "automountServiceAccountToken": False}
    namespace = {"metadata": metadata, "spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"}}
    return [
        {"apiVersion": "v1", "kind": "ServiceAccount", **account},
        {"apiVersion": "v1", "kind": "Namespace", **namespace},
    ]
