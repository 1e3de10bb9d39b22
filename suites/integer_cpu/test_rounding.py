import pytest

from scalecheck.scenario.vertical import resources, steady

from ..sources import pull

pytestmark = [pytest.mark.vpa, pull(5313)]

ENABLED = "--cpu-integer-post-processor-enabled"
USAGE = steady(cpu="1100m", memory="1Gi", during="71m")
# Lower bound, target, upper bound and uncapped target, in millicores.
FRACTIONAL = [1258, 1311, 28280, 1311]
WHOLE = [2000, 2000, 29000, 2000]


def key(container="main"):
    return f"vpa-post-processor.kubernetes.io/{container}_integerCPU"


def cpu_of(advice, container="main"):
    return [each.cpu for each in (*advice.estimates(container), advice.uncapped(container))]


@pytest.fixture
def web(vpa):
    web = vpa.workload(kind="ReplicaSet")
    web.use(USAGE)
    return web


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        pytest.param([ENABLED], WHOLE, id="on"),
        pytest.param([f"{ENABLED}=false"], FRACTIONAL, id="off"),
        pytest.param([], FRACTIONAL, id="default"),
    ],
)
def test_all_four_fields_are_rounded_up_only_under_the_flag(vpa, web, flags, expected):
    """An annotated container gets whole CPUs in its target, both bounds and uncapped target, if the flag is on."""
    advice = web.autoscale(annotations={key(): "true"})

    vpa.recommender(*flags).settle()

    assert cpu_of(advice) == expected


@pytest.mark.parametrize(
    "annotations",
    [
        pytest.param({}, id="absent"),
        pytest.param({key(): "false"}, id="false"),
        pytest.param({key(): "True"}, id="capitalised"),
        pytest.param({key().replace("CPU", "Cpu"): "true"}, id="misspelt"),
        pytest.param({key("other"): "true"}, id="another-container"),
    ],
)
def test_only_the_exact_annotation_counts(vpa, web, annotations):
    """Without the container's own key and the exact text `true`, CPU stays fractional."""
    advice = web.autoscale(annotations=annotations)

    vpa.recommender(ENABLED).settle()

    assert cpu_of(advice) == FRACTIONAL


def test_containers_are_rounded_one_by_one_and_only_in_cpu(vpa):
    """Of two containers with the same usage only the annotated one is rounded, and its memory stays the other's."""
    web = vpa.workload(kind="ReplicaSet", sidecars={"pinned": resources()})
    web.use(USAGE)
    web.use(USAGE, container="pinned")
    advice = web.autoscale(annotations={key("pinned"): "true"})

    vpa.recommender(ENABLED).settle()

    assert (cpu_of(advice, "main"), cpu_of(advice, "pinned")) == (FRACTIONAL, WHOLE)
    assert [each.memory for each in advice.estimates("pinned")] == [each.memory for each in advice.estimates("main")]


@pytest.mark.parametrize(
    ("floor", "target"), [(25, 1000), (2000, 2000), (2002, 3000)], ids=["idle", "whole", "just-over"]
)
def test_rounding_goes_to_the_next_whole_cpu(vpa, floor, target):
    """A whole value is unchanged, and anything above it goes up, however slightly."""
    web = vpa.workload(kind="ReplicaSet")
    web.use(steady(cpu=0))
    advice = web.autoscale(annotations={key(): "true"})

    vpa.recommender(ENABLED, f"--pod-recommendation-min-cpu-millicores={floor}").settle()

    assert advice.target().cpu == target


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        pytest.param({"maxAllowed": {"cpu": "1500m"}}, [1500, 1500, 1500, 2000], id="maximum"),
        pytest.param({"minAllowed": {"cpu": "2500m"}}, [2500, 2500, 29000, 2000], id="minimum"),
    ],
)
def test_capping_comes_after_rounding(vpa, web, policy, expected):
    """A fractional bound of the VPA wins over whole CPUs, except in the uncapped target."""
    advice = web.autoscale(annotations={key(): "true"}, policy=policy)

    vpa.recommender(ENABLED).settle()

    assert cpu_of(advice) == expected
