import subprocess
import sys
from pathlib import Path

from scalecheck.scenario.expander import wire_pb2 as wire


def test_the_generated_messages_match_the_proto_file(tmp_path):
    """After a change to wire.proto, copy the files that this makes into its folder."""
    folder, package = Path(wire.__file__).parent, "scalecheck/scenario/expander"
    outputs = [f"--python_out={tmp_path}", f"--pyi_out={tmp_path}"]

    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{package}={folder}", *outputs, f"{package}/wire.proto"],
        check=True,
    )

    for name in ("wire_pb2.py", "wire_pb2.pyi"):
        assert (tmp_path / package / name).read_text() == (folder / name).read_text()
