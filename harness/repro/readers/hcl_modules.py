"""The names of a Terraform module: its variables, locals, resources and the modules that it calls."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...kube.objects import Object
from ...model.errors import InputError
from .. import fields
from .findings import Findings, Pasted
from .hcl import MOST_COPIES
from .hcl_functions import Set, UndecidedError
from .hcl_syntax import Expression, expression
from .hcl_values import Instance, Scope, labelled, mappings

_MOST_CALLS = 200


def folder(start: str, relative: str) -> str:
    return os.path.abspath(Path(start, relative))  # noqa: PTH100 - no link is followed


def source_folder(caller: Pasted, arguments: Object) -> str | None:
    """The folder of a module that is called by its path."""
    source = str(arguments.get("source"))
    return folder(caller.item["folder"], source) if source.startswith(".") else None


def _is_override(pasted: Pasted) -> bool:
    """Terraform merges the blocks of such a file into those of the others."""
    return Path(pasted.item["file"]).name == "override.tf" or pasted.item["file"].endswith("_override.tf")


class Module(Scope):
    """Each name is worked out once, when it is first used."""

    def __init__(self, findings: Findings, files: list[Pasted], inputs: Object, caller: Scope | None = None) -> None:
        """`inputs` are the values of variables, from a .tfvars file or as the caller has written them."""
        super().__init__(findings, caller)
        self.files = files = sorted(files, key=_is_override)
        self._inputs, self._caller = inputs, caller
        self._known: dict[tuple[str, str], Any] = {}
        self._root = self
        self._variables: dict[str, Object] = {}
        for name, block in self._labelled("variable"):
            self._variables[name] = self._variables.get(name, {}) | block
        self._locals = {
            name: value
            for each in files
            for block in mappings(each.item["document"].get("locals"))
            for name, value in block.items()
        }
        self.blocks: dict[tuple[str, str], tuple[Object, Pasted]] = {}
        """The resources and the calls of modules, by type and label."""
        for pasted in files:
            document = pasted.item["document"]
            for kind, of_kind in (
                *labelled(document.get("resource")),
                *(("module", each) for each in mappings(document.get("module"))),
            ):
                for label, arguments in labelled(of_kind):
                    earlier = self.blocks.get((kind, label), ({}, pasted))[0]
                    if earlier and not _is_override(pasted):
                        findings.notes.guess("Given twice, and the later one counts", f"{kind}.{label}")
                    self.blocks[kind, label] = (earlier if _is_override(pasted) else {}) | arguments, pasted

    def _labelled(self, block: str) -> Iterator[tuple[str, Object]]:
        return (pair for each in self.files for pair in labelled(each.item["document"].get(block)))

    def provider_setting(self, provider: str, *keys: str) -> Any:
        """A module inherits its caller's providers."""
        for name, block in self._labelled("provider"):
            if name == provider and "alias" not in block and (given := [key for key in keys if key in block]):
                return self._root.resolve(block[given[0]])
        return self._caller.provider_setting(provider, *keys) if self._caller else None

    def own_files(self, label: str) -> list[Pasted]:
        """Those of the module that is called under this label."""
        arguments, pasted = self.blocks["module", label]
        wanted = source_folder(pasted, arguments)
        return [each for each in self.findings.kept["terraform"] if each.item["folder"] == wanted]

    def enter(self, label: str, copy: Scope) -> "Module":
        """The module that a call makes. `copy` is the scope of one of the call's copies."""
        self.findings.kept["module calls"].append(Pasted({}, label))
        arguments, pasted = self.blocks["module", label]
        if len(self.findings.kept["module calls"]) > _MOST_CALLS:
            raise InputError(f"{pasted.origin}: module.{label}: modules are called more than {_MOST_CALLS} times")
        return Module(self.findings, self.own_files(label), arguments, copy)

    def of_type(self, kind: str) -> list[Instance]:
        for key in self.blocks:
            if key[0] == kind:
                self.resolve(expression("${}", "traverse", expression("${}", "name", kind), [key[1]]))
        return super().of_type(kind)

    def _named(self, name: str, steps: list[Any]) -> tuple[Any, list[Any]]:
        if not (steps and isinstance(label := steps[0], str)):
            raise UndecidedError
        if (name, label) not in self._known:
            self._known[name, label] = self._root._define(name, label)
        return self._known[name, label], steps[1:]

    def _define(self, name: str, label: str) -> Any:
        if name == "var":
            return self._variable(label)
        if name == "local" and label in self._locals:
            return self._lenient(self._locals[label])
        if (name, label) not in self.blocks:
            return f"${{{name}.{label}}}"
        arguments = self.blocks[name, label][0]
        if "for_each" in arguments:
            turns = self.loop("each", arguments["for_each"])
        elif "count" in arguments:
            count = str(self._lenient(arguments["count"]))
            turns = self.loop("count", [""] * min(int(count), MOST_COPIES + 1)) if count.isdecimal() else None
        else:
            return self._instance(name, label, self)
        if turns is None or len(turns) > MOST_COPIES:
            return f"${{{name}.{label}}}"
        made = {key: self._instance(name, label, scope) for key, scope in turns}
        return made if "for_each" in arguments else list(made.values())

    def _instance(self, kind: str, label: str, scope: Scope) -> str:
        arguments, pasted = self.blocks[kind, label]
        instance = Instance(scope, arguments, f"{pasted.origin}: {kind}.{label}")
        key = f"{kind}.{label}--{len(self.instances)}"
        if kind == "module" and self.own_files(label):
            inner = self.enter(label, scope)
            outputs = {name: block.get("value") for name, block in inner._labelled("output")}
            key, instance = f"outputs.{label}--{len(self.instances)}", Instance(inner, outputs, instance.origin)
        self.instances[key] = instance
        return f"${{{key}}}"

    def _attribute(self, instance: Instance, name: str) -> Any:
        # The outputs of a module that is not given need not be its inputs.
        if "source" in instance.arguments:
            raise UndecidedError
        return super()._attribute(instance, name)

    def _variable(self, name: str) -> Any:
        declared = self._variables.get(name, {})
        value = (self._caller or self)._lenient(self._inputs.get(name))
        if name not in self._inputs or (value is None and declared.get("nullable") == "false"):
            if "default" not in declared:
                return f"${{unset var.{name}}}"
            self.findings.notes.guess("Terraform's variables have their defaults", name)
            value = self._lenient(declared["default"])
        return self._converted(value, declared.get("type"))

    def _converted(self, value: Any, kind: Any) -> Any:
        """A type gives optional attributes their defaults, and drops the attributes that it lacks."""
        if not (isinstance(kind, Expression) and kind.operation == "call" and kind.operands[1]):
            return value
        name, (inner, *default), _ = kind.operands
        if name == "optional":
            return self._converted(self._lenient(default[0]) if value is None and default else value, inner)
        if name == "object" and isinstance(value, dict) and isinstance(inner, dict):
            return {fields.text(key): self._converted(value.get(key), each) for key, each in inner.items()}
        if name == "map" and isinstance(value, dict):
            return {key: self._converted(each, inner) for key, each in value.items()}
        if name in ("list", "set") and isinstance(value, list):
            return (Set if name == "set" else list)(self._converted(each, inner) for each in value)
        return value
