import pytest

from ..sources import pull

pytestmark = [pytest.mark.ca, pull(3124)]

BALANCE = "--balance-similar-node-groups"
SHARED, NOT_SHARED = [1, 1], [0, 2]


def split(cluster, *flags, a=None, b=None, size=1):
    """How two new nodes are split between two groups of 4 cores and 16,000,000,000 bytes, smaller share first."""
    base = {"cpu": 4, "memory": "16G", "size": size}
    groups = [cluster.node_group("a", **base | (a or {})), cluster.node_group("b", **base | (b or {}))]
    cluster.deployment("web", replicas=2 * size + 2, cpu=3)
    cluster.autoscaler(*flags).settle()
    return sorted(group.added for group in groups)


@pytest.mark.parametrize(
    ("memory", "expected"),
    [
        pytest.param(16_000_000_000, SHARED, id="equal"),
        pytest.param(15_760_000_000, SHARED, id="smaller-at-tolerance"),
        pytest.param(15_759_999_999, NOT_SHARED, id="smaller-one-byte-past"),
        pytest.param(16_243_654_822, SHARED, id="larger-at-tolerance"),
        pytest.param(16_243_654_823, NOT_SHARED, id="larger-one-byte-past"),
    ],
)
def test_memory_tolerance(cluster, memory, expected):
    """Groups are similar while their memory differs by at most 1.5% of the larger."""
    assert split(cluster, BALANCE, b={"memory": memory}) == expected


def test_real_instances_of_one_type_are_similar(cluster):
    """Two machines of one type, which report 16116152Ki and 15944120Ki, are similar."""
    assert split(cluster, BALANCE, a={"memory": "16116152Ki"}, b={"memory": "15944120Ki"}) == SHARED


@pytest.mark.parametrize(
    ("memory", "expected"), [(15_760_000_000, SHARED), (15_759_999_999, NOT_SHARED)], ids=["at-tolerance", "past"]
)
def test_memory_tolerance_from_zero(cluster, memory, expected):
    """Empty groups are compared by the provider's templates, with the same tolerance."""
    assert split(cluster, BALANCE, b={"memory": memory}, size=0) == expected


def test_balancing_is_off_by_default(cluster):
    """Without the flag, even identical groups do not share."""
    assert split(cluster) == NOT_SHARED


@pull(5402)
@pytest.mark.parametrize(("memory", "expected"), [("15360M", SHARED), ("15359M", NOT_SHARED)], ids=["at", "past"])
def test_memory_ratio_flag(cluster, memory, expected):
    """--memory-difference-ratio moves the tolerance."""
    assert split(cluster, BALANCE, "--memory-difference-ratio=0.04", b={"memory": memory}) == expected


@pull(5402)
@pytest.mark.parametrize(
    ("widened", "expected"),
    [
        pytest.param([], NOT_SHARED, id="memory-only"),
        pytest.param(["allocatable"], NOT_SHARED, id="not-free"),
        pytest.param(["free"], NOT_SHARED, id="not-allocatable"),
        pytest.param(["allocatable", "free"], SHARED, id="all-three"),
    ],
)
def test_every_ratio_must_hold(cluster, widened, expected):
    """Memory that is 6% apart needs the capacity, allocatable and free ratios all widened."""
    ratios = ["--memory-difference-ratio=0.1", *(f"--max-{part}-difference-ratio=0.1" for part in widened)]

    assert split(cluster, BALANCE, *ratios, b={"memory": "15040M"}) == expected


@pytest.mark.parametrize(("reserved", "expected"), [("200m", SHARED), ("201m", NOT_SHARED)], ids=["at", "past"])
def test_allocatable_tolerance(cluster, reserved, expected):
    """Allocatable resources may differ by 5%."""
    assert split(cluster, BALANCE, b={"reserved": {"cpu": reserved}}, size=0) == expected


def test_cpu_capacity_has_no_tolerance(cluster):
    """Any capacity but memory must be exactly equal."""
    assert split(cluster, BALANCE, b={"cpu": "4001m"}, size=0) == NOT_SHARED


@pytest.mark.parametrize(
    ("flags", "label", "expected"),
    [
        pytest.param([], "team", NOT_SHARED, id="compared"),
        pytest.param([], "topology.kubernetes.io/zone", SHARED, id="zone-always-ignored"),
        pytest.param(["--balancing-ignore-label=team"], "team", SHARED, id="ignored-by-flag"),
    ],
)
def test_differing_labels(cluster, flags, label, expected):
    """A label that differs sets groups apart, unless it is ignored."""
    assert split(cluster, BALANCE, *flags, a={"labels": {label: "x"}}, b={"labels": {label: "y"}}, size=0) == expected


@pytest.mark.parametrize(
    ("b", "expected"),
    [({"labels": {"pool": "web"}, "memory": "32G"}, SHARED), ({"labels": {"pool": "batch"}}, NOT_SHARED)],
    ids=["same-value", "other-value"],
)
def test_balancing_label_replaces_the_comparison(cluster, b, expected):
    """With --balancing-label, that label alone decides, whatever the machines are."""
    assert split(cluster, BALANCE, "--balancing-label=pool", a={"labels": {"pool": "web"}}, b=b, size=0) == expected
