"""Parses Terraform into mappings, lists, texts and the expressions that are still to be worked out."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from ...kube.objects import Object
from ...model.errors import InputError

MAX_BYTES = 2**20
SPLAT = ("*",)
"""The step of a traversal that goes into every item."""

_MAX_DEPTH = 128
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_OPENING = re.compile(r"(?<!\$)\$\{|(?<!%)%\{")
_ENDS = ("template_else", "template_endif", "template_endfor")


class Expression(str):
    """As a text it is `${its source}`, which is also how a value that cannot be worked out is written."""

    operation: str
    operands: tuple[Any, ...]
    __slots__ = ("operands", "operation")


def expression(text: str, operation: str, *operands: Any) -> Expression:
    made = Expression(text)
    made.operation, made.operands = operation, operands
    return made


def parse(text: str, origin: str, first_line: int = 1) -> Object:
    """A block becomes a list of mappings under its type, with a level for each label. Numbers become text."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{origin}: larger than the limit of {MAX_BYTES // 2**20} MiB for Terraform")
    # Few inputs need the parser, and it takes a while to load.
    import lark

    # Before 0.12, the name of a block or of an argument could stand in quotes.
    unquoted = re.sub(r'(?m)^([ \t]*)"(\w+)"(?= +\{)', r"\1\2", text)
    # The parser takes a line break after the arrow of a `for`, but not before it.
    unquoted = re.sub(r"\n([ \t]{0,200})=>", r" =>\n\1", unquoted)
    try:
        return _Source(unquoted).document()
    except lark.UnexpectedInput as error:
        line = max(error.line, 1) + first_line - 1
        raise InputError(
            f"{origin}, line {line}: this is not valid Terraform; is a brace or a quote missing?"
        ) from None
    except (lark.LarkError, RecursionError, ValueError):
        raise InputError(f"{origin}: this Terraform is nested too deeply, or gives an argument twice") from None


def _branches(tree: Any) -> list[Any]:
    return [each for each in tree.children if hasattr(each, "data") and each.data != "new_line_or_comment"]


def _has(tree: Any, token: str) -> bool:
    return any(isinstance(each, str) and each == token for each in tree.children)


def _word(tree: Any) -> str:
    return "".join(tree.scan_values(lambda token: token is not None)).strip()


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text)


def _quoted(template: str) -> str:
    """A here-document as a string in quotes, whose interpolations the parser can read."""
    parts, start = [], 0
    while True:
        opening = _OPENING.search(template, start)
        end = opening.start() if opening else len(template)
        parts.append(template[start:end].replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))
        if not opening:
            return f'"{"".join(parts)}"'
        depth, start = 0, len(template)
        for brace in re.compile("[{}]").finditer(template, end):
            if not (depth := depth + (1 if brace[0] == "{" else -1)):
                start = brace.end()
                break
        parts.append(f"{opening[0]}{template[opening.end() : start - 1].strip()}}}")


class _Source:
    """Turns the parser's tree of one text into values."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self._text, self._depth = text, depth

    def document(self) -> Object:
        import hcl2

        return self._body(_branches(hcl2.parses_to_tree(self._text))[0])

    def _body(self, tree: Any) -> Object:
        self._descend()
        found: Object = {}
        arguments = set[str]()
        for item in _branches(tree):
            first, *labels, last = _branches(item)
            name = _word(first)
            if name in (found if item.data == "attribute" else arguments):
                raise ValueError
            if item.data == "attribute":
                arguments.add(name)
                found[name] = self._value(last)
                continue
            block = self._body(last)
            for label in reversed(labels):
                block = {_word(label).strip('"'): block}
            found.setdefault(name, []).append(block)
        self._depth -= 1
        return found

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise ValueError

    def _expression(self, tree: Any, operation: str, *operands: Any) -> Expression:
        return expression(f"${{{self._text[tree.meta.start_pos : tree.meta.end_pos].strip()}}}", operation, *operands)

    def _value(self, tree: Any) -> Any:
        self._descend()
        value = self._leaf(tree) if not _branches(tree) and tree.data not in ("tuple", "object") else self._inner(tree)
        self._depth -= 1
        return value

    def _leaf(self, tree: Any) -> Any:
        word = _word(tree)
        if tree.data == "identifier":
            return self._expression(tree, "name", word)
        if tree.data.startswith("heredoc"):
            return self._here_document(word)
        return None if word == "null" else word.strip('\\"')

    def _here_document(self, written: str) -> Any:
        import lark

        text = "".join(f"{line}\n" for line in written.split("\n")[1:-1])
        text = textwrap.dedent(text) if written.startswith("<<-") else text
        try:
            return _Source(f"a = {_quoted(text)}", self._depth).document()["a"] if _OPENING.search(text) else text
        except (lark.UnexpectedInput, KeyError):
            return text

    def _inner(self, tree: Any) -> Any:
        parts = _branches(tree)
        match tree.data:
            case "expr_term":
                return self._value(parts[0])
            case "tuple":
                return [self._value(each) for each in parts]
            case "object":
                return {self._key(key): self._value(value) for key, value in map(_branches, parts)}
            case "string":
                return self._template(iter(self._stripped(parts)))[0]
            case "function_call":
                names = [_word(each) for each in parts if each.data == "identifier"]
                listed = parts[-1] if parts[-1].data == "arguments" else None
                arguments = [self._value(each) for each in _branches(listed)] if listed else []
                return self._expression(tree, "call", "::".join(names), arguments, listed and _has(listed, "..."))
            case "for_tuple_expr" | "for_object_expr":
                condition = self._value(_branches(parts.pop())[0]) if parts[-1].data == "for_cond" else "true"
                made = [self._value(each) for each in parts[1:]]
                return self._expression(tree, "for", *self._loop(parts[0]), made, condition, _has(tree, "..."))
            case "conditional":
                return self._expression(tree, "if", *map(self._value, parts))
            case "binary_op":
                operator, right = _branches(parts[1])
                operands = [self._value(parts[0]), self._value(right)]
                return self._expression(tree, "call", _word(operator), operands, False)
            case "unary_op":
                operands = ["0"] * _has(tree, "-") + [self._value(parts[0])]
                return self._expression(tree, "call", str(tree.children[0]), operands, False)
        start, steps = self._value(parts[0]), self._steps(parts[1])
        if isinstance(start, Expression) and start.operation == "traverse" and not _has(parts[0], "("):
            start, steps = start.operands[0], [*start.operands[1], *steps]
        return self._expression(tree, "traverse", start, steps)

    def _key(self, tree: Any) -> Any:
        inner = _branches(tree)[0]
        if inner.data == "keyword" or re.fullmatch(r"[\w-]+", self._text[tree.meta.start_pos : tree.meta.end_pos]):
            return _word(inner)
        key = self._value(inner)
        return key if isinstance(key, str) else str(key)

    def _loop(self, intro: Any) -> tuple[list[str], Any]:
        *names, collection = _branches(intro)
        return ["", *map(_word, names)][-2:], self._value(collection)

    def _steps(self, tree: Any) -> list[Any]:
        if tree.data.endswith("splat"):
            return [SPLAT, *(step for each in _branches(tree) for step in self._steps(each))]
        return [self._value(_branches(tree)[0]) if tree.data == "braces_index" else _word(tree).removeprefix(".")]

    def _stripped(self, parts: list[Any]) -> list[Any]:
        """The texts and the tags of a template. A tilde in a tag takes away the space beside it."""
        pieces = [each.children[0] for each in parts]
        pieces = [
            _unescaped(re.sub(r"^([$%])\1\{", r"\1{", each)) if isinstance(each, str) else each for each in pieces
        ]
        for number, tag in enumerate(pieces):
            if isinstance(tag, str):
                continue
            if tag.children[1] == "~" and number and isinstance(pieces[number - 1], str):
                pieces[number - 1] = re.sub(r"\n\Z", "", pieces[number - 1].rstrip(" \t"))
            if tag.children[-2] == "~" and pieces[number + 1 :] and isinstance(pieces[number + 1], str):
                pieces[number + 1] = pieces[number + 1].lstrip(" \t").removeprefix("\n")
        return pieces

    def _template(self, pieces: Iterator[Any]) -> tuple[Any, str]:
        """The value of the pieces up to a closing tag, and that tag."""
        self._descend()
        parts: list[Any] = []
        end, is_bare = "", False
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(piece)
            elif piece.data in _ENDS:
                end = piece.data
                break
            elif piece.data == "interpolation":
                is_bare = not parts
                parts.append(self._value(_branches(piece)[0]))
            elif piece.data == "template_if_start":
                then, closing = self._template(pieces)
                otherwise = self._template(pieces)[0] if closing == "template_else" else ""
                condition = self._value(_branches(piece)[0])
                parts.append(expression(f"${{if {then} else {otherwise}}}", "if", condition, then, otherwise))
            else:
                body = self._template(pieces)[0]
                loop = expression("${for}", "for", *self._loop(piece), [body], "true", False)
                parts.append(expression(f"${{for {body}}}", "call", "join", ["", loop], False))
        self._depth -= 1
        if is_bare and len(parts) == 1:
            return parts[0], end
        if all(type(each) is str for each in parts):
            return "".join(parts), end
        return expression("".join(map(str, parts)), "template", parts), end
