"""Devices, attach limits and quotas, which only a scenario can hold, bear on its replay."""

import pytest

from scalecheck.explore.draft import Draft
from scalecheck.model.shape import DEVICE_DRIVER
from scalecheck.repro import saving
from scalecheck.scenario import devices


@pytest.fixture
def final_size(replay, tmp_path):
    def play(draft):
        draft.flags["scale-down-enabled"], draft.minutes = False, 4
        (tmp_path / "saved.yaml").write_text(saving.scenario_text(draft.scenario()))
        return replay(tmp_path / "saved.yaml").sizes["a"]

    return play


def test_small_pods_get_a_node_for_each_two_devices(final_size):
    draft = Draft()
    draft.flags["enable-dynamic-resource-allocation"] = True
    draft.add(devices.device_class(DEVICE_DRIVER))
    draft.group(size=1, devices=[{"count": 2}])
    draft.claim_device(draft.workload(5, 0.1), shared=False)

    assert final_size(draft) == 3


def test_small_pods_get_a_node_for_each_volume_at_the_attach_limit(final_size):
    draft = Draft()
    draft.flags["enable-csi-node-aware-scheduling"], draft.attach_limit = True, 1
    draft.group(size=1)
    for _ in range(3):
        draft.give(draft.workload(1, 0.1), "new volume")

    assert final_size(draft) == 3


def test_a_quota_stops_the_growth(final_size):
    draft = Draft()
    draft.flags["capacity-quotas-enabled"] = True
    draft.group(size=1)
    draft.add_spec("CapacityQuota", "share", limits={"resources": {"nodes": 3}})
    draft.scale(draft.workload(1, 3), 1, 5)

    assert final_size(draft) == 3
