import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.metrics.series import Naming, label_series, usage_series
from scalecheck.metrics.usage import Sample

POD = {"metadata": {"name": "web-0", "namespace": "ns", "labels": {"app.kubernetes.io/name": "web"}}}


@given(st.dictionaries(st.integers(0, 10**6), st.integers(0, 64_000), min_size=1))
def test_the_rate_of_the_counter_is_the_scripts_cpu(levels):
    samples = [Sample(second, millicores, 1) for second, millicores in sorted(levels.items())]

    counter, _ = usage_series(POD, "main", samples, Naming())

    rates = [1000 * (high - low) / (end - start) for (start, low), (end, high) in itertools.pairwise(counter.points)]
    assert rates == pytest.approx([each.millicores for each in samples[:-1]], abs=0.01)


def test_a_pods_labels_get_names_that_prometheus_allows():
    assert label_series(POD, [1], Naming()).labels["pod_label_app_kubernetes_io_name"] == "web"
