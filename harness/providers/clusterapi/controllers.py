"""Keeps Cluster API's objects in step with the cloud, and turns changes of their replicas into calls."""

import threading

from ...cloud.group import Group
from ...cloud.model import Cloud, RefusalError
from ...kube.etcd_writer import EtcdWriter
from ...kube.mirror import Mirror
from ...kube.objects import Object, name_of
from ...kubelet import csi
from ...model.units import timestamp
from . import objects as objects


class Controllers:
    """Stands in for Cluster API's controllers, for all the autoscalers of one case."""

    def __init__(self, cloud: Cloud, namespace: str, mirror: Mirror, etcd_writer: EtcdWriter) -> None:
        self._cloud = cloud
        self._namespace = namespace
        self._mirror = mirror
        self._etcd_writer = etcd_writer
        self._stored: dict[tuple[str, str], Object] = {}
        self._created = {"creationTimestamp": timestamp()}
        self._storing = threading.Lock()

    def publish(self) -> bool:
        """Brings the objects up to date with the cloud, and returns whether any changed."""
        with self._storing:
            classes = (each for each in self._mirror.list("StorageClass") if each["provisioner"] == csi.DRIVER)
            limit = next(map(csi.attach_limit_of, classes), None)
            described = [objects.describe(group, self._namespace, limit) for group in self._cloud.managed_groups]
            wanted = {(item["kind"], name_of(item)): item for group in described for item in group}
            changed = [item for key, item in wanted.items() if self._stored.get(key) != item]
            gone = [item for key, item in self._stored.items() if key not in wanted]
            self._etcd_writer.store(item | {"metadata": item["metadata"] | self._created} for item in changed)
            if gone:
                self._mirror.sync()
                self._etcd_writer.erase(gone)
            self._stored = wanted
        return bool(changed or gone)

    def resize(self, name: str, replicas: int) -> None:
        """Grants or refuses a write to a MachineDeployment that the API server is about to store."""
        group = self._cloud.group(name)
        with self._storing:
            # Measured from the target, so that the API server's second attempt at one write changes nothing.
            change = replicas - group.target
            if change > 0:
                self._cloud.increase(name, change)
            elif change < 0:
                self._shrink(group, -change)
            # To store it ourselves would make the write conflict.
            deployment = self._stored["MachineDeployment", name]
            deployment["spec"]["replicas"] = replicas
        self.publish()

    def _shrink(self, group: Group, count: int) -> None:
        """Marked Machines go first, and then replicas that have no Machine."""
        name = group.spec.name
        self._mirror.sync()
        machines = self._mirror.list("Machine", self._namespace)
        marked = {name_of(machine) for machine in machines if objects.is_marked_for_deletion(machine)}
        state = group.state
        doomed = [key for key, instance in state.instances.items() if instance.machine.name in marked][:count]
        unnamed = count - len(doomed)
        if unnamed > state.undelivered:
            self._cloud.violations.append(f"it lowered the replicas of {name} without marking which Machine should go")
            raise RefusalError("Cluster API would delete a Machine of its own choice")
        if doomed:
            self._cloud.delete(name, doomed)
        if unnamed:
            self._cloud.decrease_target(name, unnamed)
