import re
from pathlib import Path

import pytest

from scalecheck_autoscaler.cluster.options import Options
from scalecheck_autoscaler.runtime.flags import FlagError


@pytest.mark.parametrize(
    "arguments",
    [
        "--expander=grpc",
        "--expander=price,price",
        "--cores-total=5:1",
        "--memory-total=5",
        "--gpu-total=0:1",
        "--address=8085",
        "--cloud-provider=gce",
        "--drain-priority-config=high:1",
        "--drain-priority-config=0:1 --max-graceful-termination-sec=600",
        "--balancing-label=a --balancing-ignore-label=b",
        "--leader-elect-lease-duration=10s",
        "--regional",
    ],
)
def test_a_bad_command_line_is_refused_by_name(arguments):
    with pytest.raises(FlagError, match=arguments.partition("=")[0]):
        Options(arguments.split())


def test_the_old_flag_warns_and_a_conflict_names_both_values():
    assert Options(["--max-scale-down-parallelism=3"]).warnings() == []
    deprecation, conflict = Options(["--max-empty-bulk-delete=7", "--max-scale-down-parallelism=3"]).warnings()
    assert "deprecated" in deprecation
    assert re.search("max-empty-bulk-delete=7.*max-scale-down-parallelism=3", conflict)


def test_the_manual_names_only_flags_that_are_known():
    manual = (Path(__file__).parents[3] / "docs/python-ca.md").read_text()
    named = set(re.findall(r"--([a-z][a-z-]+)", manual)) - {"help"}
    assert named - Options.declared().keys() - Options.unimplemented == set()
    assert not Options.unimplemented & Options.declared().keys()
