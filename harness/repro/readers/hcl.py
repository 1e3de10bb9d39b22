"""A block of Terraform, whose arguments are each read, ignored or refused."""

import re
from collections.abc import Callable
from typing import Any

from ...kube.objects import Object
from .. import fields
from . import schemas
from .findings import Pasted
from .hcl_values import Scope, is_literal, labelled, mappings, unset_variables

START = re.compile(
    r"""^[ \t]*(?:(?:resource|data)(?: +"?[\w-]+"?){2}|(?:module|variable|provider) +"?[\w-]+"?|locals|terraform|"""
    r"\w*node_groups *=) *\{|^[ \t]*worker_groups\w* *= *\[",
    re.MULTILINE,
)
_META_ARGUMENTS = {"depends_on", "lifecycle", "timeouts", "provider", "providers", "count", "for_each", "dynamic"}
MOST_COPIES = 200
NOT_LITERAL = "cannot be worked out from the files; write its value"

_Conversion = Callable[[Any], Any] | list[fields.Form]


def why_open(value: Any) -> str:
    """Finishes a sentence about an argument whose value is not known."""
    names = ", ".join(f"var.{name}" for name in unset_variables(value))
    return f"depends on {names}, which no file sets; add a .tfvars file that does" if names else NOT_LITERAL


class Body:
    """The arguments of a block. It remembers which were read, so that the others can be classified."""

    def __init__(self, scope: Scope, arguments: Object, section: str, origin: str) -> None:
        self.scope, self.section, self.origin = scope, section, origin
        self._static, self._dynamic = arguments, list(labelled(arguments.get("dynamic")))
        self.arguments = arguments | {label: "${dynamic}" for label, _ in self._dynamic}
        self._read = set(_META_ARGUMENTS)
        self._inner: list[Body] = []
        self._open_sizes: list[str] = []

    @property
    def identity(self) -> str:
        """What tells one copy of a resource from another."""
        return repr([self.origin, *(self.scope.resolve(self.arguments.get(key)) for key in ("name", "cluster_name"))])

    def referent(self, kind: str, reference: Any) -> "Body | None":
        """The resource of this type that a value refers to, or has the name of."""
        known = self.scope.of_type(kind)
        found = re.search(rf"\b{kind}\.[\w-]+", str(reference))
        named = (each for each in known if reference and each.scope.resolve(each.arguments.get("name")) == reference)
        instance = (found and self.scope.instances.get(found[0])) or next(named, None)
        return Body(instance.scope, instance.arguments, kind, instance.origin) if instance else None

    def cluster(self, kind: str, key: str) -> "Body":
        """The cluster that a pool names under this key, or else the only one."""
        known = self.scope.of_type(kind)
        only = Body(known[0].scope, known[0].arguments, kind, known[0].origin) if len(known) == 1 else None
        return self.referent(kind, self.loose(key)) or only or Body(self.scope, {}, "", self.origin)

    def copies(self, label: str) -> list[tuple[str, "Body"]]:
        """What `for_each` or `count` makes of a resource or a module, each with its label."""
        if "for_each" in self.arguments:
            turns = self.scope.loop("each", self.arguments["for_each"])
        elif (count := self.literal(fields.integer, "count")) is not None:
            turns = self.scope.loop("count", [""] * min(count, MOST_COPIES + 1))
            turns = [(f"{label}-{key}" if count > 1 else label, scope) for key, scope in turns or ()]
        else:
            turns = None if "count" in self.arguments else [(label, self.scope)]
        if turns is None or len(turns) > MOST_COPIES:
            key = "for_each" if "for_each" in self.arguments else "count"
            self.refuse(key, why_open(self.loose(key)) if turns is None else f"makes more than {MOST_COPIES} copies")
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
        is_unset = value is None or (value == "" and form is not fields.text)
        return None if is_unset or not is_literal(value) else fields.prune(value, form, path=self._given(keys))

    def get(self, form: _Conversion, *keys: str) -> Any:
        """The same, but one that is not a literal is refused."""
        try:
            value = self.literal(form, *keys)
        except fields.FieldError as error:
            self.scope.findings.refuse(self._given(keys), f"{self.origin}: {error}")
            return None
        if value is None and self.loose(*keys):
            self.refuse(self._given(keys), why_open(self.loose(*keys)))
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
        # Before Terraform 0.12, a mapping could be written as a block.
        written = written[0] if isinstance(written, list) and len(written) == 1 else written
        if not (isinstance(written, dict) and is_literal(list(written))):
            return self.get(fields.labels, *keys) or {}
        unknown = [key for key, value in written.items() if not is_literal(value)]
        self.scope.findings.kept["open labels"] += [Pasted({"key": key}, self.origin) for key in unknown]
        known = {key: value for key, value in written.items() if key not in unknown and value is not None}
        labels: dict[str, str] = fields.prune(known, fields.labels, path=self._given(keys))
        return labels

    def _given(self, keys: tuple[str, ...]) -> str:
        return next((key for key in keys if key in self.arguments), keys[0])

    def blocks(self, key: str, *, is_classified: bool = True) -> list["Body"]:
        self._read.add(key)
        value = self._static.get(key)
        if isinstance(value, str) and isinstance(value := self.scope.resolve(value), str):
            self.refuse(key, why_open(value))
        found = [Body(self.scope, each, key, self.origin) for each in mappings(value)]
        for dynamic in (each for label, each in self._dynamic if label == key):
            turns = self.scope.loop(str(dynamic.get("iterator") or key).strip("${}"), dynamic.get("for_each"))
            if turns is None:
                self.refuse(key, why_open(self.scope.resolve(dynamic.get("for_each"))))
            contents = mappings(dynamic.get("content"))
            found += [Body(scope, each, key, self.origin) for _, scope in turns or () for each in contents]
        self._inner += found if is_classified else []
        return found

    def block(self, key: str, *, is_classified: bool = True) -> "Body":
        return next(iter(self.blocks(key, is_classified=is_classified)), Body(self.scope, {}, key, self.origin))

    def refuse(self, key: str, reason: str) -> None:
        self.scope.findings.refuse(key, f"{self.origin}: `{key}` {reason}")

    def is_given(self, key: str) -> bool:
        """Whether an argument has a value, or a block is made."""
        self._read.add(key)
        turns = [self.scope.resolve(each.get("for_each")) for label, each in self._dynamic if label == key]
        return any(turns) or self.scope.resolve(self._static.get(key)) not in (None, "", "false", [], {})

    def _is_idle(self, key: str) -> bool:
        if schemas.is_harmless("terraform", key, self.section):
            return self.arguments[key] in (None, [], {})
        return not self.is_given(key) and self.loose(key) != "false"

    def classify_the_rest(self) -> None:
        unread = {(self.section, key) for key in self.arguments if key not in self._read and not self._is_idle(key)}
        schemas.classify(self.scope.findings, "terraform", unread, self.origin)
        for inner in self._inner:
            inner.classify_the_rest()
