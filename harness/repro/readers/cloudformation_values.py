"""Works out the functions of a CloudFormation template, as far as its parameters' defaults decide them."""

import re
from typing import Any

from ...kube.objects import Object
from ..fields import text, whole
from . import hcl_functions
from .findings import Findings
from .hcl_functions import UndecidedError, is_open

_MAX_VALUES = 200_000
_MAX_DEPTH = 128
_UNKNOWN = ("GetAtt", "ImportValue", "GetAZs", "Cidr", "Transform")
# The function of Terraform's that does the same, and whether the arguments are its one list.
_FUNCTIONS = {
    "Equals": ("==", False),
    "Not": ("!", False),
    "And": ("alltrue", True),
    "Or": ("anytrue", True),
    "Join": ("join", False),
    "Split": ("split", False),
}


class Template:
    """A value that is not known is a text with `${...}` in it, as in Terraform."""

    def __init__(self, findings: Findings, template: Object) -> None:
        self._findings, self._values = findings, 0
        self._parameters, self._conditions, self._mappings = (
            whole(template.get(section) or {}) for section in ("Parameters", "Conditions", "Mappings")
        )

    def holds(self, condition: Any, depth: int = 0) -> Any:
        return self.resolve(self._conditions.get(text(condition), "${condition}"), depth + 1)

    def resolve(self, value: Any, depth: int = 0) -> Any:
        self._values += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self._values > _MAX_VALUES or depth > _MAX_DEPTH:
            raise ValueError(f"more than {_MAX_VALUES:,} values or {_MAX_DEPTH} levels once functions are worked out")
        if isinstance(value, list):
            return [found for each in value if (found := self.resolve(each, depth + 1)) is not None]
        if not isinstance(value, dict):
            return value
        function, argument = next(iter(value.items())) if len(value) == 1 else ("", None)
        function = function.removeprefix("Fn::")
        if function == "Condition" and isinstance(argument, str):
            return self.holds(argument, depth)
        if function == "If" and isinstance(argument, list) and len(argument) == 3:
            holds = self.holds(argument[0], depth)
            return f"${{If {argument}}}" if is_open(holds) else self.resolve(argument[1 + (holds != "true")], depth + 1)
        if function not in (*_FUNCTIONS, *_UNKNOWN, "Ref", "Base64", "Sub", "Select", "FindInMap"):
            return {key: self.resolve(inner, depth + 1) for key, inner in value.items()}
        resolved = self.resolve(argument, depth + 1)
        try:
            result = self._call(function, resolved)
        except (UndecidedError, ValueError, IndexError):
            return f"${{{function} {argument}}}"
        return self.resolve(text(result) if isinstance(result, bool) else result, depth + 1)

    def _call(self, function: str, argument: Any) -> Any:
        if function == "Ref":
            return self._parameter(text(argument))
        if function == "Base64":
            return argument
        if function == "Sub":
            written, own = (argument[0], whole(argument[1])) if isinstance(argument, list) else (argument, {})
            return re.sub(r"\$\{(\w+)\}", lambda name: self._part(own, name[1]), text(written))
        if function == "GetAtt":
            return self._parameter(text(argument[0] if isinstance(argument, list) else argument).partition(".")[0])
        if function in _UNKNOWN or not isinstance(argument, list):
            raise UndecidedError
        if function == "Select":
            return hcl_functions.item(argument[1], argument[0])
        if function == "FindInMap":
            found = self._mappings
            for key in argument[:3]:
                found = hcl_functions.item(found, key)
            return found
        name, takes_list = _FUNCTIONS[function]
        return hcl_functions.call(name, [argument] if takes_list else argument)

    def _part(self, own: Object, name: str) -> str:
        part = str(own[name] if name in own else self._parameter(name))
        self._values += len(part) // 100
        return part if self._values <= _MAX_VALUES else ""

    def _parameter(self, name: str) -> Any:
        parameter = whole(self._parameters.get(name) or {})
        if "Default" not in parameter:
            # The name may also be that of a resource, and the only resources that are looked up launch machines.
            return None if name == "AWS::NoValue" else f"${{aws_launch_template.{name}}}"
        self._findings.notes.guess("CloudFormation's parameters have their defaults", name)
        default = text(parameter["Default"] or "")
        return [each.strip() for each in default.split(",")] if "List" in str(parameter.get("Type")) else default
