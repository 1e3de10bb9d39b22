import pytest

pytestmark = pytest.mark.vpa


def test_a_lease_that_is_already_there_is_renewed(vpa):
    """An admission controller takes over its predecessor's Lease with the rights that upstream's role gives it."""
    vpa.renew_admission_lease(ago="10m")
    stale = vpa.admission_lease["spec"]
    admission = vpa.admission()

    admission.run_until(lambda: vpa.admission_lease["spec"]["holderIdentity"] != stale["holderIdentity"], "a takeover")

    assert vpa.admission_lease["spec"]["renewTime"] > stale["renewTime"]
