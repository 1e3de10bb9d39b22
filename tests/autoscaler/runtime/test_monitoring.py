import http.client
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from scalecheck_autoscaler.runtime.kubeconfig import ConfigError
from scalecheck_autoscaler.runtime.metrics import Registry, set_only
from scalecheck_autoscaler.runtime.monitoring import Health, serve


@pytest.fixture
def start():
    servers = []

    def start(registry=None, health=None, address=("127.0.0.1", 0)):
        servers.append(serve(address, registry or Registry("app"), health or Health(list)))
        return servers[-1].server_address

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def get(address, path):
    with closing(http.client.HTTPConnection(*address, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_metrics_keep_their_exact_names(start):
    registry = Registry("app")
    registry.counter("errors_total", "Errors", "type").labels("api").inc(2)
    registry.counter("removed_count", "Removed").inc(3)
    kept = registry.gauge("kept", "Kept", "reason")
    set_only(kept, {("old",): 1})
    set_only(kept, {("new",): 4})

    _, text = get(start(registry), "/metrics")

    families = [family for family in text_string_to_metric_families(text) if family.name.startswith("app_")]
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples == {("app_errors_total", "api"): 2, ("app_removed_count",): 3, ("app_kept", "new"): 4}


def test_a_process_is_healthy_only_once_its_first_lists_are_in(start):
    unsynced = ["/api/v1/pods"]
    address = start(health=Health(lambda: unsynced))
    assert get(address, "/health-check") == (500, "Error: not yet listed: /api/v1/pods")

    unsynced.clear()

    assert get(address, "/health-check") == (200, "OK")


def test_a_standby_is_healthy_and_a_failing_leader_is_not():
    health = Health(list, max_inactivity=3600, max_failing_time=-1, max_startup_time=-1)
    assert not health.problem()
    health.loop_started()
    assert "last success" in health.problem()


def test_the_first_loop_has_longer_to_succeed():
    health = Health(list, max_failing_time=-1, max_startup_time=3600)
    health.loop_started()
    assert not health.problem()
    health.loop_succeeded()
    assert health.problem()


def test_a_taken_port_is_named(start):
    with pytest.raises(ConfigError, match="--address"):
        start(address=start())
