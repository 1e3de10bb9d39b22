import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull

pytestmark = pytest.mark.vpa

OLD, NEW = resources("100m", "100Mi"), resources("250m", "200Mi")


def registered_webhook(cluster):
    configurations = cluster.objects("MutatingWebhookConfiguration")
    return next(
        (each["webhooks"][0] for each in configurations if each["metadata"]["name"] == "vpa-webhook-config"), {}
    )


def test_it_registers_itself(cluster, vpa):
    """Its own configuration covers new pods, and lets them through if the webhook is down."""
    web = vpa.workload(requests=OLD)
    web.autoscale().recommend(NEW)

    admission = vpa.admission(registers_itself=True)
    admission.run_until(lambda: "updatePolicy" in admission.admitted(), "the API server to call the webhook")

    assert web.recreate().requests() == NEW
    assert registered_webhook(cluster)["failurePolicy"] == "Ignore"


def test_it_shows_the_updater_that_it_is_alive(vpa):
    """It holds the lease that the updater waits for."""
    vpa.admission().run_until(lambda: vpa.admission_lease, "the lease")

    assert vpa.admission_lease["spec"]["holderIdentity"]


def test_it_serves_a_replaced_certificate(vpa):
    """With `--reload-cert` a new certificate needs no restart."""
    admission = vpa.admission("--reload-cert")

    admission.rotate_certificates()

    admission.wait_until(lambda: admission.serves_its_files, "the new certificate to be served")


@pytest.mark.needs("authority-reload")
def test_it_registers_a_replaced_authority(cluster, vpa):
    """With `--reload-cert` a new certificate authority reaches the webhook's configuration."""
    admission = vpa.admission("--reload-cert", registers_itself=True)
    admission.run_until(lambda: registered_webhook(cluster), "the webhook to be registered")

    admission.rotate_certificates()

    admission.wait_until(
        lambda: admission.authority in registered_webhook(cluster)["clientConfig"]["caBundle"],
        "the new authority to be registered",
    )


def test_a_running_pod_can_still_be_patched(cluster, vpa):
    """A change to an existing pod goes through, and resizes nothing."""
    web = vpa.workload(requests=OLD)
    web.autoscale().recommend(NEW)
    admission = vpa.admission(registers_itself=True)
    admission.run_until(lambda: "updatePolicy" in admission.admitted(), "the API server to call the webhook")

    cluster.patch(web.pods[0], {"metadata": {"annotations": {"note": "kept"}}})

    assert (web.replicas[0].annotations.get("note"), web.replicas[0].requests()) == ("kept", OLD)
    assert web.recreate().requests() == NEW


def test_flags_shape_its_registration(cluster, vpa):
    """The API server can be told to refuse pods while the webhook is down, and how long to wait for it."""
    admission = vpa.admission("--webhook-failure-policy-fail", "--webhook-timeout-seconds=7", registers_itself=True)
    admission.run_until(lambda: registered_webhook(cluster), "the webhook to be registered")
    webhook = registered_webhook(cluster)

    # If the API server still held this configuration when the next case began, it would refuse that one's objects.
    cluster.patch(*cluster.objects("MutatingWebhookConfiguration"), {"webhooks": []})
    admission.wait_until(lambda: "updatePolicy" not in admission.admitted(), "the API server to drop the webhook")

    assert (webhook["failurePolicy"], webhook["timeoutSeconds"]) == ("Fail", 7)


@pytest.mark.parametrize(
    ("flag", "operator"),
    [("vpa-object-namespace", "In"), ("ignored-vpa-object-namespaces", "NotIn")],
    ids=["chosen", "ignored"],
)
def test_it_registers_only_for_the_namespaces_that_it_serves(cluster, vpa, flag, operator):
    """The API server does not wait on it for pods elsewhere."""
    admission = vpa.admission(f"--{flag}=shop", registers_itself=True)

    admission.run_until(lambda: registered_webhook(cluster), "the webhook to be registered")

    expressions = registered_webhook(cluster)["namespaceSelector"]["matchExpressions"]
    assert [(each["operator"], each["values"]) for each in expressions] == [(operator, ["shop"])], "wrong namespaces"


@pull(8249)
def test_it_leaves_the_registration_alone_if_told_not_to_register(vpa):
    """With `--register-webhook=false` a new certificate is served, and no webhook configuration is touched."""
    admission = vpa.admission("--reload-cert")

    # By the time that the second certificate is served, it has seen all the files of the first.
    for _ in range(2):
        admission.rotate_certificates()
        admission.wait_until(lambda: admission.serves_its_files, "the new certificate to be served")

    assert "mutatingwebhookconfigurations" not in admission.resources_asked_for
