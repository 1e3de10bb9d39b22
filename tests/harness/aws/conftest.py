import contextlib
import os
from types import SimpleNamespace
from unittest import mock

import botocore.config
import botocore.session
import pytest

from scalecheck.cloud.model import Cloud
from scalecheck.model.case_time import CaseTime
from scalecheck.model.change_signal import ChangeSignal
from scalecheck.model.network import ON_LOOPBACK
from scalecheck.model.shape import NodeGroup
from scalecheck.process.scope import Scope
from scalecheck.providers.aws.account import Account
from scalecheck.providers.aws.provider import MADE_UP_LOGIN, Aws
from scalecheck.providers.aws.server import Server
from scalecheck.providers.egress import EgressGuard
from scalecheck.timeline.record import Timeline


@pytest.fixture
def fake(tmp_path):
    """The fake AWS without a cluster, and an environment that leads botocore to it and nowhere else."""
    changes = ChangeSignal()
    cloud = Cloud(
        "test",
        platform=Aws.platform,
        machines=mock.Mock(),
        time=CaseTime(changes),
        changes=changes,
        timeline=Timeline(),
    )
    account = Account(cloud)

    def group(name, **fields):
        return SimpleNamespace(name=name, model=cloud.add_group(NodeGroup(name=name, **fields)))

    def client(service, **keys):
        unchecked = botocore.config.Config(parameter_validation=False)
        return botocore.session.get_session().create_client(service, config=unchecked, **keys)

    with Scope(tmp_path) as scope, contextlib.closing(Server(account, ON_LOOPBACK, changes)) as server:
        scope.callback(cloud.close)
        guard = EgressGuard(ON_LOOPBACK, scope, cloud.violations.append)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "BOTO"))}
        own = {"AWS_ENDPOINT_URL": server.url, "AWS_MAX_ATTEMPTS": "1"}
        with mock.patch.dict(os.environ, kept | MADE_UP_LOGIN | own | guard.variables, clear=True):
            yield SimpleNamespace(cloud=cloud, account=account, server=server, group=group, client=client)
        server.check()
