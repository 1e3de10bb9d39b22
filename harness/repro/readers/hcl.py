"""A block of Terraform, whose arguments are each read, ignored or refused."""

import re
from collections.abc import Callable
from typing import Any

from ...kube.objects import Object
from .. import fields
from . import schemas
from .findings import Pasted
from .hcl_values import Scope, is_literal, labelled, mappings

START = re.compile(
    r"""^[ \t]*(?:(?:resource|data)(?: +"?[\w-]+"?){2}|(?:module|variable|provider) +"?[\w-]+"?|locals|terraform|"""
    r"\w*node_groups *=) *\{|^[ \t]*worker_groups\w* *= *\[",
    re.MULTILINE,
)
_META_ARGUMENTS = {"depends_on", "lifecycle", "timeouts", "provider", "providers", "count", "for_each", "dynamic"}
_MOST_COPIES = 200
NOT_LITERAL = "is not a literal; write its value, or add the file that sets it"

_Conversion = Callable[[Any], Any] | list[fields.Form]


class Body:
    """The arguments of a block. It remembers which were read, so that the others can be classified."""

    def __init__(self, scope: Scope, arguments: Object, section: str, origin: str) -> None:
        self.scope, self.section, self.origin = scope, section, origin
        self._static, self._dynamic = arguments, list(labelled(arguments.get("dynamic")))
        self.arguments = arguments | {label: "${dynamic}" for label, _ in self._dynamic}
        self._read = set(_META_ARGUMENTS)
        self._inner: list[Body] = []
        self._open_sizes: list[str] = []

    def copies(self, label: str) -> list[tuple[str, "Body"]]:
        """What `for_each` or `count` makes of a resource or a module, each with its label."""
        if "for_each" in self.arguments:
            turns = self.scope.loop("each", self.arguments["for_each"])
        elif (count := self.literal(fields.integer, "count")) is not None:
            turns = self.scope.loop("count", [""] * min(count, _MOST_COPIES + 1))
            turns = [(f"{label}-{key}" if count > 1 else label, scope) for key, scope in turns or ()]
        else:
            turns = None if "count" in self.arguments else [(label, self.scope)]
        if turns is None or len(turns) > _MOST_COPIES:
            reason = NOT_LITERAL if turns is None else f"makes more than {_MOST_COPIES} copies"
            self.refuse("for_each" if "for_each" in self.arguments else "count", reason)
            return []
        if not turns:
            self.scope.findings.notes.ignore("Resources and modules of which Terraform makes none", self.origin)
        return [(key, Body(scope, self._static, self.section, self.origin)) for key, scope in turns]

    def loose(self, *keys: str) -> Any:
        """The first of these that is given, whether or not it is a literal."""
        self._read.update(keys)
        return next((value for key in keys if (value := self.scope.resolve(self.arguments.get(key))) is not None), None)

    def literal(self, form: _Conversion, *keys: str) -> Any:
        """The same, converted. None if it is not a literal."""
        value = self.loose(*keys)
        return None if value is None or not is_literal(value) else fields.prune(value, form, path=self._given(keys))

    def get(self, form: _Conversion, *keys: str) -> Any:
        """The same, but one that is not a literal is refused."""
        if (value := self.literal(form, *keys)) is None and self.loose(*keys) is not None:
            self.refuse(self._given(keys), NOT_LITERAL)
        return value

    def size(self, *keys: str, form: _Conversion = fields.integer) -> Any:
        """A size or a limit of a group. One that is not a literal may yet be given by --node-group or a flag."""
        if (value := self.literal(form, *keys)) is None and self.loose(*keys) is not None:
            self._open_sizes.append(self._given(keys))
        return value

    @property
    def open_sizes(self) -> list[str]:
        """The arguments that `size` found not to be literals, here and in inner blocks."""
        return [*self._open_sizes, *(key for inner in self._inner for key in inner.open_sizes)]

    def labels(self, *keys: str) -> dict[str, str]:
        """A label whose value is not a literal is in the way only if something selects by it."""
        written = self.loose(*keys)
        if not (isinstance(written, dict) and is_literal(list(written))):
            return self.get(fields.labels, *keys) or {}
        unknown = [key for key, value in written.items() if not is_literal(value)]
        self.scope.findings.kept["open labels"] += [Pasted({"key": key}, self.origin) for key in unknown]
        known = {key: value for key, value in written.items() if key not in unknown}
        labels: dict[str, str] = fields.prune(known, fields.labels, path=self._given(keys))
        return labels

    def _given(self, keys: tuple[str, ...]) -> str:
        return next((key for key in keys if key in self.arguments), keys[0])

    def blocks(self, key: str, *, is_classified: bool = True) -> list["Body"]:
        self._read.add(key)
        value = self._static.get(key)
        if isinstance(value, str) and isinstance(value := self.scope.resolve(value), str):
            self.refuse(key, NOT_LITERAL)
        found = [Body(self.scope, each, key, self.origin) for each in mappings(value)]
        for dynamic in (each for label, each in self._dynamic if label == key):
            turns = self.scope.loop(str(dynamic.get("iterator") or key).strip("${}"), dynamic.get("for_each"))
            if turns is None:
                self.refuse(key, NOT_LITERAL)
            contents = mappings(dynamic.get("content"))
            found += [Body(scope, each, key, self.origin) for _, scope in turns or () for each in contents]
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
