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
from .findings import Findings, blaming
from .hcl import Body
from .hcl_values import Scope, mappings
from .terraform_eks import Resources
from .text import Block

START = re.compile(r"""\bType["']?: *["']?AWS::(?:EKS|AutoScaling)::""")
_MAX_BYTES = 2**20
_LAUNCHERS = ("AWS::EC2::LaunchTemplate", "AWS::AutoScaling::LaunchConfiguration")
_OF_AUTO_SCALING = {"vpczone_identifier": "subnet_ids", "availability_zones": "subnet_ids"}


def read(findings: Findings, block: Block) -> None:
    if len(block.text) > _MAX_BYTES:
        raise InputError(f"{block.origin}: larger than the limit of {_MAX_BYTES // 2**20} MiB for CloudFormation")
    for document in mappings(text.parse(dataclasses.replace(block, text=_without_tags(text.tidy(block.text))))):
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


def _resolved(value: Any, parameters: Object, findings: Findings) -> Any:
    """A function's result becomes an expression that is not a literal, unless a parameter's default decides it."""
    if isinstance(value, list):
        return [_resolved(each, parameters, findings) for each in value]
    if not isinstance(value, dict):
        return value
    function, argument = next(iter(value.items())) if len(value) == 1 else ("", None)
    function = function.removeprefix("Fn::")
    if function == "Ref":
        return _parameter(str(argument), parameters, findings)
    if function == "Base64":
        return _resolved(argument, parameters, findings)
    if function == "Sub" and isinstance(argument, str):
        return re.sub(r"\$\{(\w+)\}", lambda found: str(_parameter(found[1], parameters, findings)), argument)
    if function in ("Sub", "Join", "If", "FindInMap", "Select", "Split", "GetAtt", "ImportValue", "GetAZs"):
        return f"${{{function} {argument}}}"
    return {key: _resolved(inner, parameters, findings) for key, inner in value.items()}


def _parameter(name: str, parameters: Object, findings: Findings) -> Any:
    parameter = whole(parameters.get(name) or {})
    if (default := parameter.get("Default")) is None:
        return None if name == "AWS::NoValue" else f"${{aws_launch_template.{name}}}"
    findings.notes.guess("CloudFormation's parameters have their defaults", name)
    return [each.strip() for each in str(default).split(",")] if "List" in str(parameter.get("Type")) else default


def _read_template(findings: Findings, template: Object, origin: str) -> None:
    scope, parameters = Scope(findings, []), whole(template.get("Parameters") or {})
    listed = {"nodes": template} if "Type" in template else whole(template.get("Resources") or template)
    launchers: Resources = {}
    groups = []
    for name, resource in ((name, each) for name, each in listed.items() if isinstance(each, dict) and "Type" in each):
        kind, title = str(resource["Type"]), f"{origin}: {name}"
        if not (kind in _LAUNCHERS or kind.endswith(("::Nodegroup", "::AutoScalingGroup", "EKS::Addon"))):
            findings.kinds_ignored[kind[:63]] += 1
            continue
        properties = whole(_resolved(resource.get("Properties") or {}, parameters, findings))
        if kind in _LAUNCHERS:
            data = cloud_apis.as_arguments(whole(properties.get("LaunchTemplateData") or properties), {})
            launchers["aws_launch_template", name] = Body(scope, data, "aws_launch_template", title)
        elif kind.endswith("Addon"):
            terraform_eks.add_addons(findings, [str(properties.get("AddonName"))])
        elif "Condition" in resource and "Condition" not in findings.waived:
            findings.refuse("Condition", f"{title} depends on a `Condition`, which is not evaluated; take it away")
        else:
            groups.append((kind, name, properties, title))
    for kind, name, properties, title in groups:
        if kind.endswith("Nodegroup"):
            cloud_apis.read_eks(findings, properties, title, name, launchers)
        else:
            _read_auto_scaling_group(findings, name, Body(scope, properties, "", title), launchers)


def _read_auto_scaling_group(findings: Findings, name: str, group: Body, launchers: Resources) -> None:
    own = cloud_apis.as_arguments(group.arguments, _OF_AUTO_SCALING | {"auto_scaling_group_name": "name"})
    reference = [own.pop(key, None) for key in ("launch_template", "launch_configuration_name")]
    launcher = terraform_eks.referent(launchers, "aws_launch_template", reference)
    if not re.search(r"kubernetes\.io/|k8s\.io/|/etc/eks/|nodeadm", repr([own, launcher and launcher.arguments])):
        findings.notes.ignore("Auto Scaling groups that are of no cluster", name)
        return
    tags = {str(each.get("Key")): each.get("Value") for each in mappings(own.pop("tags", None))}
    arguments = (launcher.arguments if launcher else {}) | own | {"autoscaling_group_tags": tags}
    module = Body(group.scope, {"self_managed_node_groups": {name: arguments}}, "module", group.origin)
    terraform_eks.read_module(findings, name, module, launchers)
