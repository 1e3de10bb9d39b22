"""Terraform's operators, and those of its functions that need no file, clock or provider.

Numbers and truth values are texts. A call that Terraform would reject raises ValueError.
"""

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from ...model import documents
from ...model.errors import InputError
from .. import fields
from .machines import searcher

_MOST_ITEMS = 1024  # Terraform's own limit for `range`.
_LONGEST_TEXT = 2**20
MATCH = "${match}"
"""What `regex` gives: only whether there is a match is worked out."""
_VERB = re.compile(r"%(%|(0\d)?[sdv]|.?)")


class UndecidedError(Exception):
    """The result depends on something that the files do not give, or on a form that is not worked out."""


class Set(list[Any]):
    """A list whose items are their own keys in a loop."""


def is_literal(value: Any) -> bool:
    return "${" not in repr(value)


def is_open(value: Any) -> bool:
    """Whether the value itself is unknown. A list or a mapping of unknown values still has a known shape."""
    return isinstance(value, str) and "${" in value


def _known(value: Any) -> Any:
    if not is_literal(value):
        raise UndecidedError
    return value


def _of_type(kind: type, value: Any) -> Any:
    if is_open(value):
        raise UndecidedError
    if not isinstance(value, kind):
        raise ValueError
    return value


def _list(value: Any) -> Any:
    return _of_type(list, value)


def _map(value: Any) -> Any:
    return _of_type(dict, value)


def _text(value: Any) -> Any:
    return _of_type(str, value)


def _number(value: Any) -> Decimal:
    if not re.fullmatch(r"-?\d{1,18}(\.\d{1,30})?", _text(value)):
        raise ValueError
    return Decimal(value)


def truth(value: Any) -> bool:
    """Before Terraform 0.12, a number could stand for one."""
    return fields.boolean({"1": "true", "0": "false"}.get(_text(value), value))


def item(whole: Any, key: Any) -> Any:
    if isinstance(whole, list):
        if not 0 <= _number(key) < len(whole):
            raise ValueError
        return whole[int(_number(key))]
    if _text(key) not in _map(whole):
        _known(list(whole))
        raise ValueError
    return whole[key]


def _lookup(whole: Any, key: Any, *default: Any) -> Any:
    return default[0] if default and _text(key) not in _known(list(_map(whole))) else item(whole, key)


def _equal(left: Any, right: Any) -> bool:
    """A list or a mapping differs from null, and so does a text that is partly known."""
    if None in (left, right) and not any(is_open(each) and each.startswith("${") for each in (left, right)):
        return left is right
    return bool(_known(left) == _known(right))


def _either(deciding: bool, values: Any) -> bool:
    """One known value can decide `&&` or `||`."""
    if any(truth(each) == deciding for each in values if not is_open(each)):
        return deciding
    _known(values)
    return not deciding


def _flattened(values: Any) -> Iterator[Any]:
    for each in _list(values):
        if is_open(each) and re.fullmatch(r"\$\{.*\}", each, re.DOTALL):
            raise UndecidedError
        yield from _flattened(each) if isinstance(each, list) else [each]


def _distinct(values: Any) -> list[Any]:
    return list({repr(each): each for each in _list(values)}.values())


def _set(values: Any) -> Set:
    return Set(sorted(_distinct(values), key=str))


def _few(values: Any) -> list[Any]:
    if len(found := list(itertools.islice(values, _MOST_ITEMS + 1))) > _MOST_ITEMS:
        raise UndecidedError
    return found


def _product(*lists: Any) -> list[Any]:
    return _few(map(list, itertools.product(*map(_list, lists))))


def _join(joint: Any, *lists: Any) -> str:
    parts = [each for listed in lists for each in _list(listed)]
    if len(joint) * len(parts) > _LONGEST_TEXT:
        raise UndecidedError
    return str(joint.join(parts))


def _replace(text: Any, old: Any, new: Any) -> str:
    if re.fullmatch("/.+/", _text(old)):
        raise UndecidedError
    return _join(_text(new), _text(text).split(old))


def _format(template: Any, *values: Any) -> str:
    remaining = list(values)

    def filled(verb: re.Match[str]) -> str:
        if verb[1] == "%":
            return "%"
        if verb[1][-1:] not in ("s", "d", "v") or not remaining or not isinstance(remaining[0], str):
            raise UndecidedError
        return str(remaining.pop(0)).zfill(int(verb[2] or 0))

    return _VERB.sub(filled, _text(template))


def _slice(values: Any, start: Any, end: Any) -> Any:
    if is_open(values) and _number(start) == 0:
        # The first few of a cloud's zones are unknown, but their number is not.
        return _few(itertools.repeat(values, int(_number(end))))
    if not 0 <= _number(start) <= _number(end) <= len(_list(values)):
        raise ValueError
    return values[int(start) : int(end)]


def _substring(text: Any, start: Any, length: Any) -> Any:
    return _text(text)[int(_number(start)) :][: int(length) if _number(length) >= 0 else None]


def _regex(pattern: Any, text: Any) -> str:
    if not searcher(_text(pattern))(_text(text)):
        raise ValueError
    return MATCH


def _decode(text: Any) -> Any:
    """An encoded value is kept as its structure."""
    if not isinstance(text, str):
        return text
    if text.startswith("${"):
        raise UndecidedError
    try:
        return next(iter(documents.parse(text, "")), None)
    except InputError:
        raise UndecidedError from None


def _first(values: Any, empty: tuple[Any, ...]) -> Any:
    return item([each for each in values if each not in empty], "0")


def _arithmetic(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*map(_number, values))


def _textual(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*map(_text, values))


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "abs": abs,
    "signum": lambda each: (each > 0) - (each < 0),
    "ceil": math.ceil,
    "floor": math.floor,
    "min": lambda *each: min(each),
    "max": lambda *each: max(each),
    "range": lambda *ends: _few(range(*map(int, ends))),
}
_TEXTUAL: dict[str, Callable[..., Any]] = {
    "lower": str.lower,
    "upper": str.upper,
    "title": str.title,
    "trim": str.strip,
    "trimprefix": str.removeprefix,
    "trimsuffix": str.removesuffix,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "strcontains": operator.contains,
    "split": lambda joint, text: text.split(joint),
}
# The readers want what is encoded, rather than its encoding.
_UNCHANGED_BY = "yamlencode jsonencode base64encode tomap tostring tonumber tobool sensitive nonsensitive"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _arithmetic(function) for name, function in _ARITHMETIC.items()},
    **{name: _textual(function) for name, function in _TEXTUAL.items()},
    **dict.fromkeys(_UNCHANGED_BY.split(), lambda value: value),
    **dict.fromkeys(("yamldecode", "jsondecode"), _decode),
    **dict.fromkeys(("trimspace", "chomp"), lambda text: text.strip() if isinstance(text, str) else text),
    "==": _equal,
    "!=": lambda left, right: not _equal(left, right),
    "!": lambda value: not truth(value),
    "&&": lambda *values: _either(False, values),
    "||": lambda *values: _either(True, values),
    "alltrue": lambda values: _either(False, _list(values)),
    "anytrue": lambda values: _either(True, _list(values)),
    "coalesce": lambda *values: _first(values, (None, "")),
    "coalescelist": lambda *values: _first(values, (None, [])),
    "compact": lambda values: [each for each in _list(values) if each],
    "concat": lambda *lists: [each for listed in lists for each in _list(listed)],
    "contains": lambda values, value: _known(value) in _list(values) or value in _known(values),
    "distinct": _distinct,
    "element": lambda values, number: _list(values)[int(_number(number)) % len(values)],
    "flatten": lambda values: list(_flattened(values)),
    "format": _format,
    "index": lambda values, value: _list(_known(values)).index(_known(value)),
    "join": _join,
    "keys": lambda mapping: sorted(_map(mapping)),
    "length": lambda value: len(_text(value) if isinstance(value, str) else value),
    "list": lambda *values: list(values),
    "lookup": _lookup,
    "map": lambda *values: dict(zip(values[::2], values[1::2], strict=True)),
    "merge": lambda *maps: {key: value for each in maps if each for key, value in _map(each).items()},
    "one": lambda values: item(values, "0") if _list(values) else None,
    "regex": _regex,
    "replace": _replace,
    "reverse": lambda values: _list(values)[::-1],
    "setproduct": _product,
    "setunion": lambda *lists: _set([each for listed in lists for each in _list(listed)]),
    "slice": _slice,
    "sort": lambda values: sorted(_list(values)),
    "substr": _substring,
    "sum": lambda values: sum(map(_number, _list(values))),
    "tolist": lambda values: values and list(_list(values)),
    "toset": lambda values: values and _set(values),
    "values": lambda mapping: [mapping[key] for key in sorted(_map(mapping))],
    "zipmap": lambda keys, values: dict(zip(_list(keys), _list(values), strict=True)),
}


def call(name: str, arguments: list[Any]) -> Any:
    if name not in _FUNCTIONS:
        raise UndecidedError
    try:
        result = _FUNCTIONS[name](*arguments)
    except (ArithmeticError, AttributeError, TypeError):
        raise ValueError from None
    return f"{result.normalize():f}" if isinstance(result, Decimal) else result
