import pytest

from scalecheck.scenario.vertical import resources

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
