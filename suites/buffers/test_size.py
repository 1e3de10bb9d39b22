"""For how many pods a buffer keeps room."""

import pytest

from scalecheck.scenario import HOSTNAME_LABEL

from ..sources import pull
from .flags import AS_JSON, CONTROLLER

pytestmark = pytest.mark.ca


def sizes(cluster, *buffers):
    """Starts the controller, and returns it with the size that it gives each buffer."""
    autoscaler = cluster.autoscaler(CONTROLLER, AS_JSON)
    autoscaler.wait_until(lambda: all(each.conditions for each in buffers), "a status on each buffer").settle()
    return autoscaler, [each.replicas for each in buffers]


def test_limits_cap_the_size(cluster):
    """A buffer has as many pods as its replicas say and its tightest limit allows."""
    cluster.capacity.template("spare", cpu=2, memory="1Gi")
    specs = {
        "replicas": {"replicas": 3},
        "roomy": {"replicas": 3, "limits": {"cpu": "100"}},
        "tight": {"replicas": 3, "limits": {"cpu": "5"}},
        "limits": {"limits": {"cpu": "20", "memory": "4Gi"}},
    }

    _, found = sizes(cluster, *(cluster.capacity.buffer(name, "spare", **spec) for name, spec in specs.items()))

    assert found == [3, 3, 2, 4]


@pytest.mark.parametrize("replicas", [4, 0], ids=["running", "empty"])
def test_a_percentage_of_any_workload(cluster, replicas):
    """A buffer takes its pods and its share from a workload of any built-in kind, even one without pods."""
    cluster.node_group("a", cpu=16, size=1)
    buffers = []
    for kind in ("Deployment", "ReplicaSet", "StatefulSet", "Job"):
        workload = cluster.workload(kind, kind.lower(), replicas=replicas, cpu="500m")
        spec = {"percentage": 50} if replicas else {"limits": {"cpu": "1"}}
        buffers.append(cluster.capacity.buffer(workload.name, workload, **spec))
    # Upstream knows the core group of a ReplicationController without pods only by this name.
    cluster.workload("ReplicationController", "old", replicas=replicas, cpu="500m")
    reference = {"apiGroup": "core", "kind": "ReplicationController", "name": "old"}
    buffers.append(cluster.capacity.buffer("old", None, scalableRef=reference, **spec))

    assert sizes(cluster, *buffers)[1] == [2] * 5


@pull(9959)
@pytest.mark.parametrize(
    ("spec", "size"),
    [({"percentage": 10}, 1), ({"percentage": 50, "replicas": 3}, 3), ({"percentage": 100, "replicas": 3}, 4)],
    ids=["rounded-up", "replicas-larger", "percentage-larger"],
)
def test_a_percentage_never_gives_less_than_was_asked(cluster, spec, size):
    """As the API documents, a percentage is rounded up, and the larger of it and the replicas counts."""
    cluster.node_group("a", size=1)
    buffer = cluster.capacity.buffer("spare", cluster.deployment("web", replicas=4, cpu="100m"), **spec)

    assert sizes(cluster, buffer)[1] == [size], "the buffer is too small"


@pull(9468)
@pytest.mark.needs("buffer-upkeep")
def test_a_buffer_follows_its_workload(cluster):
    """A percentage is worked out again when its workload is scaled, and a buffer without one is not ready."""
    cluster.node_group("a", size=1)
    job = cluster.workload("Job", "batch", replicas=2, cpu="100m")
    buffer = cluster.capacity.buffer("spare", job, percentage=50)
    autoscaler, found = sizes(cluster, buffer)
    assert found == [1]

    cluster.patch(job.object, {"spec": {"parallelism": 6}})
    autoscaler.wait_until(lambda: buffer.replicas == 3, "the buffer to grow")

    buffer.change(scalableRef={"name": "deleted"})
    autoscaler.wait_until(lambda: not buffer.conditions["ReadyForProvisioning"], "the buffer to be not ready")


@pull(9036)
@pytest.mark.needs("beta-buffers")
def test_buffers_share_what_a_resource_quota_has_left(cluster):
    """Older buffers come first, and a buffer grows again when the quota does."""
    quota = cluster.capacity.resource_quota("team", {"requests.cpu": 7, "memory": "1Ti"}, used={"requests.cpu": 2})
    cluster.capacity.template("spare", cpu=1, memory="1Gi")
    first, second = (cluster.capacity.buffer(name, "spare", replicas=3) for name in ("first", "second"))

    autoscaler, found = sizes(cluster, first, second)
    assert found == [3, 2]
    assert [each.conditions.get("LimitedByQuotas", False) for each in (first, second)] == [False, True]
    assert "team" in second.message("LimitedByQuotas")

    cluster.patch(quota, {"status": {"used": {"requests.cpu": "1"}}}, "status")
    autoscaler.wait_until(lambda: second.replicas == 3, "the buffer to grow")
    assert not second.conditions.get("LimitedByQuotas")


@pull(9036)
@pytest.mark.needs("beta-buffers")
def test_a_resource_quota_holds_only_within_its_scope(cluster):
    """Each buffer is capped by the quotas whose scopes its pods would be in, and by no other."""
    high, low = cluster.priority_class(1000), cluster.priority_class(10)

    def by_class(operator, *values):
        expression = {"scopeName": "PriorityClass", "operator": operator, "values": values}
        return {"scopeSelector": {"matchExpressions": [expression]}}

    term = {"topologyKey": HOSTNAME_LABEL, "labelSelector": {"matchLabels": {"app": "db"}}, "namespaces": ["other"]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]}
    local = {"requiredDuringSchedulingIgnoredDuringExecution": [term | {"namespaces": []}]}
    across = {"scopes": ["CrossNamespacePodAffinity"]}
    scenes = [
        (by_class("In", high), {"priority_class": high}, True),
        (by_class("In", high), {"priority_class": low}, False),
        (by_class("NotIn", high), {"priority_class": low}, True),
        (by_class("Exists"), {}, False),
        (by_class("DoesNotExist"), {}, True),
        ({"scopes": ["NotTerminating"]}, {}, True),
        ({"scopes": ["Terminating"]}, {}, False),
        ({"scopes": ["NotBestEffort"]}, {"cpu": 1}, True),
        ({"scopes": ["NotBestEffort"]}, {}, False),
        ({"scopes": ["BestEffort"]}, {"memory": "1Gi"}, False),
        (across, {"spec": {"affinity": {"podAffinity": required}}}, True),
        (across, {"spec": {"affinity": {"podAffinity": preferred}}}, True),
        (across, {"spec": {"affinity": {"podAntiAffinity": required}}}, True),
        (across, {"spec": {"affinity": {"podAntiAffinity": preferred}}}, True),
        (across, {"spec": {"affinity": {"podAffinity": local, "podAntiAffinity": local}}}, False),
    ]
    buffers = []
    for number, (scope, options, _) in enumerate(scenes):
        # Each pair has a resource of its own, so that no quota reaches another pair's buffer.
        name, resource = f"scene-{number}", f"example.com/widget-{number}"
        cluster.capacity.resource_quota(name, {f"requests.{resource}": 2}, **scope)
        cluster.capacity.template(name, resources={resource: 1}, **options)
        buffers.append(cluster.capacity.buffer(name, name, replicas=5))

    assert sizes(cluster, *buffers)[1] == [2 if is_capped else 5 for *_, is_capped in scenes]
