import pytest

from scalecheck.model.errors import CaseError


@pytest.mark.parametrize(
    "flags",
    [
        ["--storage=prometheus", "--prometheus-address=http://127.0.0.1:1"],
        ["--use-external-metrics", "--external-metrics-cpu-metric=cores"],
    ],
    ids=["prometheus", "external-metrics"],
)
def test_a_source_of_usage_that_the_run_does_not_have_is_refused(vpa, flags):
    with pytest.raises(CaseError, match="Leave it out"):
        vpa.recommender(*flags)
