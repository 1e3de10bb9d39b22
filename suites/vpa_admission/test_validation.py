import pytest

pytestmark = pytest.mark.vpa


def policy(**fields):
    return {"resourcePolicy": {"containerPolicies": [{"containerName": "*", **fields}]}}


def test_a_valid_vpa_is_accepted(vpa):
    """Values on the edge of every rule are allowed."""
    bounds = {"cpu": "1m", "memory": "1"}
    spec = policy(minAllowed=bounds, maxAllowed=bounds, mode="Off", controlledValues="RequestsOnly")
    spec |= {"updatePolicy": {"updateMode": "Initial", "minReplicas": 1}, "recommenders": [{"name": "one"}]}

    assert vpa.admission().refusal(**spec) is None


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
