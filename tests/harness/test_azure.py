"""The Azure front, as Azure's own Python SDK sees it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import urllib3
from azure.core import MatchConditions
from azure.core.exceptions import ClientAuthenticationError, HttpResponseError, ResourceNotFoundError
from azure.identity import ClientSecretCredential
from azure.mgmt.compute import ComputeManagementClient
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.cloud.model import Cloud
from scalecheck.model.case_time import CaseTime
from scalecheck.model.change_signal import ChangeSignal
from scalecheck.model.errors import CaseError, MissingFeatureError
from scalecheck.model.network import ON_LOOPBACK
from scalecheck.model.shape import Faults, GroupOptions, NodeGroup
from scalecheck.process.scope import Scope
from scalecheck.providers.azure import api, provider, tags
from scalecheck.providers.protocol import Connection, Request
from scalecheck.timeline.record import Timeline

TEMPLATE = "k8s.io_cluster-autoscaler_node-template_"


class Front:
    """A cloud behind the provider, and a client that knows only what an autoscaler is given."""

    def __init__(self, scope, groups, flags):
        changes = ChangeSignal()
        self.cloud = Cloud(
            "test",
            platform=provider.Azure.platform,
            machines=mock.Mock(),
            time=CaseTime(changes),
            changes=changes,
            timeline=Timeline(),
        )
        self.groups = [self.cloud.add_group(spec) for spec in groups]
        self.azure = provider.Azure(self.cloud, None, "test", scope)
        # No loop is held here, so there is no need for a control plane.
        self.azure._status_writes = SimpleNamespace(
            connection=lambda flags, variables, caches: Connection(flags, None, variables, caches=caches)
        )
        self.connection = self.azure.connect(Request(flags, ON_LOOPBACK))
        self.variables = self.connection.variables
        self.config = json.loads(Path(self.connection.flags[1].removeprefix("--cloud-config=")).read_text())
        self.endpoints = json.loads(Path(self.variables["AZURE_ENVIRONMENT_FILEPATH"]).read_text())
        self.resource_group, self._scope = self.config["resourceGroup"], scope
        self.client = self.client_with(self.config["aadClientSecret"])

    def client_with(self, secret):
        config, endpoints = self.config, self.endpoints
        transport = {"connection_verify": self.variables["SSL_CERT_FILE"], "use_env_settings": False, "retry_total": 0}
        authority = endpoints["activeDirectoryEndpoint"]
        credential = ClientSecretCredential(
            config["tenantId"],
            config["aadClientId"],
            secret,
            authority=authority,
            disable_instance_discovery=True,
            **transport,
        )
        client = ComputeManagementClient(
            self._scope.enter_context(credential),
            config["subscriptionId"],
            base_url=endpoints["resourceManagerEndpoint"].rstrip("/"),
            credential_scopes=[f"{endpoints['tokenAudience']}.default"],
            polling_interval=0,
            **transport,
        )
        return self._scope.enter_context(client)

    def sets(self):
        return list(self.client.virtual_machine_scale_sets.list(self.resource_group))

    def vms(self, name="a"):
        return list(self.client.virtual_machine_scale_set_vms.list(self.resource_group, name, expand="instanceView"))

    def resize(self, capacity, name="a", **options):
        body = {"location": self.config["location"], "sku": {"capacity": capacity}}
        return self.client.virtual_machine_scale_sets.begin_create_or_update(self.resource_group, name, body, **options)

    def delete(self, *numbers):
        body = {"instanceIds": list(numbers)}
        return self.client.virtual_machine_scale_sets.begin_delete_instances(self.resource_group, "a", body)

    @property
    def stale_for(self):
        return round(max(cache.stale_for for cache in self.connection.caches))

    def move(self, seconds):
        for cache in self.connection.caches:
            cache.note_move(seconds)


@pytest.fixture
def front(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AZURE_", "MSAL_"))]:
        monkeypatch.delenv(name)  # The SDK would take a region from these, and look for it outside.
    monkeypatch.setattr(api, "POLL_INTERVAL", 0.01)
    with Scope(tmp_path) as scope:
        yield lambda *groups, flags=(): Front(scope, groups, flags)
        scope.check()


def codes(vm):
    return [status.code for status in vm.instance_view.statuses]


def test_a_group_is_a_scale_set(front):
    spec = NodeGroup(
        name="a",
        size=2,
        min=1,
        max=7,
        cpu="2500m",
        gpus=1,
        zones=["westus2-1", "westus2-3"],
        labels={"example.com/my_pool": "web"},
        taints=["spot:NoSchedule"],
        options=GroupOptions(scale_down_unneeded_time="2m"),
    )
    azure = front(spec, NodeGroup(name="others", managed=False))
    azure.azure.scale_set("a").is_spot = True

    ours, others = azure.sets()

    assert (ours.name, ours.sku.capacity, ours.zones, ours.orchestration_mode) == ("a", 2, ["1", "3"], "Uniform")
    assert ours.virtual_machine_profile.priority == "Spot"
    assert ours.tags == {
        "cluster-autoscaler-name": "scalecheck",
        "min": "1",
        "max": "7",
        f"{TEMPLATE}label_example.com_my~2pool": "web",
        f"{TEMPLATE}taint_spot": ":NoSchedule",
        f"{TEMPLATE}resources_cpu": "2500m",
        f"{TEMPLATE}resources_nvidia.com_gpu": "1",
        f"{TEMPLATE}autoscaling-options_scaledownunneededtime": "120.000000s",
    }
    assert not others.tags
    assert [sku.name for sku in azure.client.resource_skus.list()] == [ours.sku.name]


def test_all_pages_of_vms_match_the_nodes(front):
    azure = front(NodeGroup(name="a", size=201, max=300))

    listed = [f"azure://{vm.id}" for vm in azure.vms()]

    assert listed == [each.machine.node()["spec"]["providerID"] for each in azure.groups[0].state.instances.values()]
    assert len(azure.azure.calls("list VMs")) == 3


def test_an_increase_lasts_until_its_vms_have_booted(front):
    azure = front(NodeGroup(name="a", size=1, faults=Faults(boot_delay="forever")))

    operation = azure.resize(3)
    assert [vm.provisioning_state for vm in azure.vms()] == ["Succeeded", "Creating", "Creating"]
    assert not operation.done()
    azure.groups[0].recover()

    assert operation.result().sku.capacity == 3
    assert [(call.action, call.count) for call in azure.cloud.calls] == [("increase", 2)]


def test_a_shortage_leaves_failed_vms(front):
    azure = front(NodeGroup(name="a", faults=Faults(stock=1)))

    with pytest.raises(HttpResponseError, match="AllocationFailed"):
        azure.resize(2).result()

    assert list(map(codes, azure.vms())) == [
        ["ProvisioningState/succeeded", "PowerState/running"],
        ["ProvisioningState/failed/AllocationFailed"],
    ]


def test_a_failed_extension_is_on_a_running_vm(front):
    azure = front(NodeGroup(name="a", faults=Faults(boot_delay="forever")))
    azure.azure.scale_set("a").extension_fails = True

    with pytest.raises(HttpResponseError, match="VMExtensionProvisioningError"):
        azure.resize(1).result()

    (vm,) = azure.vms()
    (extension,) = vm.instance_view.extensions
    assert (codes(vm)[1], extension.name, extension.statuses[0].level) == ("PowerState/running", "vmssCSE", "Error")


def test_a_deletion_can_fail_and_can_take_its_time(front):
    azure = front(NodeGroup(name="a", size=2))
    scale_set = azure.azure.scale_set("a")
    scale_set.deletion_errors, scale_set.holds_deletions = ["OperationPreempted"], True

    with pytest.raises(HttpResponseError, match="OperationPreempted"):
        azure.delete("1").result()
    operation = azure.delete("1")
    assert [vm.provisioning_state for vm in azure.vms()] == ["Deleting", "Succeeded"]
    azure.azure.finish_deletions()
    operation.result()

    assert ([vm.instance_id for vm in azure.vms()], azure.sets()[0].sku.capacity) == (["2"], 1)


def test_an_old_etag_changes_nothing(front):
    azure = front(NodeGroup(name="a", size=1))
    old = azure.sets()[0].etag
    azure.resize(2, etag=old, match_condition=MatchConditions.IfNotModified).result()

    with pytest.raises(HttpResponseError, match="PreconditionFailed"):
        azure.resize(3, etag=old, match_condition=MatchConditions.IfNotModified)

    assert azure.groups[0].target == 2


@pytest.mark.parametrize(
    ("request_", "violation"),
    [
        (lambda azure: azure.resize(4), "above the maximum"),
        (lambda azure: azure.resize(1), "nobody has drained"),
        (lambda azure: azure.delete("1", "2"), "below its minimum"),
        (lambda azure: azure.resize(1, "others"), "does not manage"),
    ],
)
def test_an_unsound_request_is_refused_and_remembered(front, request_, violation):
    azure = front(NodeGroup(name="a", size=2, min=1, max=3), NodeGroup(name="others", managed=False))

    with pytest.raises(HttpResponseError, match="OperationNotAllowed"):
        request_(azure)

    assert [violation in each for each in azure.cloud.violations] == [True]
    assert [group.target for group in azure.groups] == [2, 0]


def test_errors_have_azures_shape(front):
    azure = front(NodeGroup(name="a"))
    azure.azure.throttle("list VMs", retry_after=7)

    with pytest.raises(HttpResponseError, match="TooManyRequests") as throttled:
        azure.vms()
    with pytest.raises(ResourceNotFoundError):
        azure.resize(1, "missing")
    with pytest.raises(HttpResponseError, match="InvalidParameter"):
        azure.resize(-1)
    azure.cloud.is_down = True
    with pytest.raises(HttpResponseError, match="ServiceUnavailable"):
        azure.sets()

    assert (throttled.value.status_code, throttled.value.response.headers["Retry-After"]) == (429, "7")


def test_only_the_made_up_login_is_accepted(front):
    azure = front(NodeGroup(name="a"))
    url = azure.endpoints["resourceManagerEndpoint"] + azure.sets()[0].id.lstrip("/")

    with pytest.raises(ClientAuthenticationError):
        list(azure.client_with("another secret").virtual_machine_scale_sets.list(azure.resource_group))
    with urllib3.PoolManager(ca_certs=azure.variables["SSL_CERT_FILE"]) as pool:
        assert pool.request("GET", url, headers={"Authorization": "Bearer another"}).status == 401


def test_every_address_that_a_subject_gets_is_on_loopback(front):
    azure = front()
    everything = json.dumps([azure.config, azure.endpoints, dict(azure.variables)])

    assert set(re.findall(r"://([^:/]+)", everything)) == {"127.0.0.1"}
    assert azure.config["subscriptionId"]
    assert azure.config["useManagedIdentityExtension"] is False


def test_a_request_for_another_host_fails_the_case(front):
    azure = front()
    proxied = urllib3.ProxyManager(azure.variables["HTTPS_PROXY"], retries=False)

    with proxied, pytest.raises(urllib3.exceptions.ProxyError):
        proxied.request("GET", "https://elsewhere.invalid/")

    assert ["elsewhere.invalid" in each for each in azure.cloud.violations] == [True]


def test_a_case_cannot_choose_a_host_or_an_identity(front):
    controls = front().azure

    with pytest.raises(CaseError, match="useManagedIdentityExtension"):
        controls.configure(useManagedIdentityExtension=True)
    with pytest.raises(CaseError, match="HTTPS_PROXY"):
        controls.set_variable("HTTPS_PROXY", "")


def test_the_clock_is_moved_only_for_what_the_autoscaler_cannot_know(front):
    azure = front(NodeGroup(name="a", size=2, faults=Faults(boot_delay="forever")))
    (group,) = azure.groups
    azure.sets()

    azure.delete("1").result()
    operation = azure.resize(2)
    assert azure.stale_for == 0

    azure.move(20)
    group.recover()
    operation.result()
    assert azure.stale_for == 40

    azure.sets()
    azure.move(50)
    group.resize(3)
    assert azure.stale_for == 60
    azure.move(61)
    assert azure.stale_for == 0


def test_a_replaced_vm_is_seen_only_after_five_minutes(front):
    azure = front(NodeGroup(name="a", size=1))
    azure.vms()

    azure.groups[0].resize(0)
    azure.groups[0].resize(1)

    assert azure.stale_for == 300


@pytest.mark.parametrize(
    ("fields", "lack"),
    [
        ({"reserved": {"cpu": 1}}, "reserve"),
        ({"resources": {"example.com/my_device": 1}}, "underscore"),
        ({"taints": ["a:NoSchedule", "a:NoExecute"]}, "two effects"),
        ({"options": GroupOptions(max_node_provision_time="1m")}, "max_node_provision_time"),
        ({"faults": Faults(stock=0, shortage="silent")}, "silent"),
        ({"faults": Faults(delete_delay="1m")}, "deletion"),
    ],
)
def test_what_azure_cannot_show_is_refused(front, fields, lack):
    with pytest.raises(MissingFeatureError, match=lack):
        front(NodeGroup(name="a", **fields))


@given(st.dictionaries(st.text("a2_/.-", min_size=1, max_size=8), st.text("ab", max_size=2), max_size=4))
def test_labels_survive_their_tags(labels):
    written = tags.for_labels_and_taints(NodeGroup(name="a", labels=labels))

    read = {
        re.sub("_|~2", lambda match: "/" if match[0] == "_" else "_", name.partition("label_")[2]): value
        for name, value in written.items()
    }
    assert read == labels
    assert not any("/" in name for name in written)


@pytest.mark.parametrize("command", [["run", "azure"], ["up"], ["repro", "docs/examples/repro/scenario.yaml"]])
def test_the_python_autoscaler_is_a_usage_error(command):
    arguments = [sys.executable, "-m", "scalecheck.cli", *command, "--provider", "azure"]

    ended = subprocess.run(arguments, capture_output=True, text=True, check=False, cwd=Path(__file__).parents[2])

    assert ended.returncode >= 2
    assert "has no provider azure. Name a build that has it with --autoscaler" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_no_login_of_the_users_reaches_a_subject(pytester, scalecheck, build, monkeypatch):
    (login := pytester.path / "home" / ".azure").mkdir(parents=True)
    (login / "msal_token_cache.json").write_text('{"secret": "EXAMPLE-token"}')
    monkeypatch.setenv("HOME", str(login.parent))
    passed = ["ARM_CLIENT_SECRET", "ARM_SUBSCRIPTION_ID", "AZURE_AUTHORITY_HOST", "HOSTED_RESOURCE_PROXY_URL"]
    for name in (*passed, "AZURE_CLIENT_SECRET", "AZURE_CONFIG_DIR", "IDENTITY_ENDPOINT"):
        monkeypatch.setenv(name, f"EXAMPLE-{name}")
    given = pytester.path / "given.txt"
    subject = build(on_start=f'{{ env; echo "$@"; find "$HOME" -type f -exec cat {{}} +; }} > {given}; exit 1')
    pytester.makepyfile(test_own="def test_it(cluster):\n    assert cluster.autoscaler().refuses_to_start()")

    options = ["--provider=azure", f"--autoscaler={subject}", *(f"--pass-env={name}" for name in passed)]
    assert scalecheck("run", "test_own.py", *options).ret == 0

    text = given.read_text()
    assert "--cloud-provider=azure" in text
    assert "HTTPS_PROXY=http://127.0.0.1:" in text
    assert "EXAMPLE-" not in text
