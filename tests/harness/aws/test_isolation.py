"""No credential of the user's reaches a subject, and no request of a subject's gets past the harness."""

import http.client
import sys
import textwrap

import pytest

from scalecheck.model.folders import cache_folder
from scalecheck.model.network import ON_LOOPBACK
from scalecheck.process.scope import Scope
from scalecheck.providers.egress import EgressGuard

CACHE = cache_folder()  # The control plane stays where it is when the home folder changes.
KEY_ID, SECRET = "AKIA" + "IOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY"

CASES = """
    import ipaddress
    import os
    from pathlib import Path

    import psutil


    def test_what_a_subject_gets(cluster, scalecheck_environment):
        group = cluster.node_group("a")
        cluster.deployment("web", cpu=3)
        cluster.autoscaler().settle()
        (subject,) = scalecheck_environment.subjects
        process = psutil.Process(subject.process.pid)
        variables = process.environ()
        named = [Path(value) for name, value in variables.items() if name.startswith("AWS_") and "FILE" in name]
        files = [path for path in Path(variables["HOME"]).rglob("*") if path.is_file()]
        given = " ".join([*variables.values(), *process.cmdline(), *(path.read_text() for path in named + files)])
        peers = [ipaddress.ip_address(each.raddr.ip) for each in process.net_connections() if each.raddr]

        assert group.added == 1
        assert "EXAMPLE" in os.environ["AWS_SECRET_ACCESS_KEY"] and "EXAMPLE" not in given
        assert variables["HOME"] != os.environ["HOME"]
        assert (variables["AWS_EC2_METADATA_DISABLED"], variables.get("AWS_PROFILE")) == ("true", None)
        assert peers and all(peer.is_loopback for peer in peers)


    def test_a_stray_request(cluster):
        cluster.node_group("a")
        cluster.autoscaler("--max-nodes-total=77").settle()
"""

# It calls the proxy that it is given, as an SDK would for a host that no setting overrides.
STRAY = """
    import http.client, os
    proxy = http.client.HTTPConnection(os.environ["HTTPS_PROXY"].removeprefix("http://"))
    proxy.request("CONNECT", "autoscaling.invalid:443")
    print("the proxy answered", proxy.getresponse().status)
"""


def test_a_subject_has_neither_the_users_login_nor_a_way_out(pytester, scalecheck, build, monkeypatch):
    monkeypatch.setenv("SCALECHECK_CACHE", str(CACHE))
    (login := pytester.path / "home" / ".aws").mkdir(parents=True)
    keys = f"aws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"
    (login / "credentials").write_text(f"[default]\n{keys}[prod]\n{keys}")
    users = {
        "HOME": str(login.parent),
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": "EXAMPLE-token",
        "AWS_PROFILE": "prod",
        "AWS_SHARED_CREDENTIALS_FILE": str(login / "credentials"),
        "AWS_ENDPOINT_URL_AUTO_SCALING": "https://EXAMPLE.invalid",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": "http://EXAMPLE.invalid",
        "no_proxy": "EXAMPLE.invalid,127.0.0.1,localhost",
    }
    for name, value in users.items():
        monkeypatch.setenv(name, value)
    pytester.makepyfile(test_own=textwrap.dedent(CASES), stray=textwrap.dedent(STRAY))
    stray = f'case "$*" in *total=77*) {sys.executable} {pytester.path}/stray.py;; esac'
    subject = build(on_start=f'{stray}; exec $REAL "$@"')
    # Even what the user passes on by name gives way to the made-up login.
    passed = [f"--pass-env={name}" for name in ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "no_proxy")]

    run = scalecheck("run", "test_own.py", "--provider=aws", f"--autoscaler={subject}", "-rA", *passed)

    assert run.ret == 1
    run.stdout.fnmatch_lines_random(
        [
            "PASSED *test_what_a_subject_gets",
            "FAILED *test_a_stray_request*",
            "*broke an invariant: it tried to reach autoscaling.invalid:443, which is outside the fake cloud",
        ]
    )


@pytest.mark.parametrize(
    ("method", "target", "host"),
    [
        ("CONNECT", "ec2.invalid:443", "ec2.invalid:443"),
        ("PUT", "http://metadata.invalid/latest/api/token", "metadata.invalid"),
        ("UNHEARD", "http://user:password@cloud.invalid?token=a/b", "cloud.invalid"),
    ],
)
def test_the_proxy_refuses_any_method_and_reports_only_the_host(tmp_path, method, target, host):
    reports = []
    with Scope(tmp_path) as scope:
        proxy = http.client.HTTPConnection(*EgressGuard(ON_LOOPBACK, scope, reports.append).server_address)
        proxy.request(method, target)

        assert proxy.getresponse().status == 403
    assert reports == [f"it tried to reach {host}, which is outside the fake cloud"]
