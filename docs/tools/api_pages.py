"""The public API as griffe reads it from the source. Run as a script, this writes its pages."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import griffe
from griffe2md import render_object_docs

from attributor.engine import Attribute

ROOT = Path(__file__).parents[2]
PAGES = ROOT / "docs/reference/api"
PACKAGES = ("attributor", "openmp_opt", "amdgpu")

# Users are given these and do not make them, so their constructors are no promise.
NOT_CONSTRUCTED = {
    "attributor.attributes": "PointerInfo",
    "attributor.engine": "Explanation Query Question Solution",
    "attributor.interpreter": "Access Activation Allocation Capture Choice Chosen Computed"
    " Convergent Entered Event Fault Free MemoryObject Output Run Synchronization Tag Thrown",
    "attributor.ir": "Argument Block Dialect Function GlobalValue GlobalVariable Instruction Loop"
    " Module",
    "attributor.passes": "Context",
    "amdgpu.lds": "VariableSet",
}
# Members that have no underscore only because a package uses them across its own files.
INTERNAL = {
    "Activation": "serial",
    "Buffer": "whole",
    "Chosen": "is_address pointers",
    "Dialect": "allows_numbering_gaps expressible memory_locations spell_attributes",
    "MemoryObject": "cells serial",
    "Option": "convert",
    "PointerInfo": "claims sites",
    "Program": "has_valid_null",
    "Tag": "outer",
    "UndefBits": "samples",
    "VariableSet": "bits",
}

_SHOWN_DUNDERS = re.compile("__(init|call|iter|len|contains|getitem|add|or|and|le|bool|enter)__")
_NOTICE = "<!-- Written by `make reference`. Edit the docstrings, not this page. -->"
_LAYOUT = {
    "heading_level": 1,
    "line_length": 100,
    "filters": [],
    "inherited_members": False,
    "show_root_members_full_path": False,
    "show_object_full_path": False,
    "show_signature_annotations": True,
    "show_submodules": False,
    "summary": False,
}


class AsUsed(griffe.Extension):
    """Tells griffe what the decorators and record classes of this project make of a definition."""

    def on_class_members(self, *, cls: griffe.Class, **_: object) -> None:
        """griffe derives the constructor of a dataclass, so attrs and NamedTuple pose as one."""
        made_by = [each.value for each in cls.decorators if each.callable_path.startswith("attrs.")]
        if made_by or "NamedTuple" in map(str, cls.bases):
            options = getattr(made_by[0], "arguments", []) if made_by else []
            call = griffe.ExprCall(griffe.ExprName("dataclasses.dataclass"), options)
            cls.decorators = [griffe.Decorator(call, lineno=None, endlineno=None)]
            for member in cls.members.values():
                if getattr(getattr(member, "value", None), "canonical_path", "") == "attrs.field":
                    member.value.function = griffe.ExprName("dataclasses.field")
                    for option in member.value.arguments:
                        option.name = option.name.replace("factory", "default_factory")
        if "__new__" in cls.members and "__init__" not in cls.members:
            cls.members["__new__"].name = "__init__"
            cls.members["__init__"] = cls.members.pop("__new__")

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        """A paragraph that is indented or set in columns keeps its layout."""
        if obj.docstring:
            paragraphs = obj.docstring.value.split("\n\n")
            fenced = (f"```\n{each}\n```" if "  " in each else each for each in paragraphs)
            obj.docstring.value = "\n\n".join(fenced)

    def on_function_instance(self, *, node: ast.AST, func: griffe.Function, **_: object) -> None:
        if func.name == "__init__":  # griffe does not read `self.a, self.b = ...`
            targets = (each.targets[0] for each in node.body if isinstance(each, ast.Assign))
            for name in re.findall(r"self\.(\w+)[,)]", " ".join(map(ast.unparse, targets))):
                if name not in func.parent.members:
                    func.parent.set_member(name, griffe.Attribute(name))
        for parameter in func.parameters:  # how a default was imported is no part of it
            parameter.default = parameter.default and str(parameter.default).removeprefix("ir.")
        decorators = " ".join(each.callable_path for each in func.decorators)
        if re.search(r"(attribute|function_flag)\b", decorators):
            kind = f"Attribute[{func.parameters[1].annotation}, {func.returns}]"
            attribute = griffe.Attribute(func.name, annotation=kind, docstring=func.docstring)
            func.parent.set_member(func.name, attribute)
        elif "composite" in decorators:  # Hypothesis supplies the first argument
            del func.parameters[0]
            func.returns = f"SearchStrategy[{func.returns}]"


def public_api(root: Path = ROOT) -> dict[str, griffe.Module]:
    """The public modules of a checkout, which are those with an `__all__`, by name."""
    extensions = griffe.load_extensions(AsUsed)
    loader = griffe.GriffeLoader(search_paths=[root], extensions=extensions, allow_inspection=False)
    modules = {
        module.path: module
        for package in PACKAGES
        for module in _modules_in(loader.load(package, try_relative_path=False))
        if module.exports and "._" not in module.path
    }
    exported = [module[name] for module in modules.values() for name in module.exports]
    public_paths = {each.canonical_path: each.path for each in exported}
    for module in modules.values():
        for name, member in module.members.items():
            member.public = name in module.exports
    for each in exported:
        definition = loader.modules_collection[each.canonical_path]
        if each.is_class:
            _absorb_private_bases(definition, public_paths)
            _drop_private_members(definition, each.parent.path)
        elif each.is_attribute and "TypeAlias" not in str(each.annotation):
            definition.value = None  # it is no promise
    return modules


def _modules_in(package: griffe.Module) -> Iterator[griffe.Module]:
    yield package
    for _, member in sorted(package.members.items()):
        if not member.is_alias and member.is_module:
            yield from _modules_in(member)


def _absorb_private_bases(cls: griffe.Class, public_paths: dict[str, str]) -> None:
    """Name each base by its public path. The members of a private one count as the class's own."""
    ours = {base.name: base for base in cls.resolved_bases}
    bases = []
    for written in cls.bases:
        name = str(written).partition("[")[0]
        base = ours.get(name.rpartition(".")[2])
        if base is None:
            bases += [name] * (name != "Generic")
        elif base.path in public_paths:
            bases.append(public_paths[base.path])
        else:
            _absorb_private_bases(base, public_paths)
            bases += base.bases
            cls.members = base.members | cls.members
    cls.bases = bases


def _drop_private_members(cls: griffe.Class, module: str) -> None:
    hidden = INTERNAL.get(cls.name, "").split()
    if cls.name in NOT_CONSTRUCTED.get(module, "").split():
        hidden.append("__init__")
    cls.members = {
        name: member
        for name, member in cls.members.items()
        if name not in hidden and (name[0] != "_" or _SHOWN_DUNDERS.fullmatch(name))
    }
    for member in cls.attributes.values():
        member.value = None
    for parameter in list(cls.members["__init__"].parameters) if "__init__" in cls.members else ():
        parameter.name = parameter.name.lstrip("_")  # as attrs does for a private field
        parameter.default = parameter.default and str(parameter.default)
        if parameter.name in hidden:
            del cls.members["__init__"].parameters[parameter.name]


def pages(modules: dict[str, griffe.Module]) -> dict[Path, str]:
    """The text of each file of the reference."""
    rows = [f"| [`{name}`]({name}.md) | {_summary(module)} |" for name, module in modules.items()]
    index = [
        "# API reference\n",
        "These pages list all that is public.",
        "[Stability](../stability.md) says what is promised.\n",
        "| Module | What it has |\n|---|---|",
        *rows,
    ]
    texts = {"README": "\n".join(index)} | {name: _page(each) for name, each in modules.items()}
    return {PAGES / f"{name}.md": f"{_NOTICE}\n\n{text.strip()}\n" for name, text in texts.items()}


def _summary(module: griffe.Module) -> str:
    return re.split(r"[.:](?: |$)", module.docstring.lines[0])[0] + "."


def _page(module: griffe.Module) -> str:
    for name in module.exports:  # an attribute that a function makes is given its docstring
        value = getattr(import_module(module.path), name)
        if isinstance(value, Attribute) and value.__doc__ and not module[name].docstring:
            module[name].docstring = griffe.Docstring(value.__doc__)
    text = re.sub(r"\n{3,}", "\n\n", render_object_docs(module, _LAYOUT))
    # A member's signature that fits on a line serves as its heading.
    text = re.sub(r"(?m)^### .*\n\n```python\n(.*)\n```", r"### `\1`", text)
    # The tests run the `python` blocks of every page, and a signature is not a program.
    return text.replace("```python\n", "```py\n")


if __name__ == "__main__":
    texts = pages(public_api())
    for stale in set(PAGES.glob("*.md")) - texts.keys():
        stale.unlink()
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
