import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime import flags


class Sample(flags.ControllerFlags):
    enabled = flags.boolean(True, "A switch")
    count = flags.integer(10, "A number", minimum=0)
    ratio = flags.number(0.5, "A ratio")
    pause = flags.duration("1m30s", "A pause")
    label = flags.repeated(str, "A label")
    names = flags.repeated(str, "Names", commas=True, default="a,b")
    unimplemented = frozenset({"teleport"})


@pytest.mark.parametrize(
    ("arguments", "name", "value"),
    [
        ([], "pause", 90),
        ([], "label", ()),
        ([], "names", ("a", "b")),
        (["--count=3"], "count", 3),
        (["--count", "3"], "count", 3),
        (["--count=3", "--count=4"], "count", 4),
        (["--ratio", "-1"], "ratio", -1),
        (["--enabled=false"], "enabled", False),
        (["--enabled=False", "--enabled"], "enabled", True),
        (["-v=4"], "v", 4),
        (["--v", "4"], "v", 4),
        (["--label=a,b", "--label=k=v"], "label", ("a,b", "k=v")),
        (["--names=x,y", "--names=z"], "names", ("x", "y", "z")),
        (["--pause=0"], "pause", 0),
    ],
)
def test_values_are_read_as_pflag_reads_them(arguments, name, value):
    assert getattr(Sample(arguments), name) == value


def test_a_flag_given_its_default_counts_as_given():
    assert Sample(["--count=10"]).given("count")
    assert not Sample([]).given("count")


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--nope", "unknown flag: --nope"),
        ("--teleport=true", "--teleport is not implemented"),
        ("--count", "needs an argument: --count"),
        ("--count=-1", "--count"),
        ("--count=1.5", "--count"),
        ("--ratio=nan", "--ratio"),
        ("--enabled=yes", "--enabled"),
        ("--pause=10", "--pause"),
        ("--pause=1d", "--pause"),
        ("--pause=", "--pause"),
        ("--pause=1\n0", "--pause"),
        ("false", "--flag=false"),
    ],
)
def test_a_mistake_exits_with_one_line_that_names_the_flag(argument, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        Sample.from_command_line("sample", [argument])
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_help_lists_one_flag_a_line_and_no_refused_one(capsys):
    with pytest.raises(SystemExit, match="0"):
        Sample.from_command_line("sample", ["--help"])
    text = capsys.readouterr().out
    assert "  --pause duration  A pause (default 1m30s)" in text.splitlines()
    assert "teleport" not in text


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "scalecheck_autoscaler.cluster", "--help"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "durationpy" in imported
    assert not imported & {"grpc", "msgspec", "ssl", "yaml"}


@given(st.integers(0, 999), st.integers(0, 999), st.integers(0, 999), st.integers(0, 999))
def test_a_duration_is_the_sum_of_its_parts(hours, minutes, seconds, milliseconds):
    expected = hours * 3600 + minutes * 60 + seconds + milliseconds / 1000
    assert flags.parse_duration(f"{hours}h{minutes}m{seconds}s{milliseconds}ms") == pytest.approx(expected)


@given(st.sampled_from(sorted(Sample.declared())), st.text())
def test_any_value_is_accepted_or_refused_by_name(name, text):
    try:
        outcome = Sample([f"--{name}={text}"]).given(name)
    except flags.FlagError as error:
        outcome = f"--{name}" in str(error)
    assert outcome
