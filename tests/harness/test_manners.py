"""The plugin beside other projects' tests, a fork's own cases, and the commands' help."""

import sys

import pytest

from scalecheck import cli

COMMANDS = ["run", "verify", "repro", "up", "report", "clean"]
NAMES = ["backend", "provider", "report-dir", "shard", "deploy", "patience", "autoscaler"]
OWN_OPTIONS = f"""
def pytest_addoption(parser):
    for name in {NAMES}:
        parser.addoption(f"--{{name}}", default="theirs")
"""
WITHOUT_CLUSTER = "import pytest\n\n@pytest.fixture\ndef scalecheck_environment(): pass\n"


def test_it_stays_idle_in_an_unrelated_project(pytester):
    pytester.makepyfile(
        """
        import sys, pytest

        @pytest.mark.scale
        def test_light():
            assert not {"grpc", "kubernetes", "rattler", "urllib3"} & sys.modules.keys()
        """
    )

    result = pytester.runpytest_subprocess()

    result.assert_outcomes(passed=1)
    assert "verdict" not in result.stdout.str()


@pytest.mark.parametrize(
    ("folder", "arguments", "expected"),
    [
        (".", [], "theirs"),
        (".", [f"--{name}=given" for name in NAMES], "given"),
        (".", [word for name in NAMES for word in (f"--{name}", "given")] + ["-n1"], "given"),
        ("deep/down", [], "theirs"),
    ],
    ids=["defaults", "given", "given-with-xdist", "declared-during-collection"],
)
def test_a_projects_own_options_win(pytester, folder, arguments, expected):
    test = f"def test(request): assert {{request.config.getoption(f'--{{n}}') for n in {NAMES}}} == {{{expected!r}}}"
    pytester.makepyfile(**{f"{folder}/conftest": OWN_OPTIONS, f"{folder}/test_it": test})

    pytester.runpytest_subprocess(*arguments).assert_outcomes(passed=1)


def test_a_projects_option_keeps_its_default_whatever_its_destination(pytester):
    pytester.makeconftest("def pytest_addoption(parser): parser.addoption('--db', dest='backend', default='sqlite')")
    pytester.makepyfile("def test(request): assert request.config.option.backend == 'sqlite'")

    pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.parametrize("arguments", [[], ["-p", "theirs"]], ids=["loaded-later", "loaded-earlier"])
def test_another_plugins_fixture_wins(pytester, arguments):
    pytester.makepyfile(
        theirs="import pytest\n@pytest.fixture(name='cluster')\ndef their_cluster(): return 'theirs'",
        conftest="pytest_plugins = ['theirs']",
        test_it="def test(cluster): assert cluster == 'theirs'",
    )

    pytester.runpytest_subprocess(*arguments).assert_outcomes(passed=1)


def test_a_taken_option_has_a_longer_name_and_skips_show_their_reasons(pytester):
    pytester.makeconftest(OWN_OPTIONS + WITHOUT_CLUSTER)
    pytester.makepyfile("import pytest\ndef test(scalecheck_environment): pytest.skip('lacks a flag')")

    result = pytester.runpytest_subprocess("--report-dir=theirs", "--scalecheck-report-dir=ours")

    assert [path.parent.name for path in pytester.path.rglob("report.json")] == ["ours"]
    result.stdout.fnmatch_lines(["SKIPPED*lacks a flag"])


def test_a_forks_own_cases_run_under_their_own_names_and_configuration(pytester, scalecheck):
    """Their folder has the name of a shipped suite, and so has a folder that holds no cases."""
    pytester.makefile(".ini", pytest="[pytest]\npythonpath = lib\nmarkers = vendor\naddopts = --strict-markers")
    case = "import pytest, helper\n@pytest.mark.vendor\ndef test_mine(scalecheck_environment): assert helper.WORKS"
    pytester.makepyfile(**{"lib/helper": "WORKS = False", "gpu/conftest": WITHOUT_CLUSTER, "gpu/test_own": case})
    pytester.mkdir("cni")

    own = scalecheck("run", "gpu")
    mixed = scalecheck("run", "gpu", "shipped:gpu", "cni", "--collect-only", "-q")

    own.assert_outcomes(failed=1)
    own.stdout.fnmatch_lines(["scalecheck run gpu/test_own.py::test_mine", "FAILED gpu/test_own.py::test_mine*"])
    files = {(pytester.path / line.partition("::")[0]).resolve() for line in mixed.outlines if "::" in line}
    assert {file.name for file in files} >= {"test_own.py", "test_readiness.py", "test_cpu_request.py"}
    assert all(file.exists() for file in files)


@pytest.fixture
def command_line(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["scalecheck", *arguments])
        try:
            status = cli.main()
        except SystemExit as exit_:
            status = exit_.code
        return status, *capsys.readouterr()

    return run


def test_the_help_describes_every_command(command_line):
    status, out, _ = command_line("--help")

    described = [line.split()[0] for line in out.splitlines() if line.startswith("  ") and line.endswith(".")]
    assert status == 0
    assert set(described) >= set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_all_commands_have_one_style_of_help(command_line, command):
    status, out, err = command_line(command, "--help")

    assert (status, err) == (0, "")
    assert out.startswith(f"usage: scalecheck {command} ")


@pytest.mark.parametrize("command", COMMANDS)
def test_all_commands_have_one_style_of_usage_error(scalecheck, command):
    builds = ["--before=a", "--after=b"] if command == "verify" else []

    result = scalecheck(command, *builds, "--no-such-option")

    assert result.ret == 4
    assert result.errlines == [
        f"scalecheck: unrecognized arguments: --no-such-option. See `scalecheck {command} --help`"
    ]
