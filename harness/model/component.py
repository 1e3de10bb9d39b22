"""The programs that can be put under test."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Component:
    """A program that can be put under test, such as the VPA's updater."""

    name: str
    """Its option is `--NAME`, and expectations refer to it by this."""
    title: str
    module: str
    """Our Python implementation, inside the autoscaler package."""
    account: str
    """Its ServiceAccount in kube-system."""
    telltale_flag: str
    """A flag that every release lists in `--help`, and no other component does."""


AUTOSCALER = Component("autoscaler", "Cluster Autoscaler", "cluster", "cluster-autoscaler", "cloud-provider")
RECOMMENDER = Component(
    "vpa-recommender", "VPA recommender", "vertical.recommender", "vpa-recommender", "recommender-interval"
)
UPDATER = Component("vpa-updater", "VPA updater", "vertical.updater", "vpa-updater", "updater-interval")
ADMISSION = Component(
    "vpa-admission", "VPA admission controller", "vertical.admission", "vpa-admission", "register-webhook"
)
COMPONENTS = (AUTOSCALER, RECOMMENDER, UPDATER, ADMISSION)
