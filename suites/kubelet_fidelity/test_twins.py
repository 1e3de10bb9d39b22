"""Each case first checks that the real pod went the intended way, so that equal reports mean something."""

import pytest

INIT = {"name": "init", "command": ["python3", "-c", "pass"]}
SIDECAR = {"name": "sidecar", "restartPolicy": "Always", "command": ["python3", "-c", "import signal; signal.pause()"]}


@pytest.mark.parametrize("helpers", [[], [INIT, SIDECAR]], ids=["alone", "with-init-and-sidecar"])
def test_a_pod_that_starts(twins, helpers):
    """A started pod has the same phase, conditions and container states on both kubelets."""
    pods = twins(spec={"initContainers": helpers})

    assert pods.real["phase"] == "Running"
    assert len(pods.real["containers"]) == 1 + len(helpers)
    assert pods.fake == pods.real


def test_a_pod_that_completes(twins):
    """A pod whose program exits with success is reported alike."""
    pods = twins(spec={"restartPolicy": "Never"})

    pods.finish()

    assert pods.real["phase"] == "Succeeded"
    assert pods.fake == pods.real


def test_an_evicted_pod_goes(twins):
    """Both kubelets finish the deletion that an eviction begins."""
    pods = twins()

    pods.evict()

    assert pods.real is None
    assert pods.fake is None


def test_an_evicted_pod_that_ignores_sigterm_stays_until_it_exits(twins):
    """Meanwhile it is terminating, but still running, on both."""
    pods = twins(lingers=True, spec={"terminationGracePeriodSeconds": 600})

    pods.evict()

    assert (pods.real["phase"], pods.real["terminating"]) == ("Running", True)
    assert pods.fake == pods.real

    pods.release()

    assert pods.real is None
    assert pods.fake is None


@pytest.mark.parametrize(("policy", "where"), [("Always", "lastState"), ("Never", "state")], ids=["restarts", "fails"])
def test_a_container_that_exceeds_its_memory_limit(twins, policy, where):
    """The fake's OOM kill, from which the VPA recommender learns, looks like the kernel's."""
    pods = twins(spec={"restartPolicy": policy})

    pods.exceed_memory()

    assert pods.real["containers"]["main"][where] == {"terminated": ("OOMKilled", 137)}
    assert pods.fake == pods.real
