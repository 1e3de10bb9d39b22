import socket

import pytest

from ..sources import pull

pytestmark = pytest.mark.ca


def election(lease):
    return (
        "--leader-elect=true",
        f"--leader-elect-lease-duration={lease}s",
        f"--leader-elect-renew-deadline={lease * 900}ms",
        "--leader-elect-retry-period=30ms",
    )


def leader(cluster):
    leases = cluster.objects("Lease", "kube-system")
    return next(
        (each["spec"].get("holderIdentity") for each in leases if each["metadata"]["name"] == "cluster-autoscaler"),
        None,
    )


def test_the_health_check_passes_while_loops_succeed(cluster):
    """/health-check answers 200."""
    cluster.node_group("a", size=1)

    assert cluster.autoscaler().loop().http_status("/health-check") == 200


def test_the_health_check_fails_when_loops_keep_failing(cluster):
    """/health-check answers 500 once no loop has succeeded for --max-failing-time."""
    cluster.node_group("a", size=1)
    autoscaler = cluster.autoscaler("--max-failing-time=1m").loop(2)

    with cluster.provider_outage():
        autoscaler.run_for("80s", every="20s")

        assert autoscaler.http_status("/health-check") == 500


@pull(7761)
def test_a_replica_waits_for_the_lease(cluster):
    """While another replica holds the lease nothing is done, and once it lets go this one takes over."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)
    lease = cluster.create(
        {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": "cluster-autoscaler", "namespace": "kube-system"},
            "spec": {"holderIdentity": "another-replica", "leaseDurationSeconds": 3600},
        }
    )
    autoscaler = cluster.autoscaler(*election(lease=60))
    assert autoscaler.stands_by()

    cluster.patch(lease, {"spec": {"holderIdentity": ""}})
    autoscaler.settle()

    assert group.increases == [1]
    assert leader(cluster) not in (None, "", "another-replica")


def test_of_two_replicas_one_acts_and_the_other_takes_over(cluster):
    """Only the leader loops, and when it is stopped its standby carries on."""
    group = cluster.node_group("a")
    first = cluster.autoscaler(*election(lease=5)).loop()
    first_identity = leader(cluster)
    if first_identity == socket.gethostname():
        pytest.skip("this subject is known by its host name alone, so two replicas on one machine are one candidate")
    second = cluster.autoscaler(*election(lease=5))
    assert second.stands_by(lease_reads=20)

    first.terminate()
    cluster.deployment("web", cpu=3)
    second.settle()

    assert group.increases == [1]
    assert leader(cluster) != first_identity


def test_a_leader_keeps_its_lease_as_time_passes(cluster):
    """With the default election timers, it is still the leader a minute later, and acts."""
    group = cluster.node_group("a", size=1)
    autoscaler = cluster.autoscaler("--leader-elect=true", "--scale-down-unneeded-time=45s").settle()
    identity = leader(cluster)

    cluster.advance("1m")
    autoscaler.settle()

    assert (group.size, leader(cluster)) == (0, identity)


def test_sigterm_ends_it_cleanly(cluster):
    """SIGTERM gives exit status 0."""
    cluster.node_group("a", size=1)

    assert cluster.autoscaler().loop().terminate() == 0


def test_mutual_tls_to_the_provider(cluster):
    """A provider that demands a client certificate can be used."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)

    cluster.autoscaler(mutual_tls=True).settle()

    assert group.increases == [1]


@pytest.mark.parametrize(
    ("flag", "clue"),
    [
        ("--expander=cheapest", "cheapest"),
        ("--expander=random,random", "random"),
        ("--scale-down-unneeded-time=10", "scale-down-unneeded-time"),
        ("--balance-similar-node-groups=maybe", "maybe"),
        ("--cores-total=9:1", "max"),
        ("--gpu-total=t4:1", "t4:1"),
        ("--memory-total=9:1", "max"),
        ("--estimator=guess", "guess"),
        ("--scheduler-config-file=/no/such/file", "/no/such/file"),
    ],
)
def test_an_invalid_flag_value_stops_it(cluster, flag, clue):
    """An invalid value ends the program with a failure and a message, before anything is done."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)

    autoscaler = cluster.autoscaler(flag, "--v=0")

    assert autoscaler.refuses_to_start()
    assert clue in autoscaler.log
    assert group.calls == []


@pull(9510)
@pytest.mark.needs("start-up-health")
@pytest.mark.provider("externalgrpc")  # With a cloud's own provider, it does not start during an outage.
def test_the_first_successful_loop_has_twenty_minutes(cluster):
    """Until one loop has succeeded, /health-check passes for that long, even past --max-failing-time."""
    cluster.node_group("a", size=1, min=1)

    with cluster.provider_outage():
        autoscaler = cluster.autoscaler("--max-failing-time=1m")
        statuses = [autoscaler.run_for(span, every="8m").http_status("/health-check") for span in ("19m30s", "1m")]

    assert statuses == [200, 500]
