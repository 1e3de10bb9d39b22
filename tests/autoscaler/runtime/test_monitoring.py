import http.client
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from scalecheck_autoscaler.runtime.kubeconfig import ConfigError
from scalecheck_autoscaler.runtime.metrics import Registry
from scalecheck_autoscaler.runtime.monitoring import Health, serve


def get(listener, path):
    with closing(http.client.HTTPConnection(*listener.getsockname(), timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_metrics_keep_their_exact_names():
    registry = Registry("app")
    registry.counter("errors_total", "Errors", "type").add(2, "api")
    registry.counter("removed_count", "Removed").add(3)
    registry.gauge("safe", "Safe").set(True)
    registry.histogram("seconds", "Time", buckets=(1, 2)).observe(2)
    with serve(("127.0.0.1", 0), registry, Health(1, 1)) as listener:
        _, text = get(listener, "/metrics")
    samples = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    expected = {("app_errors_total", "api"): 2, ("app_removed_count",): 3, ("app_safe",): 1}
    expected |= {("app_seconds_bucket", "1"): 0, ("app_seconds_bucket", "2"): 1, ("app_seconds_count",): 1}
    assert expected.items() <= samples.items()


def test_a_standby_is_healthy_and_a_failing_leader_is_not():
    health = Health(max_inactivity=3600, max_failing_time=0)
    with serve(("127.0.0.1", 0), Registry("app"), health) as listener:
        assert get(listener, "/health-check") == (200, "OK")
        health.loop_started()
        assert get(listener, "/health-check")[0] == 500


def test_a_taken_port_is_named():
    with serve(("127.0.0.1", 0), Registry("app"), Health(1, 1)) as first, pytest.raises(ConfigError, match="--address"):
        serve(first.getsockname(), Registry("app"), Health(1, 1))
