"""Reads the node groups of a CloudFormation template, whose fields are Terraform's under other spellings."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ...kube.objects import Object
from ...model import documents
from ...model.errors import InputError
from ..fields import whole
from . import cloud_apis, terraform_eks, text
from .cloudformation_values import Template
from .findings import Findings, blaming
from .hcl import Body
from .hcl_values import Instance, Scope, mappings
from .text import Block

START = re.compile(r"""\bType["']?: *["']?AWS::(?:EKS|AutoScaling)::""")
_MAX_BYTES = 2**20
_LAUNCHERS = ("AWS::EC2::LaunchTemplate", "AWS::AutoScaling::LaunchConfiguration")
_OF_AUTO_SCALING = {"vpczone_identifier": "subnet_ids", "availability_zones": "subnet_ids"}


def read(findings: Findings, block: Block) -> None:
    if len(block.text) > _MAX_BYTES:
        raise InputError(f"{block.origin}: larger than the limit of {_MAX_BYTES // 2**20} MiB for CloudFormation")
    for document in mappings(
        text.parse(dataclasses.replace(block, text=_without_tags(text.tidy(block.text))), findings.notes)
    ):
        with blaming(block.origin):
            _read_template(findings, document, block.origin)


def _without_tags(template: str) -> str:
    """`!Ref a` is short for `{Ref: a}`."""

    def events() -> Iterator[yaml.Event]:
        are_tagged: list[bool] = []
        event: Any
        for event in yaml.parse(template, yaml.CSafeLoader):
            tag = getattr(event, "tag", None) or ""
            if is_tagged := tag.startswith("!"):
                yield yaml.MappingStartEvent(None, None, implicit=True)
                yield yaml.ScalarEvent(None, None, (True, True), tag[1:])
                event.tag, event.implicit = None, (True, True) if isinstance(event, yaml.ScalarEvent) else True
            yield event
            if isinstance(event, yaml.CollectionStartEvent):
                are_tagged.append(is_tagged)
                if len(are_tagged) > documents.MAX_DEPTH:
                    raise yaml.YAMLError
            elif are_tagged.pop() if isinstance(event, yaml.CollectionEndEvent) else is_tagged:
                yield yaml.MappingEndEvent()

    try:
        return str(yaml.emit(events(), Dumper=yaml.CSafeDumper)) if re.search(r"\s![A-Z]", template) else template
    except yaml.YAMLError:
        # The parser that comes next says where it is broken.
        return re.sub(r"(?<=\s)![A-Z]\w*", "", template)


def _read_template(findings: Findings, template: Object, origin: str) -> None:
    scope, values = Scope(findings), Template(findings, template)
    listed = {"nodes": template} if "Type" in template else whole(template.get("Resources") or template)
    groups = []
    for name, resource in ((name, each) for name, each in listed.items() if isinstance(each, dict) and "Type" in each):
        kind, title = str(resource["Type"]), f"{origin}: {name}"
        if not (kind in _LAUNCHERS or kind.endswith(("::Nodegroup", "::AutoScalingGroup", "EKS::Addon"))):
            findings.kinds_ignored[kind[:63]] += 1
            continue
        is_made = values.holds(resource["Condition"]) if "Condition" in resource else "true"
        if is_made == "false":
            findings.notes.ignore("Resources whose conditions do not hold", name)
            continue
        properties = whole(values.resolve(resource.get("Properties") or {}))
        if kind in _LAUNCHERS:
            data = cloud_apis.as_arguments(whole(properties.get("LaunchTemplateData") or properties), {})
            scope.instances[f"aws_launch_template.{name}"] = Instance(scope, data, title)
        elif kind.endswith("Addon"):
            terraform_eks.add_addons(findings, [str(properties.get("AddonName"))])
        elif is_made != "true":
            findings.refuse("Condition", f"{title} has a `Condition` that no default decides; take it away")
        else:
            groups.append((kind, name, properties, title))
    for kind, name, properties, title in groups:
        if kind.endswith("Nodegroup"):
            cloud_apis.read_eks(findings, properties, title, name, scope)
        else:
            _read_auto_scaling_group(findings, name, Body(scope, properties, "", title))


def _read_auto_scaling_group(findings: Findings, name: str, group: Body) -> None:
    own = cloud_apis.as_arguments(group.arguments, _OF_AUTO_SCALING | {"auto_scaling_group_name": "name"})
    reference = [own.pop(key, None) for key in ("launch_template", "launch_configuration_name")]
    if policy := whole(own.get("mixed_instances_policy") or {}):
        mixed = whole(policy.get("launch_template") or {})
        reference.append(mixed.get("launch_template_specification"))
        own["mixed_instances_policy"] = policy | {"override": mixed.get("overrides"), "launch_template": None}
        own["use_mixed_instances_policy"] = "true"
    launcher = group.referent("aws_launch_template", reference)
    own["autoscaling_group_tags"] = {
        str(each.get("Key")): each.get("Value") for each in mappings(own.pop("tags", None))
    }
    terraform_eks.add_auto_scaling_group(findings, name, Body(group.scope, own, "", group.origin), launcher)
