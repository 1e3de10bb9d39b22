import pytest

from scalecheck.scenario.vertical import GI, MI, Resources, resources, steady, step

from ..sources import report

pytestmark = pytest.mark.vpa

USAGE = steady(cpu="500m", memory="1Gi")
TARGET = Resources(587, 1_238_659_775)


@pytest.fixture
def web(vpa):
    web = vpa.workload(kind="ReplicaSet")
    web.use(USAGE)
    return web


@pytest.fixture
def pair(vpa):
    pair = vpa.workload(kind="ReplicaSet", sidecars={"proxy": resources()})
    pair.use(USAGE)
    pair.use(steady(cpu=1, memory="1Mi"), container="proxy")
    return pair


def test_min_allowed_raises_all_but_the_uncapped_target(vpa, web):
    """A minimum above the estimate becomes the target and the lower bound."""
    advice = web.autoscale(policy={"minAllowed": {"cpu": 2, "memory": "2Gi"}})

    vpa.recommender().settle()

    assert advice.lower() == advice.target() == (2000, 2 * GI)
    assert advice.uncapped() == TARGET


def test_max_allowed_lowers_all_but_the_uncapped_target(vpa, web):
    """A maximum below the estimate becomes the target and both bounds."""
    advice = web.autoscale(policy={"maxAllowed": {"cpu": "200m", "memory": "512Mi"}})

    vpa.recommender().settle()

    assert advice.estimates() == ((200, 512 * MI),) * 3
    assert advice.uncapped() == TARGET


def test_a_vpas_own_maximum_overrides_the_global_one(vpa, web):
    """The global caps apply resource by resource, wherever the VPA sets none."""
    advice = web.autoscale(policy={"maxAllowed": {"cpu": "400m"}})
    flags = "--container-recommendation-max-allowed-cpu=100m", "--container-recommendation-max-allowed-memory=1Gi"

    vpa.recommender(*flags).settle()

    assert advice.target() == (400, GI)


def test_lifting_a_cap_takes_effect_at_once(vpa, web):
    """Caps apply to the recommendation and not to the history behind it."""
    advice = web.autoscale(policy={"maxAllowed": {"cpu": "200m"}})
    recommender = vpa.recommender().settle()
    assert advice.target().cpu == 200

    advice.set_policy({"maxAllowed": {"cpu": "8"}})
    recommender.settle()

    assert advice.target() == TARGET


@pytest.mark.parametrize(
    ("controlled", "target"),
    [("cpu", TARGET._replace(memory=None)), ("memory", TARGET._replace(cpu=None))],
    ids=["cpu", "memory"],
)
def test_only_controlled_resources_are_recommended(vpa, web, controlled, target):
    """A resource that is left out of `controlledResources` is left out of the recommendation."""
    advice = web.autoscale(policy={"controlledResources": [controlled]})

    vpa.recommender().settle()

    assert advice.target() == target


def test_each_container_gets_its_own_recommendation(vpa, pair):
    """Without a policy every container is covered, each by its own usage."""
    advice = pair.autoscale()

    vpa.recommender().settle()

    assert (advice.target(), advice.target("proxy")) == (TARGET, (1168, 125 * MI))


def test_a_container_in_mode_off_is_left_out(vpa, pair):
    """A container that is opted out gets no recommendation, and no share of the floor."""
    advice = pair.autoscale(policy={"containerName": "main", "mode": "Off"})

    vpa.recommender().settle()

    assert advice.containers == ["proxy"]
    assert advice.target("proxy").memory == 250 * MI


def test_a_named_policy_replaces_the_wildcard(vpa, pair):
    """A container with a policy of its own takes nothing from `*`."""
    policies = [{"maxAllowed": {"cpu": "100m"}}, {"containerName": "main", "maxAllowed": {"memory": "1Gi"}}]
    advice = pair.autoscale(policy=policies)

    vpa.recommender().settle()

    assert (advice.target(), advice.target("proxy").cpu) == ((TARGET.cpu, GI), 100)


def test_init_containers_get_no_recommendation(vpa):
    """A native sidecar is an init container, and is not covered even though it has metrics."""
    web = vpa.workload(spec={"initContainers": [{"name": "mesh", "image": "none", "restartPolicy": "Always"}]})
    web.use(USAGE)
    web.use(USAGE, container="mesh")
    advice = web.autoscale()

    vpa.recommender().settle()

    assert advice.containers == ["main"]


@report(6278)
def test_only_a_maximum_takes_a_container_below_the_floor(vpa):
    """A `minAllowed` under the recommender's floor changes nothing, while a `maxAllowed` under it binds."""
    web = vpa.workload()
    web.use(steady(cpu="1m", memory="1Mi"))
    advice = web.autoscale(policy={"minAllowed": {"memory": "10Mi"}, "maxAllowed": {"cpu": "10m"}})

    vpa.recommender().settle()

    assert advice.target() == (10, 250 * MI)


@pytest.mark.needs("per-vpa-windows")
def test_a_vpa_can_set_its_own_memory_window(vpa):
    """Behind the gate PerVPAConfig, a window of four days still holds a peak that has faded from daily ones."""
    own, other = vpa.workload("own"), vpa.workload("other")
    for each in (own, other):
        each.use(step(steady(memory="4Gi", during="24h", every="1h"), steady(memory="1Gi", during="72h", every="1h")))
    advice = own.autoscale(policy={"memoryAggregationIntervalSeconds": 96 * 3600}), other.autoscale()

    vpa.recommender("--feature-gates=PerVPAConfig=true").settle()

    assert [each.target().memory for each in advice] == [4_992_073_454, TARGET.memory]
