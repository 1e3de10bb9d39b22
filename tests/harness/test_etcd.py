import pytest

from scalecheck.kube.etcd import _put_request


@pytest.mark.parametrize(("value", "encoded"), [(b"v", b"\x12\x01v"), (b"", b"\x12\x00")], ids=["value", "empty"])
def test_a_put_is_encoded_as_etcd_expects(value, encoded):
    assert _put_request((b"k", value)) == b"\x0a\x01k" + encoded
