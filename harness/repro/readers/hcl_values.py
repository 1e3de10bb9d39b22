"""Works out the expressions that literals alone decide. No provider, file or command is consulted.

A value that cannot be worked out is a text with `${...}` in it.
"""

import copy
import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ...kube.objects import Object
from .. import fields
from . import hcl_functions
from .findings import Findings
from .hcl_functions import Set, UndecidedError, is_literal, is_open
from .hcl_syntax import SPLAT, Expression

__all__ = ["Instance", "Scope", "is_literal", "labelled", "mappings", "unset_variables"]

_MAX_VALUES = 1_000_000
_MAX_DEPTH = 128
_UNSET = re.compile(r"unset var\.([\w-]+)")
_REFERENCE = re.compile(r"\$\{([\w .-]+)\}")


def mappings(value: Any) -> list[Object]:
    """A block is a list of mappings, and the argument that has replaced it is often one mapping."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def labelled(value: Any) -> Iterator[tuple[str, Object]]:
    return ((label, body) for each in mappings(value) for label, body in each.items() if isinstance(body, dict))


def unset_variables(value: Any) -> list[str]:
    """The variables without a value on which this one depends."""
    return list(dict.fromkeys(_UNSET.findall(repr(value))))


class _LimitError(Exception):
    """No `try` catches this."""


class Instance(NamedTuple):
    """One copy of a resource or a module. An expression that names it has the value `${TYPE.ID}`."""

    scope: "Scope"
    arguments: Object
    origin: str


@dataclass
class _Shared:
    """What all the modules and loops of one input have in common."""

    instances: dict[str, Instance] = field(default_factory=dict)
    values: int = 0
    depth: int = 0
    unset: list[str] = field(default_factory=list)


class Scope:
    """The names that an expression can use. This one has only those of loops; a `Module` has the others."""

    def __init__(self, findings: Findings, parent: "Scope | None" = None) -> None:
        self.findings = findings
        self._shared: _Shared = parent._shared if parent else _Shared()
        self._names: ChainMap[str, Any] = ChainMap()

    @property
    def instances(self) -> dict[str, Instance]:
        """By `TYPE.ID`."""
        return self._shared.instances

    def of_type(self, kind: str) -> list[Instance]:
        self._shared.values += len(self.instances) // 10
        return [each for key, each in self.instances.items() if key.partition(".")[0] == kind]

    def provider_setting(self, provider: str, *keys: str) -> Any:
        """The first of these arguments that the provider's block has."""
        return None

    def loop(self, iterator: str, collection: Any) -> list[tuple[str, Self]] | None:
        """The key and the scope of each turn. None if the collection is not a literal."""
        items = self.resolve(collection)
        if not isinstance(items, dict | list):
            return None if items else []
        pairs = _pairs(Set(items) if iterator == "each" and isinstance(items, list) else items)
        return [(str(key), self._with({iterator: {"key": key, "index": key, "value": value}})) for key, value in pairs]

    def resolve(self, value: Any) -> Any:
        try:
            return self._lenient(value)
        except (_LimitError, RecursionError):
            raise ValueError(
                f"more than {_MAX_VALUES:,} values or {_MAX_DEPTH} levels once variables are expanded"
            ) from None

    def _with(self, names: Object) -> Self:
        scope = copy.copy(self)
        scope._names = self._names.new_child(names)
        return scope

    def _lenient(self, value: Any) -> Any:
        """What Terraform would reject is unknown, and so is refused only where it matters."""
        return self._evaluate(value, is_strict=False)

    def _evaluate(self, value: Any, *, is_strict: bool = True) -> Any:
        shared = self._shared
        shared.values += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if shared.values > _MAX_VALUES or shared.depth > _MAX_DEPTH:
            raise _LimitError
        shared.depth += 1
        try:
            if isinstance(value, Expression):
                # Going through the result counts its values, which may be shared many times over.
                return self._evaluate(self._work_out(value, is_strict=is_strict))
            if isinstance(value, list):
                return type(value)(self._evaluate(each, is_strict=is_strict) for each in value)
            if isinstance(value, dict):
                return {
                    str(self._lenient(key)): self._evaluate(each, is_strict=is_strict) for key, each in value.items()
                }
            shared.unset += unset_variables(value) if is_open(value) else ()
            return None if value is None else fields.text(value)
        finally:
            shared.depth -= 1

    def _work_out(self, expression: Expression, *, is_strict: bool) -> Any:
        earlier = len(self._shared.unset)
        try:
            match expression.operation:
                case "name":
                    return self._traverse(expression, [])
                case "traverse":
                    return self._traverse(*expression.operands)
                case "template":
                    return "".join(
                        _interpolated(self._evaluate(each, is_strict=is_strict)) for each in expression.operands[0]
                    )
                case "if":
                    return self._choose(*expression.operands, is_strict=is_strict)
                case "for":
                    return self._comprehend(*expression.operands)
            return self._call(*expression.operands, is_strict=is_strict)
        except (UndecidedError, ValueError) as error:
            if is_strict and isinstance(error, ValueError):
                raise
            causes = "".join(f" unset var.{name}" for name in dict.fromkeys(self._shared.unset[earlier:]))
            return f"{expression[:-1]}{causes}}}"

    def _named(self, name: str, steps: list[Any]) -> tuple[Any, list[Any]]:
        """The value that a name and its first steps stand for, and the steps that are left."""
        raise UndecidedError

    def _attribute(self, instance: Instance, name: str) -> Any:
        """An argument of a resource is also its attribute."""
        if name not in instance.arguments:
            raise UndecidedError
        return instance.scope._lenient(instance.arguments[name])

    def _traverse(self, start: Any, steps: list[Any]) -> Any:
        keys = [each if each is SPLAT else self._evaluate(each) for each in steps]
        if not (isinstance(start, Expression) and start.operation == "name"):
            return self._follow(self._evaluate(start), keys)
        name = start.operands[0]
        return self._follow(*((self._names[name], keys) if name in self._names else self._named(name, keys)))

    def _follow(self, value: Any, keys: list[Any]) -> Any:
        for number, key in enumerate(keys):
            reference = _REFERENCE.fullmatch(value) if is_open(value) else None
            instance = self.instances.get(reference[1]) if reference else None
            if key is SPLAT and (instance or not is_open(value)):
                items = value if isinstance(value, list) else [] if value is None else [value]
                return [self._follow(each, keys[number + 1 :]) for each in items]
            if not (reference and isinstance(key, str)):
                self._shared.unset += unset_variables(value) if is_open(value) else ()
                value = hcl_functions.item(value, key)
                continue
            try:
                value = self._attribute(instance or Instance(self, {}, ""), key)
            except UndecidedError:
                value = f"${{{reference[1]}.{key}}}"
        return value

    def _choose(self, condition: Any, then: Any, otherwise: Any, *, is_strict: bool) -> Any:
        if not is_open(holds := self._evaluate(condition)):
            return self._evaluate(then if hcl_functions.truth(holds) else otherwise, is_strict=is_strict)
        if (value := self._lenient(then)) != self._lenient(otherwise):
            raise UndecidedError
        return value

    def _comprehend(self, names: list[str], collection: Any, made: list[Any], condition: Any, groups: Any) -> Any:
        if is_open(items := self._evaluate(collection)):
            raise UndecidedError
        if not isinstance(items, dict | list):
            raise ValueError
        scopes = (self._with(dict(zip(names, pair, strict=True))) for pair in _pairs(items))
        rows = [each._evaluate(made) for each in scopes if hcl_functions.truth(each._evaluate(condition))]
        if len(made) == 1:
            return [value for (value,) in rows]
        found: Object = {}
        for key, value in rows:
            found.setdefault(str(key), []).append(value)
        return found if groups else {key: values[-1] for key, values in found.items()}

    def _call(self, name: str, arguments: list[Any], expands: Any, *, is_strict: bool) -> Any:
        if name in ("try", "can"):
            return self._attempt(arguments, is_test=name == "can")
        values = self._evaluate(arguments, is_strict=is_strict)
        if expands:
            values = hcl_functions.call("concat", [values[:-1], values[-1]])
        return hcl_functions.call(name, values)

    def _attempt(self, arguments: list[Any], *, is_test: bool) -> Any:
        for each in arguments:
            try:
                value = self._evaluate(each)
            except ValueError:
                continue
            if is_test and is_open(value) and value != hcl_functions.MATCH:
                raise UndecidedError
            return is_test or value
        if not is_test:
            raise ValueError
        return False


def _pairs(items: Object | list[Any]) -> list[tuple[Any, Any]]:
    if isinstance(items, dict):
        return list(items.items())
    return [(each if isinstance(items, Set) else str(number), each) for number, each in enumerate(items)]


def _interpolated(value: Any) -> str:
    """What is not known is written as plain words, which leave the YAML or the script around it whole."""
    if isinstance(value, str) and not (value.startswith("${") and value.endswith("}")):
        return value
    return "${" + re.sub(r"[^\w.()/=-]+", " ", str(value)).strip() + "}"
