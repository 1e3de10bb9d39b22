import msgspec
import pytest

from scalecheck_autoscaler.vertical.pods import Pod, PodObject
from scalecheck_autoscaler.vertical.vpa import Vpa, VpaObject


@pytest.fixture(scope="session")
def make_vpa():
    def make(*recommendations, name="web", policies=(), metadata=None, status=None, **spec):
        spec = {"targetRef": {"kind": "Deployment", "name": "web"}, **spec}
        wire = {
            "metadata": {"name": name, "namespace": "ns", **(metadata or {})},
            "spec": {**spec, "resourcePolicy": {"containerPolicies": policies}},
            "status": status or {"recommendation": {"containerRecommendations": recommendations}},
        }
        return Vpa(msgspec.convert(wire, VpaObject))

    return make


@pytest.fixture(scope="session")
def make_pod():
    def make(name="web-0", *, metadata=None, status=None, **resources_by_container):
        owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "controller": True}
        identity = {"name": name, "namespace": "ns", "uid": name, "labels": {"app": "web"}, "ownerReferences": [owner]}
        containers = [
            {"name": key, "resources": value} for key, value in (resources_by_container or {"app": {}}).items()
        ]
        wire = {
            "metadata": identity | (metadata or {}),
            "spec": {"containers": containers},
            "status": {"phase": "Running", **(status or {})},
        }
        return Pod(msgspec.convert(wire, PodObject))

    return make
