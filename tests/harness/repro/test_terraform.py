"""Terraform's expressions, modules and references, and CloudFormation's functions."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck.model.errors import InputError
from scalecheck.repro.readers import assembly, hcl_syntax
from scalecheck.repro.readers.findings import Findings, Pasted
from scalecheck.repro.readers.hcl_modules import Module
from scalecheck.repro.readers.hcl_values import is_literal, unset_variables

from .pastes import deployment, groups, listed, made, said, summary

DECLARED = """
variable "unset" {}
variable "pools" {
  type    = map(object({ size = optional(number, 2), taints = optional(list(string)) }))
  default = { a = {}, b = { size = 5, stray = 1 } }
}
resource "aws_subnet" "own" {
  count             = 2
  availability_zone = ["eu-west-1a", "eu-west-1b"][count.index]
}
"""
GROUP = 'resource "aws_eks_node_group" "a" {\n%s\n}\n'


def value_of(expression):
    document = hcl_syntax.parse(f"{DECLARED}\nlocals {{\n a = {expression}\n}}\n", "the test")
    module = Module(Findings(), [Pasted({"document": document, "file": "main.tf", "folder": "/"}, "the test")], {})
    return module.resolve(document["locals"][0]["a"])


@pytest.fixture
def folder(tmp_path):
    def read(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        return assembly.read(str(tmp_path / name) for name in files)

    return read


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2 * 3 - -1", "8"),
        ("ceil(7 / 2) > 3 && !false ? 10 : 20", "10"),
        ("false && var.unset", "false"),
        ("var.unset ? 1 : 1", "1"),
        ("var.pools", {"a": {"size": "2", "taints": None}, "b": {"size": "5", "taints": None}}),
        ("{for name, each in var.pools : upper(name) => each.size if each.size > 2}", {"B": "5"}),
        ('{for each in ["ab", "ac"] : substr(each, 0, 1) => each...}', {"a": ["ab", "ac"]}),
        ('[for key, each in toset(["b", "a", "b"]) : key]', ["a", "b"]),
        ("merge([{a = 1}, null, {a = 2, b = var.unset}]...).a", "2"),
        ("{for each in [1] : each\n => 2}", {"1": "2"}),
        ("try(var.pools.c.size, var.pools.b.size)", "5"),
        ("can(var.pools.a.stray)", "false"),
        ('can(regex("^g", "gpu"))', "true"),
        ('lookup(var.pools.a, "taints", [])', None),
        ("coalesce(var.pools.a.taints, [1])", ["1"]),
        ("aws_subnet.own[*].availability_zone", ["eu-west-1a", "eu-west-1b"]),
        ("element(aws_subnet.own.*.availability_zone, 3)", "eu-west-1b"),
        ("length(slice(data.aws_availability_zones.all.names, 0, 2))", "2"),
        ('format("%s-%02d", replace("a_b", "_", "-"), 3)', "a-b-03"),
        ('join(",", flatten([["a"], [], split(" ", "b c")]))', "a,b,c"),
        ('"%{ for each in [1, 2] }${each}%{ if each < 2 },%{ endif }%{ endfor }"', "1,2"),
        ('<<-END\n  a: "${lookup({b = 1}, "b")}"\n  %{~ if true }\n  c\\n\n  %{~ endif }\n  END', 'a: "1"\nc\\n\n'),
    ],
)
def test_an_expression_has_the_value_that_terraform_gives_it(expression, expected):
    assert value_of(expression) == expected


@pytest.mark.parametrize(
    "expression",
    [
        "var.unset == null",
        "try(var.unset.size, 1)",
        'lookup(var.unset, "a", 1)',
        'lookup({(var.unset) = 2}, "a", 1)',
        'contains([var.unset], "a")',
        "length(flatten([var.unset]))",
        "[for each in [1] : each if var.unset]",
        "coalesce(var.unset, 1)",
        '"a%{ if var.unset }b%{ endif }"',
    ],
)
def test_what_depends_on_an_unset_variable_is_unknown_and_names_it(expression):
    assert unset_variables(value_of(expression)) == ["unset"]


@pytest.mark.parametrize("expression", ['file("/etc/hostname")', "range(1000000000)", "1 / 0", "aws_subnet.own[0].id"])
def test_what_needs_more_than_the_files_is_unknown(expression):
    assert not is_literal(value_of(expression))


ATOMS = st.sampled_from(["1", '"a"', "null", "true", "[]", "{}", "var.unset", "var.pools", "aws_subnet.own", "local.a"])
FORMS = ["[%s, %s]", "{(%s) = %s}", "(%s)[%s]", "(%s)[*][%s]", "(%s ? %s : 1)", "(%s + %s)", '"${%s}-${%s}"']
FORMS += ["[for x in %s : %s]", "{for x in %s : x => %s}"]
FORMS += [f"{name}(%s, %s)" for name in ("merge", "try", "element", "join", "zipmap", "contains", "format", "lookup")]


@given(st.recursive(ATOMS, lambda inner: st.builds(str.__mod__, st.sampled_from(FORMS), st.tuples(inner, inner))))
@settings(max_examples=100)
def test_any_expression_gives_a_value_or_a_message(expression):
    try:
        value_of(expression)
    except (InputError, ValueError) as error:
        assert re.search("once variables are expanded|Terraform", str(error))  # noqa: PT017


def test_zones_and_launch_templates_are_found_through_modules(folder):
    pool = (
        'resource "aws_launch_template" "own" {\n for_each = var.types\n instance_type = each.value\n}\n'
        + GROUP % "for_each = var.types\n subnet_ids = var.subnets\n"
    ).replace("subnets\n", "subnets\n launch_template {\n id = aws_launch_template.own[each.key].id\n }")
    reading = folder(
        {
            "main.tf": 'module "net" {\n source = "./net"\n}\nmodule "pool" {\n source = "./pool"\n'
            ' subnets = module.net.ids\n types = {x = "m5.large", y = "c5.large"}\n}\n',
            "net/main.tf": DECLARED + 'output "ids" {\n value = aws_subnet.own[*].id\n}\n',
            "pool/main.tf": pool,
        }
    )

    assert {name: kind for name, (kind, *_) in summary(reading).items()} == {"x": "m5.large", "y": "c5.large"}
    assert groups(reading)["x"].zones == ["eu-west-1a", "eu-west-1b"]


def test_an_override_file_is_merged(folder):
    sizes = "scaling_config {\n min_size = 1\n max_size = 4\n}"

    reading = folder({"a_override.tf": GROUP % 'instance_types = ["c5.large"]', "main.tf": GROUP % sizes})

    assert summary(reading) == {"a": ("c5.large", 1, 1, 4)}


def test_a_refusal_names_the_variable_to_set(folder):
    files = {"main.tf": 'variable "is_spot" {}\n' + GROUP % 'capacity_type = var.is_spot ? "SPOT" : "ON_DEMAND"'}

    with pytest.raises(InputError, match=r"depends on var\.is_spot, which no file sets; add a \.tfvars"):
        folder(files)
    assert "SPOT" in groups(folder(files | {"a.tfvars.example": "is_spot = true\n"}))["a"].labels.values()


CLUSTER = 'resource "google_container_cluster" "%s" {\n name = "%s"\n initial_node_count = 1\n%s\n}\n'
SIZES = {
    "a-region-that-is-not-given": (
        CLUSTER % ("a", "a", "location = var.region"),
        {"default-pool": ("e2-medium", 3, 3, 3)},
    ),
    "the-providers-zone": (
        'provider "google" {\n zone = "us-east1-b"\n}\n' + CLUSTER % ("a", "a", ""),
        {"default-pool": ("e2-medium", 1, 1, 1)},
    ),
    "gke-module-without-pools": (
        'module "a" {\n source = "terraform-google-modules/kubernetes-engine/google"\n regional = false\n'
        ' zones = ["us-east1-b"]\n initial_node_count = 2\n}\n',
        {"default-node-pool": ("e2-medium", 1, 1, 100), "default-pool": ("e2-medium", 2, 2, 2)},
    ),
    "aks-module": (
        'module "a" {\n source = "Azure/aks/azurerm"\n auto_scaling_enabled = true\n agents_min_count = 1\n'
        ' agents_max_count = 4\n node_pools = {b = {name = "b", vm_size = "Standard_B2s", node_count = 2}}\n}\n',
        {"nodepool": ("Standard_D2s_v3", 1, 1, 4), "b": ("Standard_B2s", 2, 2, 2)},
    ),
    "auto-scaling-group": (
        'resource "aws_launch_configuration" "a" {\n instance_type = "c5.large"\n}\n'
        'resource "aws_autoscaling_group" "a" {\n launch_configuration = aws_launch_configuration.a.id\n min_size = 1\n'
        ' max_size = 6\n desired_capacity = 2\n tag {\n key = "kubernetes.io/cluster/a"\n value = "owned"\n }\n}\n'
        'resource "aws_autoscaling_group" "bastion" {\n max_size = 1\n}\n'
        'module "b" {\n source = "terraform-aws-modules/ec2-instance/aws"\n instance_type = "t3.micro"\n}\n',
        {"a": ("c5.large", 2, 1, 6)},
    ),
    "cut-short-in-a-report": (
        "It has:\n\n```\nnode_groups = {\n  a = {\n    max_capacity = 7\n  }\n...\n```\n",
        {"a": ("t3.medium", 1, 1, 7)},
    ),
    "cloudformation-functions": (
        "Parameters: {Stage: {Default: live}, Types: {Default: 'c5.large,c5a.large'}}\n"
        "Mappings: {Sizes: {live: {most: 9}}}\nConditions:\n  Live: !Equals [!Ref Stage, live]\n"
        "  Test: !Not [!Condition Live]\nResources:\n  A:\n    Type: AWS::EKS::Nodegroup\n    Properties:\n"
        "      InstanceTypes: [!Select [1, !Split [',', !Ref Types]]]\n"
        "      ScalingConfig: {MinSize: !If [Live, 3, 1], MaxSize: !FindInMap [Sizes, !Ref Stage, most]}\n"
        "  B: {Type: 'AWS::EKS::Nodegroup', Condition: Test}\n",
        {"a": ("c5a.large", 3, 3, 9)},
    ),
}


@pytest.mark.parametrize("name", SIZES)
def test_each_gives_its_groups(paste, name):
    assert summary(paste(SIZES[name][0], node_groups=())) == SIZES[name][1]


def test_the_groups_of_a_second_cluster_are_not_mixed_in(paste):
    pool = (
        'resource "google_container_node_pool" "c" {\n cluster = google_container_cluster.b.name\n node_count = 1\n}\n'
    )
    pasted = CLUSTER % ("a", "a", "") + CLUSTER % ("b", "b", "") + pool

    with pytest.raises(InputError, match="second cluster"):
        paste(pasted)
    assert list(groups(paste(pasted, node_groups=(), leave_out=["clusters"]))) == ["default-pool"]


@pytest.mark.parametrize(
    ("pasted", "name"),
    [
        ('resource "aws_eks_cluster" "a" {\n compute_config {\n enabled = true\n }\n}\n', "compute_config"),
        (CLUSTER % ("a", "a", 'node_config {\n machine_type = "ct5lp-hightpu-8t"\n}'), "machine_type"),
        (
            'module "a" {\n node_groups = {a = {kubelet_extra_args = var.a ? "--max-pods=9" : ""}}\n}\n',
            "kubelet_extra_args",
        ),
    ],
)
def test_what_would_change_the_nodes_is_refused(paste, pasted, name):
    with pytest.raises(InputError, match=f"add --leave-out {name}$"):
        paste(pasted)


def test_a_release_that_is_not_made_sets_no_flags(paste):
    release = 'resource "helm_release" "a" {\n count = %s\n chart = "cluster-autoscaler"\n'
    release += ' set {\n name = "extraArgs.expander"\n value = "most-pods"\n }\n}\n' + GROUP % ""

    assert [paste(release % count).scenario.flags for count in (0, 1)] == [[], ["--expander=most-pods"]]


def test_the_expanders_config_map_is_read(paste):
    table = 'metadata {\n name = "cluster-autoscaler-priority-expander"\n }\n data = {priorities = "5: [work]"}'

    assert paste(f'resource "kubernetes_config_map" "a" {{\n {table}\n}}\n').scenario.expander_priorities.keys() == {5}


def test_pods_of_a_fargate_profile_need_no_node(paste):
    reading = paste(
        'resource "aws_eks_fargate_profile" "a" {\n selector {\n namespace = "default"\n }\n}\n', listed(deployment())
    )

    assert "web" not in made(reading)
    assert "run on Fargate" in said(reading)


def test_a_broken_file_of_a_folder_can_be_left_out(folder):
    with pytest.raises(InputError, match=r"(?s)db\.tf, line .*--leave-out unread"):
        folder({"main.tf": GROUP % "", "db.tf": 'resource "a" "b" {\n c = = 1\n}\n'})
