"""The shipped cases keep their conventions, and whatever names a case names a real one."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scalecheck.model.expectations import Expectations
from scalecheck.model.folders import SUITES
from scalecheck.providers.registry import PROVIDERS

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def case_ids():
    command = [sys.executable, "-m", "scalecheck.cli", "run", "--collect-only", "-q", "-m", "ca or vpa or scale"]
    commands = [[*command, f"--provider={name}"] for name in PROVIDERS]
    listings = (subprocess.run(each, capture_output=True, text=True, check=True).stdout for each in commands)
    return {line for listing in listings for line in listing.splitlines() if "::" in line}


def test_every_case_says_what_it_shows():
    silent = [
        f"{path.name}::{node.name}"
        for path in SUITES.glob("*/test_*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_") and not ast.get_docstring(node)
    ]

    assert silent == []


def test_expectations_docs_and_mutants_name_real_cases(case_ids):
    entries = Expectations((SUITES / "expectations").glob("*.yaml"), [SUITES], PROVIDERS).entries
    texts = [path.read_text() for path in [*ROOT.glob("docs/*.md"), *ROOT.glob("tests/mutants/*/*.patch")]]
    folders = "|".join({case.partition("/")[0] for case in case_ids})
    mentioned = {found for text in texts for found in re.findall(rf"\b(?:{folders})/test_\w+\.py::\w+", text)}

    assert {entry.written_id for entry in entries} - case_ids == set()
    assert mentioned - {case.partition("[")[0] for case in case_ids} == set()


def test_the_workflows_use_no_action_that_was_built_for_node_20():
    first_for_node_24 = {"cache": 5, "checkout": 5, "download-artifact": 7, "setup-python": 6, "upload-artifact": 6}
    texts = "".join(path.read_text() for path in ROOT.glob(".github/**/*.yml"))

    used = re.findall(r"uses: actions/([\w-]+)[\w/]*@v(\d+)", texts)

    assert {name for name, _ in used} == first_for_node_24.keys()
    assert [(name, major) for name, major in used if int(major) < first_for_node_24[name]] == []
