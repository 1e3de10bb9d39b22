"""Evaluates the CEL expressions by which classes and claims select devices."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import semver
from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_optional, ext_strings

from ...runtime import quantity
from ..model.devices import Traits

_QUOTED = re.compile(r"""["']([\w.-]+)["']""")
_QUANTITY, _VERSION = cel.Type.DOUBLE, cel.Type.BYTES
"""Attributes have neither of these types, so they are free to stand for Kubernetes' own two."""


@functools.lru_cache(maxsize=65536)
def selects(expression: str, device: Traits) -> bool | None:
    """None if the expression cannot be evaluated. The scheduler then allocates nothing either."""
    if (program := _compiled(expression)) is None:
        return None
    # A domain that the device lacks reads as an empty map.
    domains = _QUOTED.findall(expression)
    facts = {"attributes": _by_domain(device.attributes, domains), "capacity": _by_domain(device.capacity, domains)}
    result = program.eval(data={"device": facts | {"driver": device.driver, "allowMultipleAllocations": False}})
    return bool(result.value()) if result.type() == cel.Type.BOOL else None


def _by_domain(values: Iterable[tuple[str, object]], domains: Iterable[str]) -> dict[str, dict[str, object]]:
    found: dict[str, dict[str, object]] = {domain: {} for domain in domains}
    for key, value in values:
        domain, _, name = key.partition("/")
        found.setdefault(domain, {})[name] = value
    return found


@functools.lru_cache(maxsize=1024)
def _compiled(expression: str) -> cel.Expression | None:
    try:
        return _environment().compile(expression)
    except RuntimeError:
        return None


@functools.cache
def _environment() -> cel.Env:
    overloads: dict[str, list[cel.Overload]] = {}
    for index, (name, parameters, result, function) in enumerate(_functions()):
        is_method = name not in ("quantity", "semver")
        overloads.setdefault(name, []).append(cel.Overload(f"{name}_{index}", result, parameters, is_method, function))
    return cel.NewEnv(
        variables={"device": cel.Type.Map(cel.Type.STRING, cel.Type.DYN)},
        extensions=[
            ext_bindings.ExtBindings(),
            ext_lists.ExtLists(),
            ext_optional.ExtOptional(),
            ext_strings.ExtStrings(),
        ],
        functions=[cel.FunctionDecl(name, found) for name, found in overloads.items()],
    )


def _functions() -> Iterator[tuple[str, list[cel.Type], cel.Type, Callable[..., Any]]]:
    """Kubernetes' functions on quantities and versions, each with the types of its parameters and its result."""
    yield "quantity", [cel.Type.STRING], _QUANTITY, lambda text: quantity.milli(text) / 1000
    yield "semver", [cel.Type.STRING], _VERSION, lambda text: str(semver.Version.parse(text)).encode()
    yield "asInteger", [_QUANTITY], cel.Type.INT, int
    yield "asApproximateFloat", [_QUANTITY], cel.Type.DOUBLE, float
    for part in ("major", "minor", "patch"):
        yield part, [_VERSION], cel.Type.INT, lambda version, part=part: getattr(_ordered(version), part)
    for kind in (_QUANTITY, _VERSION):
        yield "compareTo", [kind, kind], cel.Type.INT, _compare
        yield "isGreaterThan", [kind, kind], cel.Type.BOOL, lambda left, right: _compare(left, right) > 0
        yield "isLessThan", [kind, kind], cel.Type.BOOL, lambda left, right: _compare(left, right) < 0


def _ordered(value: float | bytearray) -> Any:
    return semver.Version.parse(value.decode()) if isinstance(value, bytearray) else value


def _compare(left: float | bytearray, right: float | bytearray) -> int:
    return int(_ordered(left) > _ordered(right)) - int(_ordered(left) < _ordered(right))
