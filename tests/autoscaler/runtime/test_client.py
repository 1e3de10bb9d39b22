import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
import yaml

from scalecheck_autoscaler.runtime.client import ApiError, Client
from scalecheck_autoscaler.runtime.kubeconfig import ConfigError, load_credentials


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        seen = {"token": self.headers["Authorization"], "certified": bool(self.connection.getpeercert())}
        self.send_response(404 if self.path == "/missing" else 200)
        self.end_headers()
        self.wfile.write(json.dumps(seen | {"message": "no such thing"}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def server(authority):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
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
    def connect(user, dump=json.dumps, trusting=authority):
        cluster = {"server": server, "certificate-authority-data": data(trusting.cert_pem)}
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
        connect({}).get("/missing")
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
