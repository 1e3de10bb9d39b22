"""What a pod's volumes ask of other pods: room under each CSI driver's limit, and the sole use of some claims."""

from collections import Counter
from collections.abc import Collection, Iterable

from ..model.disks import ANY_DRIVER, Attachment, driver_of_class, driver_of_volume
from ..model.pods import Pod
from ..model.shapes import Shape
from ..model.snapshot import Storage
from .hosts import Host


class Attachments:
    """Follows `hosts`, a live collection: call `moved` after every change to it."""

    def __init__(self, hosts: Collection[Host], storage: Storage) -> None:
        self._hosts, self._storage = hosts, storage
        self._needed: dict[Shape, frozenset[Attachment]] = {}
        self._users: Counter[str] | None = None
        """Pods by claim. Counted only once a pod with a ReadWriteOncePod claim is asked about."""

    def moved(self, pods: Iterable[Pod], change: int) -> None:
        """The pods have arrived on a host if `change` is 1, and left one if it is -1."""
        if self._users is not None:
            for pod in pods:
                for key in _claim_keys(pod.shape):
                    self._users[key] += change

    def exclusive_claims(self, shape: Shape) -> list[str]:
        claims = ((key, self._storage.claims.get(key)) for key in _claim_keys(shape))
        return [key for key, claim in claims if claim and "ReadWriteOncePod" in claim.spec.access_modes]

    def is_taken(self, shape: Shape) -> bool:
        """Whether another pod, on any node, has a claim that such a pod needs for itself."""
        if not (exclusive := self.exclusive_claims(shape)):
            return False
        if self._users is None:
            self._users = Counter(key for host in self._hosts for pod in host.pods for key in _claim_keys(pod.shape))
        return any(self._users[key] for key in exclusive)

    def exceeds_limit(self, shape: Shape, host: Host) -> bool:
        if not (limits := host.node.volume_limits):
            return False
        present = set(self._storage.attached.get(host.node.name, ()))
        present.update(*(self._needed_by(pod.shape) for pod in host.pods if pod.shape.mounts))
        new = self._needed_by(shape) - present
        counts = Counter(each.driver for each in present | new)
        for driver in {each.driver for each in new}:
            limit = limits.get(driver, limits.get(ANY_DRIVER))
            if limit is not None and counts[driver] + counts[ANY_DRIVER] > limit:
                return True
        return False

    def _needed_by(self, shape: Shape) -> frozenset[Attachment]:
        if shape not in self._needed:
            self._needed[shape] = _attachments(shape, self._storage)
        return self._needed[shape]


def unsimulated_storage(shape: Shape, storage: Storage) -> str | None:
    """Something about the pod's volumes that the scheduler will weigh and the simulation does not."""
    if not shape.mounts or not (attachments := _attachments(shape, storage)):
        return None
    if not storage.drivers_known:
        return "volume limits without the right to list CSINodes and CSIDrivers"
    fresh = {_attachment(f"{shape.namespace}/{name}", storage) for name in shape.mounts.ephemeral_claims}
    for attachment in attachments:
        if driver := storage.drivers.get(attachment.driver):
            if driver.spec.storage_capacity and attachment in fresh:
                return "the storage capacity for a new ephemeral volume"
            if driver.spec.prevent_pod_scheduling_if_missing:
                return f"the presence of the CSI driver {attachment.driver}"
    return None


def _claim_keys(shape: Shape) -> list[str]:
    return [f"{shape.namespace}/{name}" for name in shape.mounts.claims] if shape.mounts else []


def _attachments(shape: Shape, storage: Storage) -> frozenset[Attachment]:
    claimed = filter(None, (_attachment(key, storage) for key in _claim_keys(shape)))
    return frozenset((*claimed, *(shape.mounts.disks if shape.mounts else ())))


def _attachment(key: str, storage: Storage) -> Attachment | None:
    """None if no CSI driver serves the claim."""
    if (claim := storage.claims.get(key)) is None:
        return Attachment(ANY_DRIVER, key)
    if name := claim.spec.volume_name:
        driver = driver_of_volume(volume.spec) if (volume := storage.volumes.get(name)) else ANY_DRIVER
        return Attachment(driver, name) if driver else None
    storage_class = storage.classes.get(claim.spec.storage_class_name)
    return Attachment(driver_of_class(storage_class) if storage_class else ANY_DRIVER, key)
