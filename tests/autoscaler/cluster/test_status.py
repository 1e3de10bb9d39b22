from unittest.mock import Mock

import pytest

from scalecheck_autoscaler.cluster.kube import status
from scalecheck_autoscaler.cluster.options import Options
from scalecheck_autoscaler.runtime.moment import Moment


@pytest.mark.parametrize(("flags", "writes"), [([], 3), (["--status-heartbeat=1s"], 1)])
def test_an_unchanged_status_is_written_in_every_loop_by_default(flags, writes):
    client = Mock(**{"put.return_value": b"{}"})
    config_map = status.StatusConfigMap(client, Mock(), Options(flags))

    for _ in range(3):
        config_map.write(status.initializing("Starting"), Moment(1000, 1e9))

    assert client.put.call_count == writes
