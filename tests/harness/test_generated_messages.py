import subprocess
import sys
from pathlib import Path

import pytest

import scalecheck

HARNESS = Path(scalecheck.__file__).parent


@pytest.mark.parametrize("proto", sorted(str(each.relative_to(HARNESS)) for each in HARNESS.rglob("*.proto")))
def test_the_generated_messages_match_the_proto_file(proto, tmp_path):
    """After a change to a .proto file, copy the files that this makes into its folder."""
    outputs = [f"--python_out={tmp_path}", f"--pyi_out={tmp_path}"]

    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-Iscalecheck={HARNESS}", *outputs, f"scalecheck/{proto}"],
        check=True,
    )

    for name in (proto.replace(".proto", ending) for ending in ("_pb2.py", "_pb2.pyi")):
        assert (tmp_path / "scalecheck" / name).read_text() == (HARNESS / name).read_text()
