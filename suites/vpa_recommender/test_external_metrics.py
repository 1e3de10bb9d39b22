import pytest

from scalecheck.scenario.vertical import MI, resources, steady

pytestmark = pytest.mark.vpa

CPU, MEMORY = "--external-metrics-cpu-metric=cores", "--external-metrics-memory-metric=bytes"


@pytest.mark.parametrize(
    ("flags", "target"),
    [
        pytest.param([CPU, MEMORY], (587, 1_238_659_775), id="both"),
        pytest.param([CPU], (587, 250 * MI), id="cpu-only"),
    ],
)
def test_usage_comes_from_the_named_metrics(vpa, flags, target):
    """A resource without a metric gets the floor."""
    web = vpa.workload()
    web.use(steady(cpu="500m", memory="1Gi", during="1m"))
    advice = web.autoscale()
    vpa.external_metrics(cpu="cores", memory="bytes")

    vpa.recommender(*flags).settle()

    assert advice.target() == target


def test_each_pod_and_container_is_told_apart(vpa):
    """The flag names the container's label, and one workload's usage adds nothing to another's."""
    web, other = vpa.workload(sidecars={"proxy": resources()}), vpa.workload("other")
    for workload, container, cpu in ((web, "main", "500m"), (web, "proxy", 1), (other, "main", 2)):
        workload.use(steady(cpu=cpu, during="1m"), container=container)
    ours, theirs = web.autoscale(), other.autoscale()
    vpa.external_metrics(cpu="cores", memory="bytes", container_label="container")

    vpa.recommender(CPU, MEMORY, "--container-name-label=container").settle()

    assert (ours.target().cpu, ours.target("proxy").cpu, theirs.target().cpu) == (587, 1168, 2406)


def test_an_outage_of_the_adapter_loses_nothing(vpa):
    """While the adapter fails the recommendation stands, and afterwards it follows new readings."""
    web = vpa.workload()
    web.use(steady(cpu="500m", during="1m"))
    advice = web.autoscale()
    vpa.external_metrics(cpu="cores", memory="bytes")
    recommender = vpa.recommender(CPU, MEMORY).settle()

    with vpa.metrics_outage():
        recommender.loop()
        web.use(steady(cpu=2, during="1m"))
        recommender.settle()
        assert advice.target().cpu == 587
    recommender.settle()

    assert advice.target().cpu == 2406
