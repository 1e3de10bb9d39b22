import contextlib
import http.server
import json
import os
import posixpath
import socket
import tarfile
import threading
from base64 import b64encode
from pathlib import Path

import pytest
import urllib3
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.backends import crane
from scalecheck.model.component import AUTOSCALER
from scalecheck.model.errors import InputError
from scalecheck.model.settings import Settings
from scalecheck.process.ports import LOOPBACK
from scalecheck.subjects import image_files, unpacked
from scalecheck.subjects.program import Programs

DIGEST = "sha256:" + "0" * 64


def unpack(name, patience=20):
    return unpacked.unpack(name, "--autoscaler-image", patience)


@contextlib.contextmanager
def serving(answer):
    """A server on loopback. `answer` gives the status, the headers and the body for a request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET  # noqa: N815 - the name that http.server calls

    with http.server.ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("process", "command"),
    [
        ({"Cmd": ["/opt/v2/ca", "--v=1"]}, ("/opt/v2/ca", "--v=1")),
        ({"Entrypoint": ["/opt/v2/ca"], "Cmd": ["--v=1"]}, ("/opt/v2/ca",)),
        ({"Cmd": ["./ca"], "WorkingDir": "/opt/current"}, ("./ca",)),
        ({"Cmd": ["ca"], "Env": ["PATH=/bin:/opt/v2"]}, ("ca",)),
        ({"Cmd": ["linked"]}, ("linked",)),
    ],
    ids=["cmd", "entrypoint", "relative", "path", "links"],
)
def test_the_program_is_the_one_that_a_container_would_start(registry, static_program, cache, process, command):
    older = {"opt/v2/ca": b"replaced", "opt/current": "v2", "usr/bin/linked": "/opt/current/ca", "other": b"x"}
    image = unpack(registry.push("finding:1", older, {"./opt/v2/ca": static_program}, **process))

    assert (image.command, image.program.read_bytes()) == (command, static_program)
    assert image.program.stat().st_mode & 0o7777 == 0o755
    assert sorted(path.name for path in cache.glob("*/*")) == ["program", "record.json"]


def test_an_index_gives_this_machines_image(registry, static_program):
    for architecture in ("arm64", "amd64"):
        files = {"ca": static_program + architecture.encode()}
        registry.push(f"both:{architecture}", files, architecture=architecture, Cmd=["/ca"])

    assert unpack(registry.push_index("both:1", arm64="arm64", amd64="amd64")).program.read_bytes().endswith(b"amd64")


def test_the_cache_goes_by_digest_and_mends_itself(registry, static_program, capsys):
    first = unpack(name := registry.push("moving:latest", {"ca": static_program + b"1"}, Cmd=["/ca"]))
    assert unpack(f" {name}\r\n") == first
    assert capsys.readouterr().err.count("Fetching 127") == 1

    first.program.write_bytes(static_program + b"?")
    assert unpack(name).program.read_bytes().endswith(b"1")

    registry.push("moving:latest", {"ca": static_program + b"2"}, Cmd=["/ca"])
    assert unpack(name).program.read_bytes().endswith(b"2")
    # The registry has no such repository, so it was not asked.
    assert unpack(f"{registry.host}/elsewhere@{first.digest}").program == first.program


@pytest.mark.parametrize(
    ("files", "fields", "message"),
    [
        ({"ca": b"x"}, {}, "neither an ENTRYPOINT nor a CMD"),
        ({"ca": b"x"}, {"Cmd": "/ca"}, "configuration cannot be read"),
        ({"ca": b"x"}, {"Cmd": ["/ca"], "architecture": "s390x"}, "it is for linux/s390x"),
        ({"ca/inner": b"x"}, {"Cmd": ["/ca"]}, "it has no file /ca"),
        ({"ca": b"#!/bin/sh\n"}, {"Cmd": ["/ca"]}, "/ca is a script.*Use --backend kind"),
        ({"ca": Path("/bin/ls")}, {"Cmd": ["/ca"]}, "/ca is linked dynamically.*Use --backend kind"),
        ({"ca": "/bin/ls"}, {"Cmd": ["/ca"]}, "it has no file /ca"),
        ({"ca": "other", "other": "ca"}, {"Cmd": ["/ca"]}, "more than 40 links"),
    ],
    ids=["no-command", "garbled", "architecture", "folder", "script", "dynamic", "link-to-this-machine", "loop"],
)
def test_an_unusable_image_is_refused_and_leaves_nothing(registry, cache, files, fields, message):
    layer = {path: each.read_bytes() if isinstance(each, Path) else each for path, each in files.items()}

    with pytest.raises(InputError, match=f"^--autoscaler-image: {registry.host}/unusable:1: .*{message}"):
        unpack(registry.push("unusable:1", layer, **fields))

    assert list(cache.glob("*/*")) == []


def test_no_name_in_an_image_becomes_a_path(registry, static_program, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    layer = {"ca": static_program, "../../../outside/a": b"x", f"{outside}/b": b"x", "out": str(outside), "out/c": b"x"}

    image = unpack(registry.push("names:1", layer, Cmd=["/../../ca"]))

    assert (image.program.read_bytes(), list(outside.iterdir())) == (static_program, [])


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [(unpacked, "LARGEST_IMAGE", 2**20, "larger than the limit of 1 MiB"), (image_files, "MOST_FILES", 1, "than 1 f")],
    ids=["bytes", "files"],
)
def test_an_image_past_a_limit_is_refused(registry, static_program, cache, monkeypatch, module, limit, value, message):
    monkeypatch.setattr(module, limit, value)

    with pytest.raises(InputError, match=message):
        unpack(registry.push("large:1", {"ca": static_program, "padding": bytes(3 * 2**20)}, Cmd=["/ca"]))

    assert list(cache.glob("*/*")) == []


def test_a_layer_that_does_not_match_its_digest_is_refused(registry, static_program, cache):
    registry.push("damaged:1", {"ca": static_program + b"as it was pushed"}, compress=False, Cmd=["/ca"])

    def damaging_mirror(request):
        answer = urllib3.request("GET", f"http://{registry.host}{request.path}")
        return answer.status, answer.headers, answer.data.replace(b"pushed", b"spoilt")

    with serving(damaging_mirror) as host, pytest.raises(InputError, match="checksum"):
        unpack(f"{host}/damaged:1")

    assert list(cache.glob("*/*")) == []


def test_an_image_cannot_point_its_program_at_another_cluster(registry, static_program):
    name = registry.push("wired:1", {"ca": static_program}, Cmd=["/ca", "--kubeconfig=/etc/admin.conf"])

    with pytest.raises(InputError, match="--kubeconfig cannot be given"):
        _ = Programs(Settings(images={"autoscaler": name}))[AUTOSCALER]


def test_a_missing_tag_and_a_silent_registry_are_named(registry):
    with pytest.raises(InputError, match=r"absent:1: .*UNKNOWN"):
        unpack(f"{registry.host}/absent:1")
    with socket.create_server((LOOPBACK, 0)) as silent, pytest.raises(InputError, match=r"sent nothing for 0\.1 s"):
        unpack(f"{LOOPBACK}:{silent.getsockname()[1]}/ca:1", patience=0.1)


@pytest.mark.parametrize(
    ("text", "is_image"),
    [
        ("example.com/autoscaling/cluster-autoscaler:v1.36.1", True),
        (f"localhost/ca@{DIGEST}", True),
        (f"mirror:5000/ca:rc.1@{DIGEST}", True),
        ("[::1]:5000/ca:1", True),
        ("cluster-autoscaler:v1", False),
        ("someone/cluster-autoscaler:v1", False),
        ("build.old/cluster-autoscaler", False),
        ("./example.com/ca:1", False),
        ("example.com/ca:1 --v=4", False),
        ("example.com/ca@sha256:../../x", False),
    ],
)
def test_an_image_names_its_registry_and_its_version(text, is_image):
    assert unpacked.is_image(text) == is_image
    if not is_image:
        with pytest.raises(InputError, match="is not of the form REGISTRY/NAME:TAG"):
            unpack(text)


def test_a_program_on_disk_outranks_an_image_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out.d").mkdir()
    Path("out.d/ca:1").touch(0o755)

    assert (unpacked.is_image("out.d/ca:1"), unpacked.is_image("out.d/ca:2")) == (False, True)


@given(st.integers(0, 119), st.sampled_from([b"\xff" * 8, b"\x7f", b"\0\0", b"\2"]), st.integers(20, 400))
def test_a_damaged_program_is_copied_or_refused_in_words(tmp_path_factory, static_program, offset, damage, length):
    folder = tmp_path_factory.mktemp("damaged")
    content = (static_program[:offset] + damage + static_program[offset + len(damage) :])[:length]
    (folder / "ca").write_bytes(content)
    with tarfile.open(folder / "files.tar", "w") as archive:
        archive.add(folder / "ca", "ca")

    with contextlib.suppress(InputError):
        image_files.copy_program(folder / "files.tar", ["/ca"], folder / "program")

    assert (folder / "program").read_bytes() == content


@pytest.mark.parametrize("offset", [2**63 - 1, 2**64 - 1])
def test_a_program_whose_header_points_nowhere_is_refused(registry, static_program, offset):
    damaged = static_program[:32] + offset.to_bytes(8, "little") + static_program[40:]

    with pytest.raises(InputError, match="no Linux program"):
        unpack(registry.push("header:1", {"ca": damaged}, Cmd=["/ca"]))


paths = st.lists(st.sampled_from(["a", "b", "file", "..", "."]), min_size=1, max_size=4).map("/".join)


@given(st.fixed_dictionaries({"b": paths, "a/b": paths}), paths)
def test_links_are_followed_as_linux_follows_them(tmp_path_factory, links, path):
    root = tmp_path_factory.mktemp("links").joinpath(*"deep")
    (root / "a").mkdir(parents=True)
    members = {}
    for name in ("file", "a/file", *links):
        members[f"/{name}"] = member = tarfile.TarInfo(name)
        if name in links:
            member.type, member.linkname = tarfile.SYMTYPE, links[name]
            (root / name).symlink_to(links[name])
        else:
            (root / name).touch()

    found = None
    with contextlib.suppress(InputError):
        found = image_files.resolve(f"/{path}", members)

    assert found is None or found.isreg()
    if os.path.isfile(real := posixpath.join(root, path)):  # noqa: PTH113 - a Path would drop the dots
        assert root / found.name == Path(real).resolve()


@pytest.fixture
def private_registry():
    """Its host, and the logins that it has been given. It accepts none."""
    logins = set()

    def refuse(request):
        logins.add(request.headers["Authorization"])
        return 401, {"WWW-Authenticate": 'Basic realm="private"'}, b""

    with serving(refuse) as host:
        yield host, logins


def test_logins_and_credential_helpers_are_used_only_on_request(private_registry, tmp_path, monkeypatch):
    (host, logins), home = private_registry, tmp_path / "home"
    (home / ".docker").mkdir(parents=True)
    (config := home / ".docker/config.json").write_text(json.dumps({"credHelpers": {host: "cloud"}}))
    answer = '{\\"Username\\": \\"me\\", \\"Secret\\": \\"$CLOUD_KEY\\"}'
    (helper := home / "docker-credential-cloud").write_text(f'#!/bin/sh\ntouch "{home}/ran"\necho "{answer}"\n')
    helper.chmod(0o755)
    inline = json.dumps({"auths": {host: {"auth": b64encode(b"me:inline").decode()}}})
    users = {"HOME": home, "DOCKER_CONFIG": config.parent, "REGISTRY_AUTH_FILE": config, "CLOUD_KEY": "made-up"}
    for name, value in (users | {"DOCKER_AUTH_CONFIG": inline, "PATH": f"{home}:{os.defpath}"}).items():
        monkeypatch.setenv(name, str(value))

    with pytest.raises(InputError, match=f"No login is used unless {crane.LOGINS_VARIABLE}"):
        unpack(f"{host}/ca:1")
    assert (logins, (home / "ran").exists()) == ({None}, False)

    monkeypatch.delenv("DOCKER_AUTH_CONFIG")
    monkeypatch.setenv(crane.LOGINS_VARIABLE, "~/.docker")
    with pytest.raises(InputError, match="401"):
        unpack(f"{host}/ca:1")
    assert logins == {None, f"Basic {b64encode(b'me:made-up').decode()}"}
