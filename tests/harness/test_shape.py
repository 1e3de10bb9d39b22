import codecs
import contextlib
from decimal import Decimal

import msgspec
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model import documents, units
from scalecheck.model.errors import InputError
from scalecheck.model.folders import CLUSTERS
from scalecheck.model.machine import Machine
from scalecheck.model.shape import NodeGroup, Shape, Template, load_shape

CLEAN = """\
version: 1
networking:
  calico:
nodeGroups:
  - &first
    name: a
    cpu: 0.5
    size: 2
    labels: {spot: no, kubelet: 1.30}
    faults: {bootDelay: 90s, refuseDelete: true}
  - {<<: *first, name: b}
"""


@pytest.fixture
def load(tmp_path):
    def load_text(content):
        path = tmp_path / "shape.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_shape(path)

    return load_text


def test_values_mean_what_was_typed(load):
    shape = load(CLEAN)

    assert [group.name for group in shape.node_groups] == ["a", "b"]
    assert shape.node_groups[1].labels == {"spot": "no", "kubelet": "1.30"}
    assert Machine("m", shape.node_groups[1]).node()["status"]["capacity"]["cpu"] == "500m"
    assert shape.node_groups[0].faults.refuse_delete is True
    assert shape.networking.cni.cpu_request == "100m"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        f"# comment\n\n---\n{CLEAN}\n---\n",
        "".join(f"    {line}\n\n" for line in CLEAN.splitlines()),
        CLEAN.replace("true", "TRUE").replace("size: 2", 'size: "2"'),
    ],
    ids=["crlf", "bom", "utf-16", "empty-documents", "indented", "case-and-quotes"],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size: 2", "sise: 2", r"unknown field `sise` - at `\$.nodeGroups\[0\]`"),
        ("size: 2", "size: many", r"Expected `int`.*nodeGroups\[0\].size"),
        ("size: 2", "size: -1", r"`size`: -1 is not"),
        ("size: 2", "size: 20000", r"limited to 10,000"),
        ("size: 2", "min: 101", r"`min` \(101\) is above `max` \(100\)"),
        ("size: 2", "size: 2\n    size: 3", r"line 9: the key `size` is given twice"),
        ("size: 2", "taints: [gpu]", r"`taints`: 'gpu' is not a taint"),
        ("size: 2", "reserved: {cpu: 1}", r"`reserved`: 1 is more cpu than a node has"),
        ("size: 2", "size: !!int two", r"does not match its `!!` tag"),
        ("cpu: 0.5", "cpu: 2 cores", r"`cpu`: '2 cores' is not a quantity.*nodeGroups\[0\]"),
        ("90s", "90", r"`bootDelay`: '90' is not a duration.*faults"),
        ("name: b", "name: a", r"the name 'a' is given twice"),
        ("name: b", "name: B_1", r"`name`: 'B_1' must be"),
        ("  calico:", "  calico:\n  canal:", r"exclude each other"),
        ("version: 1", "version: 2\nnewKey: x", r"`version` is '2', but this release reads version 1"),
        ("version: 1\n", "", r"missing required field `version`"),
        ("    cpu", "\tcpu", r"line 7: "),
        ("version: 1", "version: 1\n---\nversion: 1", r"found 2"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_cause(load, old, new, message):
    with pytest.raises(InputError, match=rf"shape\.yaml.*{message}"):
        load(CLEAN.replace(old, new))


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ALIAS_BOMB, "once aliases are expanded"),
        ("&loop [*loop]", "once aliases are expanded"),
        ("[" * 100_000, "levels deep|nesting depth"),
        ("".join(" " * n + "a:\n" for n in range(65)), "levels deep"),
        ("#" * (documents.MAX_BYTES + 1), "larger than the limit"),
        (b"name: caf\xe9\n", "not UTF-8"),
    ],
    ids=["alias-bomb", "self-reference", "flow-nesting", "block-nesting", "size", "latin-1"],
)
def test_input_past_a_limit_is_refused(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_an_unknown_name_lists_the_shipped_shapes():
    with pytest.raises(InputError, match=r"no such file.*three-zones"):
        load_shape("four-zones")


@pytest.mark.parametrize("name", sorted(path.stem for path in CLUSTERS.glob("*.yaml")))
def test_shipped_shapes_load(name):
    assert load_shape(name).node_groups


def test_a_template_overrides_only_what_it_names():
    group = NodeGroup(name="a", cpu=4, memory="1Ki", labels={"pool": "web"}, template=Template(cpu=2, labels={}))

    node = Machine.template(group).node()

    assert (node["status"]["capacity"]["cpu"], node["status"]["capacity"]["memory"]) == ("2", "1024")
    assert "pool" not in node["metadata"]["labels"]


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text(max_size=8))
def test_any_damage_gives_a_shape_or_an_input_error(tmp_path_factory, position, length, inserted):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_bytes((CLEAN[:position] + inserted + CLEAN[position + length :]).encode())

    with contextlib.suppress(InputError):
        assert isinstance(load_shape(path), Shape)


@given(st.dictionaries(st.text("abc./-", min_size=1), st.text("aZ09._-")), st.integers(0, 100))
def test_a_written_shape_reads_back_equal(tmp_path_factory, labels, size):
    group = NodeGroup(name="a", size=size, cpu="4", labels=labels)
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    path.write_text(yaml.safe_dump(msgspec.to_builtins(Shape(version=1, node_groups=[group]))))

    (read,) = load_shape(path).node_groups

    assert (read.labels, read.size) == (labels, size)


@given(st.integers(0, 2**60))
def test_quantities_survive_being_written(millis):
    value = Decimal(millis) / 1000

    assert units.amount(units.quantity_text(value)) == value


def test_a_repeated_key_that_is_not_ambiguous_is_read():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2}\nc: {<<: *a, <<: *b, z: 3, z: 3}"

    assert documents.parse(text, "test")[0]["c"] == {"x": "1", "y": "2", "z": "3"}
