"""Volumes as the CSI drivers count them, for the limit that each driver sets on a node."""

from typing import NamedTuple

from . import wire

ANY_DRIVER = "*"
"""Stands for a driver that is not known, because an object could not be read."""

_BEFORE_CSI = (
    ("aws_elastic_block_store", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"),
    ("azure_disk", "kubernetes.io/azure-disk", "disk.csi.azure.com"),
    ("cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"),
    ("gce_persistent_disk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
    ("portworx_volume", "kubernetes.io/portworx-volume", "pxd.portworx.com"),
    ("vsphere_volume", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"),
)
"""Each old volume type with its provisioner, and the CSI driver that took it over."""


class Attachment(NamedTuple):
    driver: str
    volume: str


def cloud_disk(source: wire.CloudDisks) -> Attachment | None:
    for field, _, driver in _BEFORE_CSI:
        if (disk := getattr(source, field)) is not None:
            return Attachment(driver, disk.volume_id or disk.pd_name or disk.disk_name or disk.volume_path)
    return None


def driver_of_volume(volume: wire.PersistentVolumeSpec) -> str | None:
    source = volume.csi or cloud_disk(volume)
    return source.driver if source else None


def driver_of_class(storage_class: wire.StorageClass) -> str:
    return next((new for _, old, new in _BEFORE_CSI if old == storage_class.provisioner), storage_class.provisioner)


def read_limits(node: wire.CsiNode) -> tuple[str, dict[str, int]]:
    """The node's name, and the most volumes that each driver can attach to it."""
    counts = {each.name: each.allocatable.count for each in node.spec.drivers or () if each.allocatable}
    return node.metadata.name, {driver: count for driver, count in counts.items() if count is not None}
