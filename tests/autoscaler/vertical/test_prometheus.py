import json
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import urllib3
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime.kubeconfig import ConfigError
from scalecheck_autoscaler.vertical.recommender.history import UNKNOWN
from scalecheck_autoscaler.vertical.recommender.options import Options, parse_prometheus_duration
from scalecheck_autoscaler.vertical.recommender.prometheus import Prometheus, PrometheusError

NOW = 1_800_000_000
CONTAINER = {"namespace": "ns", "pod_name": "web-0", "name": "app"}


def past(answer, *flags):
    """What is made of a server that gives this body for the fields of each query. Nothing is sent."""

    def request(_self, _method, _url, fields):
        return SimpleNamespace(status=200, data=json.dumps(answer(fields)).encode())

    with patch.object(urllib3.PoolManager, "request", request):
        return Prometheus(Options(["--prometheus-address=http://127.0.0.1:1", *flags])).past(NOW)


def matrix(*series):
    return {"data": {"resultType": "matrix", "result": series}}


@given(st.integers(0, 99), st.integers(0, 99), st.integers(0, 99), st.integers(1, 999))
def test_the_units_of_a_duration_add_up(weeks, days, minutes, milliseconds):
    seconds = ((weeks * 7 + days) * 1440 + minutes) * 60 + milliseconds / 1000
    assert parse_prometheus_duration(f"{weeks}w{days}d{minutes}m{milliseconds}ms") == pytest.approx(seconds)


@settings(max_examples=30)
@given(st.one_of(st.integers(1, 40_000), st.sampled_from([9999, 10_000, 10_001])))
def test_the_queries_cover_every_step_once_and_stay_under_the_limit(minutes):
    spans = []

    def answer(fields):
        if fields["query"].startswith("rate("):
            spans.append(range(int(float(fields["start"])), int(float(fields["end"])) + 1, 60))
        return matrix()

    past(answer, f"--history-length={minutes}m", "--history-resolution=1m")

    assert max(map(len, spans)) <= 11_000
    assert sorted(at for span in spans for at in span) == list(range(NOW - 60 * minutes, NOW + 1, 60))


def test_of_two_series_at_once_the_higher_counts_and_a_value_that_is_no_number_does_not():
    def answer(fields):
        values = [[[1, "0.5"], [2, "NaN"]], [[1, "0.25"], [3, "+Inf"]]] if "rate(" in fields["query"] else []
        return matrix(*({"metric": CONTAINER, "values": each} for each in values))

    assert past(answer)["ns/web-0"].usage == {"app": {1: [500, UNKNOWN]}}


@pytest.mark.parametrize("body", ["a login page", {"data": {"resultType": "scalar", "result": [1, "1"]}}])
def test_an_answer_of_another_shape_is_an_error(body):
    with pytest.raises(PrometheusError):
        past(lambda _: body)


@pytest.mark.parametrize("content", [None, b"two\nlines", b"\xff\xfe"])
def test_a_token_file_that_cannot_be_used_is_refused(tmp_path, content):
    if content:
        (tmp_path / "token").write_bytes(content)

    with pytest.raises(ConfigError, match="token"):
        Prometheus(Options([f"--prometheus-bearer-token-file={tmp_path / 'token'}"]))
