"""Parses Terraform, and works out the values that literals alone decide. No provider, file or command is consulted."""

import copy
import functools
import re
from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from ...kube.objects import Object
from ...model.errors import InputError
from .. import fields
from .findings import Findings

MAX_BYTES = 2**20
_MAX_VALUES = 200_000
_MAX_DEPTH = 64
_VALUES_PER_CALL = 50  # Its arguments must be parsed, which is slow.
_NAME = r"(?:(?:var|local)\.[\w-]+|[a-z_]\w*)"
_STEP = re.compile(r"""\.([\w-]+)|\["([^"$]*)"\]|\[(\d+)\]|\[([a-z_][\w.-]*)\]""")
_REFERENCE = re.compile(rf"\$\{{\(*(?P<name>{_NAME})(?P<steps>(?:{_STEP.pattern}){{0,9}})\)*\}}")
_CALL = re.compile(r"\$\{(\w+)\((.*)\)\}", re.DOTALL)
_CHOICE = re.compile(r"\$\{([^?\s]+)(?: (==|!=) ([^?\s]+))? \? ([^?]*?) : ([^?:]*)\}")
_FOR = re.compile(r"\$\{[{[]for (?:(\w+), ?)?(\w+) in ([^\s:]+) ?: (?:(\S+) => )?(.*)[]}]\}", re.DOTALL)
_BARE_NAME = re.compile(r'"(?:[^"\\]|\\.)*"?|(?<![\w.-])\w+(?![\w.(\[-]| *=[^=])')
_UNCHANGED_BY = ("yamlencode", "jsonencode", "base64encode", "toset", "tolist", "tomap", "tostring", "tonumber")
_ABSENT = "${absent}"


def parse(text: str, origin: str, first_line: int = 1) -> Object:
    if len(text) > MAX_BYTES:
        raise InputError(f"{origin}: larger than the limit of {MAX_BYTES // 2**20} MiB for Terraform")
    # Few inputs need the parser, and it takes a while to load.
    import hcl2
    import lark

    options = hcl2.SerializationOptions(
        with_comments=False, explicit_blocks=False, preserve_heredocs=False, strip_string_quotes=True
    )
    try:
        # Before 0.12, the name of a block could stand in quotes.
        document: Object = hcl2.loads(
            re.sub(r'(?m)^([ \t]*)"(\w+)"(?= +\{)', r"\1\2", text), serialization_options=options
        )
    except lark.UnexpectedInput as error:
        line = max(error.line, 1) + first_line - 1
        raise InputError(
            f"{origin}, line {line}: this is not valid Terraform; is a brace or a quote missing?"
        ) from None
    except (lark.LarkError, RuntimeError, ValueError):
        raise InputError(f"{origin}: this Terraform is nested too deeply, or gives an argument twice") from None
    return document


@functools.lru_cache(256)
def _expressions(listed: str) -> list[Any] | None:
    try:
        values = parse(f"value = [{listed}]\n", "")["value"]
    except InputError:
        return None
    return values if isinstance(values, list) else None


def is_literal(value: Any) -> bool:
    return "${" not in repr(value)


def mappings(value: Any) -> list[Object]:
    """A block is a list of mappings, and the argument that has replaced it is often one mapping."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def labelled(value: Any) -> Iterator[tuple[str, Object]]:
    return ((label, body) for each in mappings(value) for label, body in each.items() if isinstance(body, dict))


def _names_of_resources(document: Object) -> Object:
    """Pods refer to pools and to other objects by these."""
    found: Object = {}
    for kind, of_kind in labelled(document.get("resource")):
        for label, body in labelled(of_kind):
            if kind.endswith(("node_pool", "node_group")):
                found |= {f"${{{kind}.{label}.{key}}}": body[key] for key in body.keys() & {"name", "node_group_name"}}
            for name in (each["name"] for each in mappings(body.get("metadata")) if "name" in each):
                found |= {f"${{{kind}.{label}.metadata{first}.name}}": name for first in ("[0]", ".0")}
    return found


class Scope:
    """The variables and locals of one module. An expression that they do not decide stays as it is written."""

    def __init__(self, findings: Findings, documents: list[Object], inputs: Object | None = None) -> None:
        """`inputs` are the values of variables, from a .tfvars file or from the call of the module."""
        self.findings = findings
        self._spent = [0]  # Shared with the scopes of loops.
        self._names: ChainMap[str, Any] = ChainMap({f"var.{name}": value for name, value in (inputs or {}).items()})
        self._defaulted: set[str] = set()
        self._types_have_defaults = False
        self._names_of_resources: Object = {}
        for document in documents:
            self._names_of_resources |= _names_of_resources(document)
            for block in mappings(document.get("locals")):
                self._names.update({f"local.{name}": value for name, value in block.items()})
            for name, variable in labelled(document.get("variable")):
                self._types_have_defaults |= "optional(" in repr(variable.get("type"))
                if "default" in variable and f"var.{name}" not in self._names:
                    self._names[f"var.{name}"] = variable["default"]
                    self._defaulted.add(f"var.{name}")

    def loop(self, iterator: str, collection: Any) -> list[tuple[str, "Scope"]] | None:
        """The key and the scope of each turn. None if the collection is not a literal."""
        items = self.resolve(collection)
        if not isinstance(items, dict | list):
            return None if items else []
        is_set = iterator == "each" and isinstance(items, list)
        pairs = items.items() if isinstance(items, dict) else zip(items, items) if is_set else enumerate(items)  # noqa: B905
        return [(str(key), self._with({iterator: {"key": key, "index": key, "value": value}})) for key, value in pairs]

    def _with(self, names: Object) -> "Scope":
        scope = copy.copy(self)
        scope._names = self._names.new_child(names)
        return scope

    def resolve(self, value: Any, depth: int = 0) -> Any:
        self._spent[0] += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self._spent[0] > _MAX_VALUES or depth > _MAX_DEPTH:
            raise ValueError(f"more than {_MAX_VALUES:,} values or {_MAX_DEPTH} levels once variables are expanded")
        if isinstance(value, list):
            return [self.resolve(each, depth + 1) for each in value]
        if isinstance(value, dict):
            return {str(self.resolve(key, depth + 1)): self.resolve(each, depth + 1) for key, each in value.items()}
        if not isinstance(value, str):
            return None if value is None else fields.text(value)
        if value in self._names_of_resources:
            return self.resolve(self._names_of_resources[value], depth + 1)
        if whole := _REFERENCE.fullmatch(value):
            return self._look_up(whole, depth)
        if comprehension := _FOR.fullmatch(value):
            return self._comprehend(comprehension, depth)
        if choice := _CHOICE.fullmatch(value):
            return self._choose(choice, depth)
        if (call := _CALL.fullmatch(value)) and (arguments := self._arguments(call[2], depth)):
            return self._call(call[1], arguments, value)
        return _REFERENCE.sub(
            lambda found: each if isinstance(each := self._look_up(found, depth), str) else found[0], value
        )

    def _arguments(self, listed: str, depth: int) -> list[Any]:
        self._spent[0] += _VALUES_PER_CALL
        # The parser does not tell a bare name from a string, unless it stands in parentheses.
        listed = _BARE_NAME.sub(lambda found: f"({found[0]})" if found[0] in self._names else found[0], listed)
        arguments: list[Any] = self.resolve(_expressions(listed) or [], depth + 1)
        return arguments

    def _look_up(self, reference: re.Match[str], depth: int) -> Any:
        if (name := reference["name"]) not in self._names:
            return reference[0]
        if name in self._defaulted:
            self.findings.notes.guess("Terraform's variables have their defaults", name.removeprefix("var."))
        value = self.resolve(self._names[name], depth + 1)
        for *written, computed in _STEP.findall(reference["steps"]):
            value = self._part(value, self.resolve(f"${{{computed}}}", depth + 1) if computed else "".join(written))
        return value

    def _part(self, whole: Any, key: Any) -> Any:
        if isinstance(whole, list):
            whole = {str(number): each for number, each in enumerate(whole)}
        if not (isinstance(whole, dict) and isinstance(key, str) and is_literal(key)):
            return _ABSENT if whole == _ABSENT else "${unknown}"
        return whole.get(key, "${unknown}" if self._types_have_defaults else _ABSENT)

    def _comprehend(self, written: re.Match[str], depth: int) -> Any:
        key_name, value_name, collection, new_key, new_value = written.groups()
        items = next(iter(self._arguments(collection, depth)), None)
        if not isinstance(items, dict | list):
            return written[0]
        made = []
        for key, value in items.items() if isinstance(items, dict) else enumerate(items):
            scope = self._with({key_name or "": key, value_name: value})
            made.append(scope._arguments(f"{new_key or 0}, {new_value}", depth))
        if any(len(each) != 2 or not is_literal(each[0]) for each in made):
            return written[0]
        return {str(key): value for key, value in made} if new_key else [value for _, value in made]

    def _choose(self, choice: re.Match[str], depth: int) -> Any:
        left, relation, right, *branches = choice.groups()
        parts = self._arguments(", ".join([left, right or "true", *branches]), depth)
        if len(parts) != 4 or not is_literal(parts[:2]):
            return choice[0]
        return parts[2] if (parts[0] == parts[1]) == (relation != "!=") else parts[3]

    def _call(self, function: str, arguments: list[Any], otherwise: str) -> Any:
        if function in _UNCHANGED_BY:
            return arguments[0]
        if function == "merge" and all(isinstance(each, dict | None) for each in arguments):
            return {key: value for each in arguments for key, value in (each or {}).items()}
        if function == "length" and isinstance(arguments[0], dict | list):
            return str(len(arguments[0]))
        if function == "concat" and all(isinstance(each, list) for each in arguments):
            return [value for each in arguments for value in each]
        if function == "lookup" and len(arguments) > 1:
            function, arguments = "try", [self._part(*arguments[:2]), *arguments[2:]]
        if function in ("try", "coalesce"):
            passed_over = (_ABSENT,) if function == "try" else (None, "")
            return next((each for each in arguments if each not in passed_over), otherwise)
        return otherwise
