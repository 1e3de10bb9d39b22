import base64
import json
import select
import socket
import socketserver
import ssl
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
import yaml

from scalecheck_autoscaler.runtime.client import ApiError, Client
from scalecheck_autoscaler.runtime.kubeconfig import ConfigError, load_credentials
from scalecheck_autoscaler.runtime.proxies import https_proxy


class Echo(BaseHTTPRequestHandler):
    """Tells what it saw. A path such as /429/2 is refused so often with that status, and a Retry-After."""

    asked = Counter()  # noqa: RUF012 - shared between requests on purpose

    def do_GET(self):
        seen = {"token": self.headers["Authorization"], "certified": bool(self.connection.getpeercert())}
        self.asked[self.path] += 1
        status, _, times = self.path.partition("?")[0].strip("/").partition("/")
        self.send_response(int(status) if status and self.asked[self.path] <= int(times or 99) else 200)
        if times:
            self.send_header("Retry-After", "7")
        self.end_headers()
        if status == "200":
            self.rfile.read()  # Silent until the client hangs up.
            return
        self.wfile.write(json.dumps(seen | {"message": "no such thing"}).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def server(authority):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "api.invalid").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_OPTIONAL
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def data(blob):
    return base64.b64encode(blob.bytes()).decode()


@pytest.fixture
def connect(server, authority, tmp_path):
    Echo.asked.clear()

    def connect(user, dump=json.dumps, trusting=authority, **settings):
        cluster = {"server": server, "certificate-authority-data": data(trusting.cert_pem)} | settings
        config = {
            "current-context": "here",
            "contexts": [{"name": "here", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user}],
        }
        (tmp_path / "config").write_bytes(dump(config).encode())
        return Client.connect(str(tmp_path / "config"), qps=0, burst=1)

    return connect


def as_saved_on_windows(config):
    return "\ufeff" + yaml.safe_dump(config).replace("\n", "\r\n")


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump, as_saved_on_windows])
def test_a_client_certificate_is_presented(connect, authority, dump):
    ours = authority.issue_cert("autoscaler")
    user = {"client-certificate-data": data(ours.cert_chain_pems[0]), "client-key-data": data(ours.private_key_pem)}
    assert json.loads(connect(user, dump).get("/"))["certified"]


def test_a_rotated_token_is_picked_up(connect, tmp_path):
    (tmp_path / "token").write_text("old\n")
    client = connect({"tokenFile": "token"})
    (tmp_path / "token").write_text("new\n")
    assert json.loads(client.get("/"))["token"] == "Bearer new"


def test_a_refusal_carries_the_status_and_the_message(connect):
    with pytest.raises(ApiError, match="no such thing") as refusal:
        connect({}).get("/404")
    assert refusal.value.status == 404


def test_a_server_from_another_authority_is_refused(connect):
    with pytest.raises(ApiError, match="CERTIFICATE_VERIFY_FAILED"):
        connect({}, trusting=trustme.CA()).get("/")


def test_loopback_never_goes_through_a_proxy(connect, server, monkeypatch):
    # The server is no proxy, so a request sent through it would fail.
    monkeypatch.setenv("HTTPS_PROXY", server)
    assert json.loads(connect({"token": "t"}).get("/"))["token"] == "Bearer t"


def test_the_users_own_kubeconfig_is_never_used(connect, tmp_path, monkeypatch):
    connect({})
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(ConfigError, match="--kubeconfig is not given"):
        load_credentials("")


@pytest.mark.parametrize(
    "content", [b"", b"{", b"a: [", b"\xff\xfe", b"current-context: x\ncontexts: []\nclusters: []"]
)
def test_a_broken_kubeconfig_is_named(tmp_path, content):
    (tmp_path / "broken").write_bytes(content)
    with pytest.raises(ConfigError, match="broken"):
        load_credentials(str(tmp_path / "broken"))


@pytest.fixture
def slept(monkeypatch):
    """This thread's sleeps are listed instead of made. Other threads go on sleeping."""
    lengths, own, sleep = [], threading.get_ident(), time.sleep
    monkeypatch.setattr(
        time, "sleep", lambda length: (lengths.append if threading.get_ident() == own else sleep)(length)
    )
    return lengths


@pytest.mark.parametrize("status", [429, 503])
def test_a_request_is_repeated_when_the_server_says(connect, slept, status):
    connect({}).post(f"/{status}/2", {})

    assert slept == [7, 7]


@pytest.mark.parametrize(("path", "attempts"), [("/429", 1), ("/429/99", 11)], ids=["no-retry-after", "endless"])
def test_a_429_is_handed_on_in_the_end(connect, slept, path, attempts):
    with pytest.raises(ApiError) as refusal:
        connect({}).get(path)

    assert (refusal.value.status, Echo.asked[path]) == (429, attempts)


def test_a_refused_watch_carries_its_retry_after(connect):
    with pytest.raises(ApiError) as refusal:
        connect({}).stream("/429/1", {}, timeout=30)

    assert (refusal.value.status, refusal.value.retry_after) == (429, 7)


def test_a_silent_watch_fails(connect):
    with pytest.raises(ApiError, match="timed out"):
        list(connect({}).stream("/200", {}, timeout=0.05))


@pytest.mark.parametrize(
    ("no_proxy", "server", "exempt"),
    [
        ("example.com, 10.96.0.0/12", "10.100.0.1", True),
        ("10.96.0.0/12", "10.112.0.1", False),
        ("fd00::/8", "[fd00::1]:6443", True),
        ("fd00::/8", "10.100.0.1", False),
        ("10.0.0.1:443", "10.0.0.1", True),
        ("10.0.0.1:443", "10.0.0.1:6443", False),
        (".example.com", "api.example.com:6443", True),
        ("*.example.com", "api.example.com", True),
        ("example.com", "notexample.com", False),
        ("a,*", "api.example.com", True),
        ("", "api.example.com", False),
    ],
)
def test_no_proxy_takes_names_ports_and_networks(monkeypatch, no_proxy, server, exempt):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    monkeypatch.delenv("no_proxy", raising=False)

    assert https_proxy(f"https://{server}") == ("" if exempt else "proxy.invalid:3128")


def test_a_proxy_is_logged_in_to_and_tunnelled_through(connect, server):
    class Tunnel(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            seen.append((self.path, self.headers["Proxy-Authorization"]))
            with socket.create_connection(("127.0.0.1", int(server.rpartition(":")[2]))) as far:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {far: self.connection, self.connection: far}
                while chunk := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(chunk)

    seen = []
    with socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        client = connect({"token": "t"}, **{"proxy-url": f"http://me:a%40b@127.0.0.1:{proxy.server_address[1]}"})

        assert json.loads(client.get("/"))["token"] == "Bearer t"
    assert seen == [(server.removeprefix("https://"), "Basic " + base64.b64encode(b"me:a@b").decode())]


def test_the_server_can_be_known_by_another_name(connect):
    assert connect({}, **{"tls-server-name": "api.invalid"}).get("/")
    with pytest.raises(ApiError, match="CERTIFICATE_VERIFY_FAILED"):
        connect({}, **{"tls-server-name": "other.invalid"}).get("/")


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
def test_verification_can_be_turned_off(connect):
    assert connect({}, trusting=trustme.CA(), **{"insecure-skip-tls-verify": True}).get("/")


@pytest.fixture
def plugin(tmp_path):
    """A user whose credential plugin, named by a relative path, answers with whatever was last `issued`."""
    script = tmp_path / "plugin"
    script.write_text('#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" > asked\ncat "$1$SUFFIX"\n')
    script.chmod(0o755)
    version = "client.authentication.k8s.io/v1"

    def issue(**status):
        answer = {"apiVersion": version, "kind": "ExecCredential", "status": status}
        (tmp_path / "issued.json").write_text(json.dumps(answer))
        command = {"command": "./plugin", "args": ["issued"], "env": [{"name": "SUFFIX", "value": ".json"}]}
        return {"exec": command | {"apiVersion": version, "provideClusterInfo": True}}

    return issue


@pytest.mark.parametrize(
    ("expiry", "used"), [(None, "old"), ("2999-01-01T00:00:00Z", "old"), ("2001-01-01T00:00:00Z", "new")]
)
def test_a_plugins_token_is_kept_until_it_expires(connect, plugin, expiry, used):
    client = connect(plugin(token="old", expirationTimestamp=expiry))
    client.get("/")

    plugin(token="new")

    assert json.loads(client.sibling().get("/"))["token"] == f"Bearer {used}"


def test_a_rejected_token_is_replaced(connect, plugin):
    client = connect(plugin(token="old"))
    with pytest.raises(ApiError):
        client.get("/401")

    plugin(token="new")

    assert json.loads(client.get("/"))["token"] == "Bearer new"


def test_a_plugin_learns_of_the_cluster_and_may_issue_a_certificate(connect, plugin, authority, server, tmp_path):
    ours = authority.issue_cert("autoscaler")
    pems = {"clientCertificateData": ours.cert_chain_pems[0], "clientKeyData": ours.private_key_pem}

    client = connect(plugin(**{field: pem.bytes().decode() for field, pem in pems.items()}))

    assert json.loads(client.get("/"))["certified"]
    cluster = json.loads((tmp_path / "asked").read_text())["spec"]["cluster"]
    assert cluster == {"server": server, "certificate-authority-data": data(authority.cert_pem)}


@pytest.mark.parametrize(
    "change", [{}, {"command": "./absent"}, {"args": ["absent"]}], ids=["empty", "absent", "fails"]
)
def test_a_failing_plugin_fails_the_request_and_is_named(connect, plugin, change):
    with pytest.raises(ApiError, match=r"credential plugin \./\w+ failed"):
        connect({"exec": plugin()["exec"] | change}).get("/")
