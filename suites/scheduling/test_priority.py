import pytest

pytestmark = pytest.mark.ca


@pytest.mark.parametrize(
    ("priority", "flags", "added"),
    [
        pytest.param(-11, [], 0, id="below-cutoff"),
        pytest.param(-10, [], 1, id="at-cutoff"),
        pytest.param(4, ["--expendable-pods-priority-cutoff=5"], 0, id="below-raised-cutoff"),
    ],
)
def test_expendable_pods_add_no_node(cluster, priority, flags, added):
    """A pod is expendable if its priority is strictly below the cutoff."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3, priority_class=cluster.priority_class(priority))

    cluster.autoscaler(*flags).settle()

    assert group.added == added


@pytest.mark.parametrize(("victims_priority", "added"), [(-11, 0), (-1, 1)], ids=["expendable", "placeholder"])
def test_preemption(cluster, victims_priority, added):
    """A preempted pod's replacement gets a node unless it is expendable; the preemptor needs none."""
    group = cluster.node_group("a", size=1)
    filler = cluster.deployment("filler", cpu=3, priority_class=cluster.priority_class(victims_priority))
    autoscaler = cluster.autoscaler().settle()

    cluster.deployment("web", cpu=3).wait_running()
    autoscaler.settle()

    assert group.added == added
    filler.wait_running(added)


def test_a_pod_that_waits_for_its_victim_adds_no_node(cluster):
    """A pod that has been nominated for a node is left to wait for its victim to end. A further pod gets a node."""
    group = cluster.node_group("a", size=1)
    victim = cluster.pod("victim", cpu=3, lingers=True, priority_class=cluster.priority_class(-1))
    web = cluster.deployment("web", cpu=3)

    autoscaler = cluster.autoscaler().settle()
    assert (group.added, web.pending) == (0, 1)

    group.fail(boot_delay="forever")
    cluster.deployment("batch", cpu=3, priority_class=cluster.priority_class(-2))
    autoscaler.settle()
    assert group.added == 1
    victim.release()
    web.wait_running()


def test_a_gated_pod_adds_no_node(cluster):
    """A pod behind a scheduling gate gets its node only once the gate is lifted."""
    group = cluster.node_group("a")
    job = cluster.pod("job", cpu=3, spec={"schedulingGates": [{"name": "example.com/quota"}]})
    autoscaler = cluster.autoscaler().settle()
    assert group.added == 0

    cluster.patch(job.object, {"spec": {"schedulingGates": None}})
    autoscaler.settle()

    assert group.added == 1


@pytest.mark.parametrize(
    ("scheduler", "cpu", "added"),
    [
        pytest.param("batch-scheduler", 3, 1, id="will-not-fit"),
        pytest.param("batch-scheduler", 2, 0, id="will-fit"),
        pytest.param("other-scheduler", 3, 0, id="not-listed"),
    ],
)
def test_bypassed_schedulers(cluster, scheduler, cpu, added):
    """A pod that its listed scheduler has not seen yet gets a node if, and only if, it fits on no existing one."""
    group = cluster.node_group("a", size=1, cpu=4)
    cluster.deployment("web", cpu=2)
    cluster.deployment("batch", cpu=cpu, spec={"schedulerName": scheduler})

    cluster.autoscaler("--bypassed-scheduler-names=batch-scheduler").settle()

    assert group.added == added
