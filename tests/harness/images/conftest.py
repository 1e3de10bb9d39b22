"""A registry on loopback, and images that are pushed to it."""

import gzip
import hashlib
import io
import json
import struct
import tarfile

import pytest
import urllib3

from scalecheck.backends import crane, local
from scalecheck.model.folders import cache_folder
from scalecheck.model.settings import Settings
from scalecheck.process.ports import LOOPBACK, free_port
from scalecheck.process.supervisor import Process

OCI = "application/vnd.oci.image"


class Registry:
    """crane's own, which keeps its images in memory."""

    def __init__(self, folder):
        self.host = f"{LOOPBACK}:{free_port(LOOPBACK)}"
        command = [str(crane.program()), "registry", "serve", f"--address={self.host}"]
        self.process = Process("the registry", command, folder / "registry.log")
        until_it_listens = urllib3.Retry(200, backoff_factor=0.01, backoff_max=0.1)
        urllib3.request("GET", f"http://{self.host}/v2/", retries=until_it_listens)

    def push(self, name, *layers, architecture="amd64", compress=True, **process):
        """Each layer maps paths to bytes, or to the target of a link. Returns the name with its registry."""
        archives = [archive_of(layer) for layer in layers]
        compressed = [gzip.compress(each, mtime=0) for each in archives] if compress else archives
        file_system = {"type": "layers", "diff_ids": [digest_of(each) for each in archives]}
        config = {"os": "linux", "architecture": architecture, "config": process, "rootfs": file_system}
        parts = {
            "config": self._upload(name, "config.v1+json", json.dumps(config).encode()),
            "layers": [self._upload(name, "layer.v1.tar" + "+gzip" * compress, each) for each in compressed],
        }
        return self._tag(name, "manifest", parts)

    def push_index(self, name, **tags_by_architecture):
        manifests = []
        for architecture, tag in tags_by_architecture.items():
            manifest = self._send("GET", name, f"manifests/{tag}").data
            platform = {"os": "linux", "architecture": architecture}
            manifests.append(describe("manifest.v1+json", manifest) | {"platform": platform})
        return self._tag(name, "index", {"manifests": manifests})

    def _tag(self, name, kind, parts):
        media_type = f"{OCI}.{kind}.v1+json"
        body = json.dumps({"schemaVersion": 2, "mediaType": media_type} | parts).encode()
        self._send("PUT", name, f"manifests/{name.partition(':')[2]}", body, {"Content-Type": media_type})
        return f"{self.host}/{name}"

    def _upload(self, name, kind, blob):
        self._send("POST", name, f"blobs/uploads/?digest={digest_of(blob)}", blob)
        return describe(kind, blob)

    def _send(self, method, name, path, body=None, headers=None):
        url = f"http://{self.host}/v2/{name.partition(':')[0]}/{path}"
        response = urllib3.request(method, url, body=body, headers=headers, timeout=60)
        assert response.status < 300, response.data
        return response


def digest_of(blob):
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"


def describe(kind, blob):
    return {"mediaType": f"{OCI}.{kind}", "digest": digest_of(blob), "size": len(blob)}


def archive_of(files):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size, member.mode = len(content), 0o6777
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    registry = Registry(tmp_path_factory.mktemp("registry"))
    yield registry
    registry.process.kill()


@pytest.fixture(scope="session")
def static_program():
    """A static program for x86-64 that runs its arguments as a command, so that an image can hold any subject."""
    code = bytes.fromhex(
        "488b7c2410"  # The path is argv[1],
        "488d742410"  # the arguments begin there,
        "488b0424488d54c410"  # and the environment follows them.
        "b83b0000000f05"  # execve
        "bf7f000000b83c0000000f05"  # exit(127)
    )
    base, headers = 0x400000, 64 + 56
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 2, 62, 1, base + headers, 64, 0, 0, 64, 56, 1, 64, 0, 0)
    segment = struct.pack("<IIQQQQQQ", 1, 5, 0, base, base, headers + len(code), headers + len(code), 0x1000)
    return header + segment + code


@pytest.fixture(scope="session")
def programs():
    """The usual cache's folder of programs from conda-forge, with all that these tests need."""
    local.find_programs(Settings())
    crane.program()
    return cache_folder() / "programs"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, programs):
    """The folder for images in a new cache, which shares the programs from conda-forge with the usual one."""
    (folder := tmp_path / "cache").mkdir()
    (folder / "programs").symlink_to(programs)
    monkeypatch.setenv("SCALECHECK_CACHE", str(folder))
    monkeypatch.delenv(crane.LOGINS_VARIABLE, raising=False)
    return folder / "images"
