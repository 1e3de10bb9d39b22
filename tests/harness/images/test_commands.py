"""Whole runs of subjects that come out of images."""

import json
import sys

import pytest

OWN_CASE = """
def test_it_has_the_new_flag(scalecheck_environment):
    from scalecheck.model.component import AUTOSCALER

    assert "mended" in scalecheck_environment[AUTOSCALER].flags
"""
WITHOUT_A_CLUSTER = """
import pytest

@pytest.fixture
def scalecheck_environment(request):
    from scalecheck.plugin.run import Run

    return Run.of(request.config).programs
"""


@pytest.fixture
def image(registry, static_program):
    return lambda name, *command: registry.push(name, {"start": static_program}, Entrypoint=["/start", *command])


def test_a_run_takes_its_subjects_from_images(scalecheck, image, pytester):
    python = sys.executable, "-m"
    autoscaler = image("ca:1", *python, "scalecheck_autoscaler.cluster")
    recommender = image("recommender:1", *python, "scalecheck_autoscaler.vertical.recommender")
    options = f"--autoscaler-image={autoscaler}", f"--vpa-recommender-image={recommender}", "--report-dir=report"

    result = scalecheck("run", "together", "-k", "up_and_down", *options)

    assert result.ret == 0, result.stdout.str() + result.stderr.str()
    subjects = json.loads((pytester.path / "report/report.json").read_text())["subjects"]
    from_images = {each["component"]: [*each["sha256"]] for each in subjects if each["command"].startswith("/start ")}
    assert from_images == {"autoscaler": [autoscaler], "vpa-recommender": [recommender]}


def test_an_image_of_another_component_is_a_usage_error(scalecheck, image):
    result = scalecheck("run", "together", "--vpa-updater-image", image("other:1", "/bin/echo", "  --cloud-provider"))

    assert result.ret == 4
    assert "--vpa-updater-image: this is no VPA updater" in result.stderr.str()


def test_verify_takes_an_image_on_either_side(scalecheck, image, registry, pytester):
    case = pytester.makepyfile(test_own=WITHOUT_A_CLUSTER + OWN_CASE)
    fixed = image("fixed:1", "/bin/echo", "  --cloud-provider\n  --mended")
    options = "--cases", case, "--others=none", "--repeats=1", "--jobs=1", "--format=json"

    result = scalecheck("verify", "--before", "/bin/echo '  --cloud-provider'", "--after", fixed, *options)
    missing = scalecheck("verify", "--before", f"{registry.host}/fixed:0", "--after", fixed, *options)

    (branch,) = json.loads(result.stdout.str())["branches"]
    assert (branch["judgement"]["verdict"], branch["after"]["command"]) == ("fixed", fixed)
    assert missing.ret == 4
    assert f"--before: {registry.host}/fixed:0: " in missing.stderr.str()
