import pytest

from ..sources import pull

pytestmark = pytest.mark.vpa


def policy(**fields):
    return {"resourcePolicy": {"containerPolicies": [{"containerName": "*", **fields}]}}


def test_a_valid_vpa_is_accepted(vpa):
    """Values on the edge of every rule are allowed, and one step further is not."""
    bounds = {"cpu": "1m", "memory": "1"}
    spec = policy(minAllowed=bounds, maxAllowed=bounds, mode="Off", controlledValues="RequestsOnly")
    spec |= {"updatePolicy": {"updateMode": "Initial", "minReplicas": 1}, "recommenders": [{"name": "one"}]}
    admission = vpa.admission()

    assert admission.refusal(**spec) is None
    assert admission.refusal(**spec | {"updatePolicy": {"updateMode": "Initial", "minReplicas": 0}})


@pytest.mark.parametrize(
    "spec",
    [
        pytest.param({"updatePolicy": {"minReplicas": 2}}, id="update-policy-without-a-mode"),
        pytest.param({"updatePolicy": {"updateMode": "recreate"}}, id="unknown-update-mode"),
        pytest.param({"updatePolicy": {"updateMode": "Off", "minReplicas": 0}}, id="no-replicas"),
        pytest.param({"recommenders": [{"name": "one"}, {"name": "two"}]}, id="two-recommenders"),
        pytest.param(policy(containerName=""), id="policy-without-a-name"),
        pytest.param(policy(mode="Initial"), id="unknown-container-mode"),
        pytest.param(policy(minAllowed={"cpu": "1001m"}, maxAllowed={"cpu": 1}), id="max-below-min"),
        pytest.param(policy(minAllowed={"cpu": "1500u"}), id="part-of-a-millicore"),
        pytest.param(policy(maxAllowed={"memory": "100m"}), id="part-of-a-byte"),
        pytest.param(policy(mode="Off", controlledValues="RequestsAndLimits"), id="off-but-controlling-limits"),
    ],
)
def test_an_invalid_vpa_is_refused(vpa, spec):
    """The webhook refuses what the schema lets through but no component could act on."""
    assert "denied the request" in (vpa.admission().refusal(**spec) or "")


def test_a_gated_field_is_refused_while_its_gate_is_off(vpa):
    """A setting that would be ignored is refused instead."""
    admission = vpa.admission("--feature-gates=PerVPAConfig=false")

    assert "denied the request" in (admission.refusal(**policy(oomBumpUpRatio="2")) or "")


def test_a_missing_update_policy_is_filled_in(vpa):
    """The stored VPA says outright that it evicts, by either name for that mode."""
    assert vpa.admission().admitted().get("updatePolicy") in ({"updateMode": "Recreate"}, {"updateMode": "Auto"})


def test_a_vpa_can_be_patched_but_not_broken(vpa):
    """Updates pass through the same checks as creations."""
    advice = vpa.workload(replicas=0).autoscale("Off")
    admission = vpa.admission()

    advice.set_mode("Initial")

    assert "denied the request" in (admission.refusal_of_change(advice, updatePolicy={"minReplicas": -1}) or "")
    assert advice.object["spec"]["updatePolicy"] == {"updateMode": "Initial"}


def boost(**cpu):
    return {"startupBoost": {"cpu": cpu}}


@pytest.mark.parametrize(
    ("gate", "spec"),
    [
        pytest.param("CPUStartupBoost", boost(type="Factor", factor=2), id="CPUStartupBoost"),
        pytest.param("InPlace", {"updatePolicy": {"updateMode": "InPlace"}}, id="InPlace"),
        pytest.param("PerVPAConfig", policy(oomBumpUpRatio="2"), id="PerVPAConfig"),
    ],
)
@pull(9557)
def test_a_stored_vpa_stays_editable_without_its_gate(cluster, vpa, gate, spec):
    """A gated setting is refused in a new VPA, and tolerated in one that had it already."""
    advice = vpa.workload(replicas=0).autoscale()
    cluster.patch(advice.object, {"spec": spec})
    admission = vpa.admission(f"--feature-gates={gate}=false")

    assert "denied the request" in (admission.refusal(**{"updatePolicy": {"updateMode": "Off"}} | spec) or "")
    assert admission.refusal_of_change(advice, recommenders=[{"name": "other"}]) is None


@pytest.mark.parametrize(
    ("gate", "valid", "invalid"),
    [
        pytest.param(
            "CPUStartupBoost",
            [boost(type="Factor", factor=1), policy(**boost(type="Quantity", quantity="1m"))],
            [boost(type="Factor", factor=0), policy(**boost(type="Quantity", quantity="1500u"))],
            id="CPUStartupBoost",
        ),
        pytest.param(
            "InPlace",
            [{"updatePolicy": {"updateMode": "InPlace"}}],
            [{"updatePolicy": {"updateMode": "InPlace", "minReplicas": 0}}],
            id="InPlace",
        ),
        pytest.param(
            "PerVPAConfig",
            [
                policy(oomBumpUpRatio="1", oomMinBumpUp="0"),
                policy(memoryAggregationIntervalSeconds=1, memoryAggregationIntervalCount=1),
                {"updatePolicy": {"updateMode": "Off", "evictAfterOOMSeconds": 1}},
            ],
            [policy(oomBumpUpRatio="999m"), policy(oomMinBumpUp="-1")],
            id="PerVPAConfig",
        ),
    ],
)
def test_a_gate_admits_its_settings_within_their_bounds(vpa, gate, valid, invalid):
    """With the gate on, values on the edge of each rule are admitted and those past it are refused."""
    admission = vpa.admission(f"--feature-gates={gate}=true")

    assert [admission.refusal(**spec) for spec in valid] == [None] * len(valid)
    assert [spec for spec in invalid if "denied the request" not in (admission.refusal(**spec) or "")] == []


@pull(9951)
@pytest.mark.needs("controlled-resources-checked")
def test_only_cpu_and_memory_can_be_controlled(vpa):
    """A misspelt resource is refused, because the VPA would silently stop controlling the one that was meant."""
    admission = vpa.admission()

    assert admission.refusal(**policy(controlledResources=["cpu", "memory"])) is None
    assert "denied the request" in (admission.refusal(**policy(controlledResources=["cpu", "Memory"])) or "")
