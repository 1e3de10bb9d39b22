"""Terraform's language, as far as it is data: literals, and the variables and locals that stand for literals."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ...kube.objects import Object
from ...model.errors import InputError
from .. import fields
from . import schemas
from .findings import Findings

START = re.compile(
    r"""^[ \t]*(?:(?:resource|data)(?: +"?[\w-]+"?){2}|(?:module|variable|provider) +"?[\w-]+"?|locals|terraform|"""
    r"\w*node_groups *=) *\{",
    re.MULTILINE,
)
MAX_BYTES = 2**20
_MAX_VALUES = 200_000
_MAX_DEPTH = 64
_REFERENCE = re.compile(r"\$\{\(?(var|local)\.([\w-]+)\)?\}")
_WRAPPED = re.compile(r"\$\{(?:yamlencode|jsonencode|toset|tolist|tomap)\((.*)\)\}", re.DOTALL)
_META_ARGUMENTS = {"depends_on", "lifecycle", "timeouts", "provider", "providers", "count", "for_each", "dynamic"}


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
        document: Object = hcl2.loads(text, serialization_options=options)
    except lark.UnexpectedInput as error:
        line = max(error.line, 1) + first_line - 1
        raise InputError(
            f"{origin}, line {line}: this is not valid Terraform; is a brace or a quote missing?"
        ) from None
    except (lark.LarkError, RuntimeError, ValueError):
        raise InputError(f"{origin}: this Terraform is nested too deeply, or gives an argument twice") from None
    return document


class Scope:
    """The variables and locals of all files. Nothing is evaluated: a name only stands for its literal."""

    def __init__(self, findings: Findings, documents: list[Object]) -> None:
        self.findings = findings
        self._values = 0
        self._names: dict[tuple[str, str], Any] = {}
        for document in documents:
            for block in mappings(document.get("locals")):
                self._names |= {("local", name): value for name, value in block.items()}
            for name, variable in labelled(document.get("variable")):
                self._names |= {("var", name): variable["default"]} if "default" in variable else {}

    def resolve(self, value: Any, depth: int = 0) -> Any:
        self._values += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self._values > _MAX_VALUES or depth > _MAX_DEPTH:
            raise ValueError(f"more than {_MAX_VALUES:,} values or {_MAX_DEPTH} levels once variables are expanded")
        if isinstance(value, list):
            return [self.resolve(each, depth + 1) for each in value]
        if isinstance(value, dict):
            return {str(self.resolve(key, depth + 1)): self.resolve(each, depth + 1) for key, each in value.items()}
        if not isinstance(value, str):
            return None if value is None else fields.text(value)
        if wrapped := _WRAPPED.fullmatch(value):
            try:
                return self.resolve(parse(f"value = {wrapped[1]}\n", "")["value"], depth + 1)
            except InputError:
                return value
        if whole := _REFERENCE.fullmatch(value):
            return self._look_up(whole, depth)
        return _REFERENCE.sub(
            lambda found: each if isinstance(each := self._look_up(found, depth), str) else found[0], value
        )

    def _look_up(self, reference: re.Match[str], depth: int) -> Any:
        kind, name = reference.groups()
        if (kind, name) not in self._names:
            return reference[0]
        if kind == "var":
            self.findings.notes.guess("Terraform's variables have their defaults", name)
        return self.resolve(self._names[kind, name], depth + 1)


def is_literal(value: Any) -> bool:
    return "${" not in repr(value)


def mappings(value: Any) -> list[Object]:
    """A block is a list of mappings, and the argument that has replaced it is often one mapping."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def labelled(value: Any) -> Iterator[tuple[str, Object]]:
    return ((label, body) for each in mappings(value) for label, body in each.items() if isinstance(body, dict))


class Body:
    """The arguments of a block. It remembers which were read, so that the others can be classified."""

    def __init__(self, scope: Scope, arguments: Object, section: str, origin: str) -> None:
        self.scope, self.section, self.origin = scope, section, origin
        self.arguments = arguments | {label: "${dynamic}" for label, _ in labelled(arguments.get("dynamic"))}
        self._read = set(_META_ARGUMENTS)
        self._inner: list[Body] = []

    def loose(self, *keys: str) -> Any:
        """The first of these that is given, whether or not it is a literal."""
        self._read.update(keys)
        return next((value for key in keys if (value := self.scope.resolve(self.arguments.get(key))) is not None), None)

    def get(self, form: Callable[[Any], Any] | list[fields.Form], *keys: str) -> Any:
        """The same, converted. One that is not a literal is refused."""
        value = self.loose(*keys)
        key = next((key for key in keys if key in self.arguments), keys[0])
        if not is_literal(value):
            self.refuse(key, "is not a literal; write its value")
        return None if value is None or not is_literal(value) else fields.prune(value, form, path=key)

    def blocks(self, key: str, *, is_classified: bool = True) -> list["Body"]:
        self._read.add(key)
        value = self.arguments.get(key)
        if isinstance(value, str) and isinstance(value := self.scope.resolve(value), str):
            self.refuse(key, "is not a literal; write its value")
        found = [Body(self.scope, each, key, self.origin) for each in mappings(value)]
        self._inner += found if is_classified else []
        return found

    def block(self, key: str, *, is_classified: bool = True) -> "Body":
        return next(iter(self.blocks(key, is_classified=is_classified)), Body(self.scope, {}, key, self.origin))

    def refuse(self, key: str, reason: str) -> None:
        self.scope.findings.refuse(key, f"{self.origin}: `{key}` {reason}")

    def classify_the_rest(self) -> None:
        unread = {
            (self.section, key)
            for key, value in self.arguments.items()
            if key not in self._read and value not in (None, [], {})
        }
        schemas.classify(self.scope.findings, "terraform", unread, self.origin)
        for inner in self._inner:
            inner.classify_the_rest()
