"""The fake AWS, as AWS's own Python library sees it."""

from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from botocore.exceptions import ClientError
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model.shape import Faults
from scalecheck.providers.aws.query import Query


def only_group(client):
    (found,) = client.describe_auto_scaling_groups()["AutoScalingGroups"]
    return found


def test_a_failed_launch_leaves_an_activity_and_no_instance(fake):
    fake.group("a", size=1, faults=Faults(stock=1, shortage="quota"))
    client = fake.client("autoscaling")

    client.set_desired_capacity(AutoScalingGroupName="a", DesiredCapacity=3)

    found, activities = only_group(client), client.describe_scaling_activities(AutoScalingGroupName="a")["Activities"]
    assert (found["DesiredCapacity"], len(found["Instances"])) == (3, 2)
    assert [each["StatusCode"] for each in activities] == ["Failed", "Successful", "Successful"]


def test_groups_are_found_by_tag_as_old_releases_do(fake):
    fake.account.page_size = 1
    for name, owner in {"a": "x", "b": "y", "c": "x"}.items():
        fake.account.tag(fake.group(name), {"owner": owner})
    filters = [{"Name": "key", "Values": ["owner"]}, {"Name": "value", "Values": ["x"]}]

    pages = fake.client("autoscaling").get_paginator("describe_tags").paginate(Filters=filters)

    assert [[tag["ResourceId"] for tag in page["Tags"]] for page in pages] == [["a"], ["c"]]


@pytest.mark.parametrize(
    ("action", "violation"),
    [
        ({"DesiredCapacity": 1}, "below its number of instances"),
        ({"DesiredCapacity": 4}, "above the maximum"),
        ({"ShouldDecrementDesiredCapacity": False}, "to have it replaced"),
    ],
)
def test_a_harmful_call_is_refused_and_breaks_an_invariant(fake, action, violation):
    group, client = fake.group("a", size=2, max=3), fake.client("autoscaling")
    call, target = client.set_desired_capacity, {"AutoScalingGroupName": "a"}
    if "DesiredCapacity" not in action:
        call = client.terminate_instance_in_auto_scaling_group
        target = {"InstanceId": only_group(client)["Instances"][0]["InstanceId"]}

    with pytest.raises(ClientError, match="ValidationError"):
        call(**target, **action)

    assert group.model.target == 2
    assert violation in fake.cloud.violations.pop()


@pytest.mark.parametrize(
    ("action", "parameters", "code"),
    [
        ("set_desired_capacity", {"AutoScalingGroupName": "a"}, "MissingParameter"),
        ("set_desired_capacity", {"AutoScalingGroupName": "a", "DesiredCapacity": -1}, "ValidationError"),
        ("set_desired_capacity", {"AutoScalingGroupName": "b", "DesiredCapacity": 1}, "ValidationError"),
        ("describe_auto_scaling_groups", {"AutoScalingGroupNames": ["a"] * 101}, "ValidationError"),
        ("describe_auto_scaling_groups", {"NextToken": "later"}, "ValidationError"),
        ("describe_policies", {}, "InvalidAction"),
    ],
)
def test_a_bad_request_gets_an_error_code(fake, action, parameters, code):
    fake.group("a")

    with pytest.raises(ClientError) as refusal:
        getattr(fake.client("autoscaling"), action)(**parameters)

    assert refusal.value.response["Error"]["Code"] == code


def test_another_key_than_the_made_up_one_breaks_an_invariant(fake):
    with pytest.raises(ClientError, match="InvalidClientTokenId"):
        fake.client("autoscaling", aws_access_key_id="other", aws_secret_access_key="x").describe_tags()

    assert fake.cloud.violations == ["it called AWS without the credentials that it was given"]


def test_the_cache_is_stale_only_for_what_the_caller_cannot_know(fake):
    silent, sound = fake.group("silent", faults=Faults(stock=0, shortage="silent")), fake.group("sound")
    client, cache = fake.client("autoscaling"), fake.server.cache

    def stale_after(change):
        client.describe_auto_scaling_groups()
        cache.note_move(20)
        change()
        return round(cache.stale_for)

    def grow(group):
        return lambda: client.set_desired_capacity(AutoScalingGroupName=group.name, DesiredCapacity=1)

    changes = [lambda: None, grow(silent), grow(sound), lambda: silent.model.resize(5)]
    assert [*map(stale_after, changes)] == [0, 0, 40, 40]


texts = st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn")), min_size=1)


@given(st.lists(st.tuples(texts, st.lists(texts, max_size=3)), max_size=12))
def test_any_text_survives_the_form_and_the_xml(filters):
    form = {"Action": "Echo"}
    for number, (name, values) in enumerate(filters, 1):
        form[f"Filters.member.{number}.Name"] = name
        form |= {f"Filters.member.{number}.Values.member.{index}": value for index, value in enumerate(values, 1)}
    query = Query(urlencode(form).encode())

    echoed = ElementTree.fromstring(query.reply({"Names": [name for name, _ in query.filters()]}))

    assert query.filters() == filters
    assert [each.text for each in echoed.iter("member")] == [name for name, _ in filters]
