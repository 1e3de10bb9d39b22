import pytest

from scalecheck.scenario.expander import Expander

from ..sources import pull

pytestmark = pytest.mark.ca


@pytest.fixture
def web(cluster):
    """Two pending pods, and three empty groups that would waste ever more on them."""
    for name, cpu in {"snug": 4, "roomy": 16, "vast": 64}.items():
        cluster.node_group(name, cpu=cpu, memory=f"{4 * cpu}Gi", labels={"size": name})
    return cluster.deployment("web", replicas=2, cpu=3)


def grown(cluster):
    return {name: group.added for name, group in cluster.groups.items() if group.added}


@pytest.mark.parametrize(("choice", "nodes"), [("snug", 2), ("vast", 1)])
def test_the_chosen_group_grows(cluster, expander, web, choice, nodes):
    """The server's choice stands, whatever it wastes."""
    expander.choose(choice)

    cluster.autoscaler("--expander=grpc", *expander.flags).settle()

    assert grown(cluster) == {choice: nodes}
    web.wait_running()


def test_the_server_learns_what_each_option_is(cluster, expander, web):
    """It gets the nodes, the pods and the template of every group that would help, and of no other."""
    cluster.node_group("tiny", cpu=1)
    pods = sorted(pod["metadata"]["name"] for pod in web.pods)

    cluster.autoscaler("--expander=grpc", *expander.flags).wait_until(lambda: expander.questions, "a request")

    offers = {name: (each.nodes, each.pods, each.labels.get("size")) for name, each in expander.questions[0].items()}
    assert offers == {"snug": (2, pods, "snug"), "roomy": (1, pods, "roomy"), "vast": (1, pods, "vast")}


@pytest.mark.parametrize("chosen", [("vast", "roomy"), ("unknown", "roomy")], ids=["tie", "unknown-group"])
def test_the_next_expander_picks_among_the_chosen(cluster, expander, web, chosen):
    """It sees only the groups that the server kept, less any that was never on offer."""
    expander.choose(*chosen)

    cluster.autoscaler("--expander=grpc,least-waste", *expander.flags).settle()

    assert grown(cluster) == {"roomy": 1}


def test_the_server_sees_only_what_an_earlier_expander_kept(cluster, expander, web):
    """After least-nodes, the group that needs two nodes is no longer on offer."""
    expander.choose("vast")

    cluster.autoscaler("--expander=least-nodes,grpc", *expander.flags).settle()

    assert (grown(cluster), set(expander.questions[0])) == ({"vast": 1}, {"roomy", "vast"})


@pytest.mark.parametrize("fault", ["error", "nonsense"])
def test_a_faulty_server_holds_up_no_scale_up(cluster, expander, web, fault):
    """After an error, or an answer that names only unknown groups, the next expander has every option."""
    if fault == "error":
        expander.fail()
    else:
        expander.choose("unknown")

    cluster.autoscaler("--expander=grpc,least-waste", *expander.flags).settle()

    assert (grown(cluster), bool(expander.questions)) == ({"snug": 2}, True)


@pull(7351)
@pytest.mark.needs("expander-rejections")
def test_an_empty_answer_forbids_the_scale_up(cluster, expander, web):
    """No group grows until the server chooses one."""
    expander.choose()
    autoscaler = cluster.autoscaler("--expander=grpc", *expander.flags).settle()
    assert grown(cluster) == {}

    expander.choose("roomy")
    autoscaler.settle()
    assert grown(cluster) == {"roomy": 1}


@pull(7512)
@pytest.mark.needs("rejection-event")
def test_a_pod_learns_that_every_option_was_rejected(cluster, expander, web):
    """It gets NotTriggerScaleUp."""
    expander.choose()

    autoscaler = cluster.autoscaler("--expander=grpc", *expander.flags)

    autoscaler.wait_until(lambda: web.events("NotTriggerScaleUp"), "NotTriggerScaleUp")


def test_a_server_with_an_untrusted_certificate_is_not_asked(cluster, scalecheck_environment, expander, web):
    """The cluster's pods are not sent to it, and the next expander decides."""
    _, other_authority = Expander(scalecheck_environment).flags
    expander.choose("vast")

    cluster.autoscaler("--expander=grpc,least-waste", expander.url_flag, other_authority).settle()

    assert (grown(cluster), expander.questions) == ({"snug": 2}, [])


def test_a_certificate_is_required(cluster, expander, web):
    """Without --grpc-expander-cert the program ends with a failure, rather than talk in the clear."""
    autoscaler = cluster.autoscaler("--expander=grpc", expander.url_flag)

    assert autoscaler.refuses_to_start()
    assert "cert" in autoscaler.log.lower()


@pull(8801)
@pytest.mark.parametrize(("limit", "options"), [("5m", 3), ("1ns", 1)])
def test_the_search_for_options_has_a_time_limit(cluster, expander, web, limit, options):
    """Once --max-binpacking-time is over, the choice is made among the groups that have been tried."""
    cluster.autoscaler("--expander=grpc", *expander.flags, f"--max-binpacking-time={limit}").settle()

    assert [len(question) for question in expander.questions] == [options]
    web.wait_running()
