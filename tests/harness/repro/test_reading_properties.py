"""What holds for any input."""

import contextlib
import copy
import json
import re
import textwrap
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck.model import documents
from scalecheck.model.errors import InputError
from scalecheck.repro import flags, saving
from scalecheck.repro.readers import assembly, recognition, text
from scalecheck.repro.readers.findings import Findings, Pool
from scalecheck.repro.readers.machines import MachineTypes

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples" / "repro"
TEXTS = {path.name: path.read_text() for path in sorted(EXAMPLES.glob("*.yaml")) if path.name != "machine-types.yaml"}
DOCUMENTS = [list(yaml.safe_load_all(each)) for each in (*TEXTS.values(), (EXAMPLES / "snapshot.json").read_text())]
MACHINES = MachineTypes()

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["1", "a", "Pod", "Node"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "spec", "key", "kind"]), inner)
    ),
    max_leaves=4,
)


def scenario_of(pasted):
    findings = Findings(pools={"spare": Pool("spare", "the test", "m5.large")}, waived=frozenset({"groups"}))
    recognition.read_blocks(findings, list(text.split(pasted, "pasted")), "pasted")
    return assembly.assemble(findings, MACHINES).scenario


def places(value):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield value, key
        yield from places(each)


HABITS = [
    lambda pasted: re.sub(r'"([\d.]+)"', r"\1", pasted),
    lambda pasted: re.sub(r"(?m)^(kind: .*)", r"# a comment\n\n\1  # another", pasted),
    lambda pasted: f"---\n---\n{pasted}---\n# nothing\n",
    lambda pasted: textwrap.indent(pasted, "    "),
    lambda pasted: f"I see this:\n\n```yaml\n{pasted}```\n",
    lambda pasted: pasted.replace("\n", "\r\n"),
    lambda pasted: pasted.replace("kind", "\x1b[1;33mkind\x1b[0m"),
]


@given(st.sampled_from(sorted(TEXTS)), st.sets(st.sampled_from(range(len(HABITS)))))
def test_habits_of_saving_and_typing_change_nothing(name, habits):
    pasted = TEXTS[name]
    for habit in sorted(habits):
        pasted = HABITS[habit](pasted)

    assert scenario_of(pasted) == scenario_of(TEXTS[name])


@given(st.sampled_from(["utf-8-sig", "utf-16"]), st.sampled_from(sorted(TEXTS)))
@settings(max_examples=6)
def test_a_byte_order_mark_changes_nothing(tmp_path_factory, encoding, name):
    path = tmp_path_factory.mktemp("marked") / name
    path.write_text(TEXTS[name], encoding=encoding)

    assert [block.text for block in text.blocks(str(path))] == [TEXTS[name]]


@given(st.data())
@settings(max_examples=200)
def test_a_damaged_document_gives_a_scenario_or_a_message(data):
    damaged = copy.deepcopy(data.draw(st.sampled_from(DOCUMENTS)))
    everywhere = list(places(damaged))
    parent, key = everywhere[data.draw(st.integers(0, len(everywhere) - 1))]
    parent[key] = data.draw(values)

    with contextlib.suppress(InputError):
        saved = saving.scenario_text(scenario_of(json.dumps(damaged)))
        assert saved.startswith("format: scalecheck-scenario")


WORDS = [
    "--expander",
    "--kubeconfig",
    "--cores-total",
    "--force-ds",
    "--status-taint",
    "=",
    " ",
    "\n",
    '"',
    "/a",
    "0:1",
    "random",
    "FLAG: ",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12).map("".join))
def test_no_command_line_gets_another_flag_through(line):
    with contextlib.suppress(InputError):
        for flag in scenario_of(f"--force-ds {line}").flags:
            assert flags.is_allowed(flags.split(flag)[0])
            assert re.fullmatch(r"--[a-z-]+=\w\S*", flag)


@given(
    st.recursive(
        st.none() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text().filter("<<".__ne__), inner)
    )
)
def test_yaml_is_read_as_pyyaml_reads_it(value):
    shared = {"once": value, "again": value}

    assert documents.parse(yaml.safe_dump(shared), "text") == [shared]
