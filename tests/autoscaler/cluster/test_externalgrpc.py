import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest
import trustme

from scalecheck_autoscaler.cluster.model.groups import Group, GroupOptions
from scalecheck_autoscaler.cluster.providers import CloudError
from scalecheck_autoscaler.cluster.providers import cloud_client_pb2 as pb
from scalecheck_autoscaler.cluster.providers.externalgrpc import SERVICE, ExternalGrpc
from scalecheck_autoscaler.runtime.kubeconfig import ConfigError

DEFAULTS = GroupOptions(0.5, 0.5, 600, 1200, 900, False)
GROUP = Group(id="a", min_size=0, max_size=1, target=0, options=DEFAULTS, instances=[])
ONE_GROUP = {
    "NodeGroups": pb.Groups(groups=[{"id": "a"}]),
    "NodeGroupTargetSize": pb.TargetSize(),
    "NodeGroupNodes": pb.Instances(),
}


@pytest.fixture
def connect(tmp_path):
    """A client of a server that gives these answers and implements nothing else."""

    def connect(answers, credentials=None, **config):
        def handler(answer):
            respond = answer if callable(answer) else lambda *_: answer
            return grpc.unary_unary_rpc_method_handler(lambda *call: respond(*call).SerializeToString())

        methods = grpc.method_handlers_generic_handler(SERVICE, {name: handler(a) for name, a in answers.items()})
        server = grpc.server(ThreadPoolExecutor(1), [methods])
        port = (
            server.add_secure_port("127.0.0.1:0", credentials)
            if credentials
            else server.add_insecure_port("127.0.0.1:0")
        )
        server.start()
        servers.callback(server.stop, None)
        (tmp_path / "cloud").write_text(json.dumps({"address": f"127.0.0.1:{port}", **config}))
        return ExternalGrpc(str(tmp_path / "cloud"))

    with ExitStack() as servers:
        yield connect


def test_the_generated_code_matches_the_proto(tmp_path):
    folder = Path(pb.__file__).parent
    outputs = f"--python_out={tmp_path}", f"--pyi_out={tmp_path}"
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, "cloud_client.proto"], cwd=folder, check=True
    )
    for name in ("cloud_client_pb2.py", "cloud_client_pb2.pyi"):
        assert (folder / name).read_text() == (tmp_path / name).read_text()


@pytest.mark.parametrize("field", ["node", "node_v1"])
def test_a_template_is_read_from_either_wire_format(connect, field):
    node = pb.Node(status={"capacity": {"cpu": {"text": "3920m"}}})
    provider = connect({"NodeGroupTemplateNodeInfo": pb.Template(**{field: node})})
    assert provider.template(GROUP).node.allocatable == {"cpu": 3920}


@pytest.mark.parametrize(
    "given", [{"unneeded_time": {"seconds": 1, "nanos": 500_000_000}}, {"unneeded_time_v1": {"count": 1_500_000_000}}]
)
def test_durations_are_read_from_either_wire_format_and_default_when_absent(connect, given):
    (group,) = connect(ONE_GROUP | {"NodeGroupGetOptions": pb.OptionsAnswer(options=given)}).groups(DEFAULTS)
    assert (group.options.unneeded_time, group.options.provision_time) == (1.5, 900)


def test_optional_calls_may_be_unimplemented_and_others_may_not(connect):
    provider = connect(ONE_GROUP)
    assert provider.groups(DEFAULTS)[0].options == DEFAULTS
    assert provider.template(GROUP) is None
    assert provider.pod_price({"cpu": 1}) is None
    with pytest.raises(CloudError, match="Refresh"):
        provider.refresh()


def test_a_group_that_cannot_be_read_costs_only_itself(connect):
    def size(request, context):
        if pb.Text.FromString(request).text in broken:
            context.abort(grpc.StatusCode.INTERNAL, "no such group")
        return pb.TargetSize(size=2)

    def read():
        return {group.id: (group.target, bool(group.unreadable)) for group in provider.groups(DEFAULTS)}

    groups = pb.Groups(groups=[{"id": name} for name in "abc"])
    provider = connect(ONE_GROUP | {"NodeGroups": groups, "NodeGroupTargetSize": size})
    broken = {"a"}
    assert read() == {"b": (2, False), "c": (2, False)}
    broken = {"b"}
    assert read() == {"a": (2, False), "b": (2, True), "c": (2, False)}
    broken = set("abc")
    with pytest.raises(CloudError, match="no such group"):
        read()


@pytest.mark.parametrize("price", ["nan", "inf", "-1"])
def test_a_price_that_makes_no_sense_is_no_price(connect, price):
    assert connect({"PricingPodPrice": pb.Price(price=float(price))}).pod_price({"cpu": 1}) is None


def test_mutual_tls(connect, tmp_path):
    authority = trustme.CA()
    theirs, ours = authority.issue_cert("127.0.0.1"), authority.issue_cert("autoscaler")
    files = {"cacert": authority.cert_pem, "cert": ours.cert_chain_pems[0], "key": ours.private_key_pem}
    for name, blob in files.items():
        blob.write_to_path(tmp_path / name)
    pair = theirs.private_key_pem.bytes(), theirs.cert_chain_pems[0].bytes()
    credentials = grpc.ssl_server_credentials([pair], authority.cert_pem.bytes(), require_client_auth=True)
    provider = connect({"GPULabel": pb.Text(text="gpu")}, credentials, **{name: str(tmp_path / name) for name in files})
    assert provider.gpu_label() == "gpu"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "address"),
        ("address: localhost", "host:port"),
        ("address: localhost:1\ncert: c", "key and cacert"),
        ("address: localhost:1\ngrpc_timeout: soon", "soon"),
    ],
)
def test_a_bad_cloud_config_names_its_fault(tmp_path, text, cause):
    (tmp_path / "cloud").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        ExternalGrpc(str(tmp_path / "cloud"))
