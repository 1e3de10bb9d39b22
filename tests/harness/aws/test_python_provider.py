"""The Python autoscaler's provider against the fake AWS, for what the suites cannot see."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model.shape import Faults
from scalecheck_autoscaler.cluster.model.groups import GroupOptions
from scalecheck_autoscaler.cluster.options import Options
from scalecheck_autoscaler.cluster.providers import CloudError, aws_api, aws_templates
from scalecheck_autoscaler.cluster.providers.aws import Aws, filters_in
from scalecheck_autoscaler.runtime import clock
from scalecheck_autoscaler.runtime.kubeconfig import ConfigError

DEFAULTS = GroupOptions(0.5, 0.5, 600, 1200, 900, False)
OVERRIDE = '[ServiceOverride "1"]\nService = ec2\nRegion = us-east-1\nURL = http://127.0.0.1:1\n'


def connect(*flags):
    provider = Aws.connect(Options(["--cloud-provider=aws", *flags]))
    provider.refresh()
    return provider, *provider.groups(DEFAULTS)


def test_an_increase_keeps_a_change_that_it_has_not_seen(fake):
    model = fake.group("a", size=1).model
    provider, group = connect("--nodes=0:9:a")
    model.resize(5)

    provider.increase(group, 2)

    assert model.target == 7
    with pytest.raises(CloudError, match="cannot have 10 instances"):
        provider.increase(group, 3)


def test_a_decrease_stops_at_the_instances_that_have_come(fake):
    model = fake.group("a", faults=Faults(stock=0, shortage="silent")).model
    model.resize(2)
    provider, group = connect("--nodes=0:9:a")
    model.recover()

    provider.decrease(group, 2)

    assert (model.target, fake.cloud.violations) == (2, [])


def test_a_failure_from_before_the_group_was_whole_does_not_count(fake, monkeypatch):
    handle = fake.group("a", faults=Faults(stock=0, shortage="silent"))
    fake.account.failed_activity(handle)
    provider, _ = connect("--nodes=0:9:a")
    handle.model.resize(1)

    def failures_at(moment):
        monkeypatch.setattr(clock, "timer", lambda: moment)
        provider.refresh()
        return [each.failure.out_of_resources for each in provider.groups(DEFAULTS)[0].instances]

    assert failures_at(1e12) == []
    fake.account.failed_activity(handle)
    assert failures_at(2e12) == [True]


@pytest.mark.parametrize(
    ("weight", "unit", "counts"), [("1", "units", True), ("2", "units", False), ("1", "vcpu", False)]
)
def test_only_a_capacity_that_counts_instances_is_understood(weight, unit, counts):
    template = {"LaunchTemplateSpecification": {}, "Overrides": [{"WeightedCapacity": weight}]}
    parts = {"MixedInstancesPolicy": {"LaunchTemplate": template}, "DesiredCapacityType": unit}
    sizes = {"MinSize": 0, "MaxSize": 9, "DesiredCapacity": 2}

    assert aws_api.parse({"AutoScalingGroupName": "a"} | parts | sizes, aws_api.Asg).counts_instances == counts


def test_a_template_is_asked_for_once_even_if_that_fails(fake):
    fake.group("a")
    fake.account.fail("DescribeLaunchTemplateVersions", "UnauthorizedOperation")
    provider, group = connect("--nodes=0:9:a")

    for _ in range(3):
        with pytest.raises(CloudError, match="UnauthorizedOperation"):
            provider.template(group)

    assert fake.account.count("DescribeLaunchTemplateVersions") == 1


def test_the_region_may_be_in_either_variable(fake, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    assert aws_api.Api("").region == "eu-west-1"
    monkeypatch.delenv("AWS_REGION")
    assert aws_api.Api("").region == "us-east-1"
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    with pytest.raises(ConfigError, match="set AWS_REGION"):
        aws_api.Api("")


def test_instances_that_are_set_aside_are_no_capacity():
    states = ["Pending", "InService", "Terminating:Wait", "Standby", "Detaching", "Warmed:Stopped"]
    members = [{"InstanceId": state, "AvailabilityZone": "z", "LifecycleState": state} for state in states]
    sizes = {"MinSize": 0, "MaxSize": 9, "DesiredCapacity": 2}

    assert aws_api.parse({"AutoScalingGroupName": "a", "Instances": members} | sizes, aws_api.Asg).live == 2


@pytest.mark.parametrize(
    "text",
    [
        OVERRIDE,
        "\ufeff" + OVERRIDE.replace("\n", "\r\n"),
        "[Global]\nflag\n\n" + OVERRIDE.lower().replace("\nregion", "\n  region"),
        OVERRIDE.replace("= ec2", '= "ec2" ; a comment') + OVERRIDE.replace("1", "2"),
    ],
    ids=["plain", "bom-crlf", "case-and-indent", "quotes-and-another-region"],
)
def test_a_cloud_config_as_people_write_it(tmp_path, text):
    (path := tmp_path / "cloud.conf").write_bytes(text.encode())

    assert aws_api.endpoints_in(path, "us-east-1") == {"ec2": "http://127.0.0.1:1"}


@pytest.mark.parametrize("content", [b"Service = ec2", OVERRIDE.replace("URL", "Uri").encode(), b"\xff\xfe["])
def test_a_broken_cloud_config_is_refused(tmp_path, content):
    (path := tmp_path / "cloud.conf").write_bytes(content)

    with pytest.raises(ConfigError):
        aws_api.endpoints_in(path, "us-east-1")


@pytest.mark.parametrize("text", ["asg:tag=", "asg:tag=,", "asg:tag==a", "asg:name=a", "clusterapi:namespace=a"])
def test_discovery_that_could_take_every_group_is_refused(text):
    with pytest.raises(ConfigError, match="expected asg:tag="):
        filters_in(text)


@given(st.sampled_from(["label", "taint", "resources"]), st.text(), st.text() | st.from_regex(r"-?\d+e?\d*[a-zA-Z]*"))
def test_no_tag_keeps_a_group_from_having_a_template(kind, name, value):
    tag = {"Key": f"{aws_templates.TEMPLATE_TAGS}{kind}/x{name}", "Value": value}
    sizes = {"MinSize": 0, "MaxSize": 1, "DesiredCapacity": 0}
    asg = aws_api.parse({"AutoScalingGroupName": "a", "Tags": [tag]} | sizes, aws_api.Asg)

    template = aws_templates.first_node(asg, aws_templates.Hardware({"cpu": 4000}), aws_templates.NodeGroup(), "r")

    assert template.node.allocatable["cpu"] == 4000
