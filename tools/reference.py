"""Write the API reference in docs/api, and the list of public names in tests/public_api.txt.

    python -m tools.reference

A line of the list is a promise to users, so one that would go or change stops the script. If the
change is meant, or only adds an optional argument, run it with --accept.
"""

from __future__ import annotations

import argparse
import ast
import io
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import cache
from importlib import import_module
from pathlib import Path

from attributor.cli import main as run_command
from attributor.cli.dispatch import COMMANDS
from attributor.passes.registry import Registry
from tools.declarations import PACKAGES, ROOT, Declaration, declarations, parameters, public_modules

PAGES = ROOT / "docs/api"
LIST = ROOT / "tests/public_api.txt"
_WIDTH = 100
_NOTICE = "<!-- Written by `python -m tools.reference`. Edit the docstrings, not this page. -->"
_TITLES = {
    "attribute": "Attributes",
    "function": "Functions",
    "input": "Inputs",
    "class": "Classes",
    "value": "Constants and aliases",
}

# Users are given these and do not make them, so how they are made is no promise.
_NOT_CONSTRUCTED = {
    "attributor.attributes": "PointerInfo",
    "attributor.engine": "Explanation Query Question Solution",
    "attributor.interpreter": "Access Activation Allocation Capture Choice Chosen Computed"
    " Convergent Entered Event Fault Free MemoryObject Output Run Synchronization Tag Thrown",
    "attributor.ir": "Argument Block Dialect Function GlobalValue GlobalVariable Instruction Loop"
    " Module",
    "attributor.passes": "Context",
    "amdgpu.lds": "VariableSet",
}
# A package uses these across its own files.
_INTERNAL = {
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


@cache
def api() -> dict[str, list[Declaration]]:
    return {
        module: [_promised(module, each) for each in declarations(module)]
        for module in public_modules()
    }


def _promised(module: str, declared: Declaration) -> Declaration:
    hidden = _INTERNAL.get(declared.name, "").split()
    members = [each for each in declared.members if each.name not in hidden]
    if declared.name in _NOT_CONSTRUCTED.get(module, "").split():
        members = [
            each._replace(kind="member", type=each.type.partition(" = ")[0])
            if each.kind == "field"
            else each
            for each in members
            if each.kind != "constructor"
        ]
    return declared._replace(members=tuple(members))


def _arguments(declared: Declaration, *, typed: bool) -> list[str] | None:
    """What a call of it takes, or None if it is not called."""
    if declared.kind != "class":
        called = declared.function if declared.kind != "attribute" else None
        return called and parameters(called, typed=typed)
    for member in declared.members:
        if member.kind == "constructor":
            return _arguments(member, typed=typed)
    fields = [each for each in declared.members if each.kind == "field"]
    if typed:
        return [f"{each.name}: {each.type}" for each in fields] or None
    return [each.name + "=..." * (" = " in each.type) for each in fields] or None


def public_list() -> list[str]:
    return sorted({*_python_names(), *_command_line()})


def _python_names() -> Iterator[str]:
    def line(owner: str, declared: Declaration) -> str:
        arguments = _arguments(declared, typed=False)
        call = "" if arguments is None else f"({', '.join(arguments)})"
        return f"{owner}.{declared.name}{call}"

    for module, names in api().items():
        for declared in names:
            yield line(module, declared)
            owner = f"{module}.{declared.name}"
            yield from (f"{owner} is a {base}" for base in declared.bases)
            yield from (line(owner, each) for each in declared.members if each.name != "__init__")


def _command_line() -> Iterator[str]:
    for command in COMMANDS:
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as printed:
            run_command([command, "--help"])
        printed.seek(0)
        for entry in re.findall(r"(?m)^  (-\S+(?: \S+)*)", printed.read()):
            for flag in re.findall(r"(?:^|, )--?([\w-]+)", entry):
                yield f"command: {command} -{flag}"
    registry = Registry()
    for step, package in registry.passes().items():
        if package in PACKAGES:
            yield f"pass: {step.name}"
            yield from (f"pass: {step.name}<{each}>" for each in step.parameters)
            yield from (f"pass: {step.name} -{each.name}" for each in step.options)
    for attribute, package in registry.attributes().items():
        if package in PACKAGES:
            yield f"attribute: {attribute.name}"


def pages() -> dict[Path, str]:
    modules = {module: names for module, names in api().items() if names}
    rows = [f"| [`{module}`]({module}.md) | {_summary(module)} |" for module in modules]
    index = [
        "# API reference",
        _NOTICE,
        "These pages list all that is public. [Stability](../stability.md) says what is promised.",
        "\n".join(["| Module | What it has |", "|---|---|", *rows]),
    ]
    made = {"README": index} | {name: list(_page(name, each)) for name, each in modules.items()}
    return {PAGES / f"{name}.md": "\n\n".join(parts) + "\n" for name, parts in made.items()}


def _summary(module: str) -> str:
    first = import_module(module).__doc__.partition("\n")[0]
    return re.split(r"[.:](?: |$)", first)[0] + "."


def _page(module: str, names: list[Declaration]) -> Iterator[str]:
    yield from (f"# `{module}`", _NOTICE, _summary(module))
    for kind, title in _TITLES.items():
        if chosen := [each for each in names if each.kind == kind]:
            yield f"## {title}"
        for declared in chosen:
            yield f"### `{declared.name}`"
            if signature := _signature(declared):
                yield f"```py\n{signature}\n```"
            yield from _paragraphs(declared.doc)
            if kind == "attribute" and (rule := declared.function):
                position, value = rule.args.args[1].annotation, rule.returns
                yield f"Position: `{ast.unparse(position)}`. Value: `{ast.unparse(value)}`."
            if declared.bases:
                yield "Bases: " + ", ".join(f"`{base}`" for base in declared.bases) + "."
            yield from _members(declared)


def _signature(declared: Declaration, width: int = _WIDTH) -> str:
    function = declared.function
    result = f" -> {ast.unparse(function.returns)}" if function and function.returns else ""
    arguments = _arguments(declared, typed=True)
    if arguments is None:
        return ""
    line = f"{declared.name}({', '.join(arguments)}){result}"
    lines = "".join(f"    {each},\n" for each in arguments)
    return line if len(line) <= width else f"{declared.name}(\n{lines}){result}"


def _paragraphs(doc: str) -> Iterator[str]:
    """One that is indented or set in columns keeps its layout."""
    for paragraph in doc.split("\n\n"):
        yield f"```\n{paragraph}\n```" if "  " in paragraph else paragraph


def _members(declared: Declaration) -> Iterator[str]:
    entries, plain = [], []
    for member in declared.members:
        type = re.sub(r"^(?:Editable|ClassVar)\[(.*)\]$", r"\1", member.type)
        head = _signature(member, sys.maxsize) or member.name + f": {type}" * bool(type)
        if member.kind == "constructor":
            yield from _paragraphs(member.doc) if member.doc else ()
        elif member.doc:
            entries.append(f"- `{head}`: {' '.join(member.doc.split())}")
        elif member.kind == "method":
            entries.append(f"- `{head}`")
        elif member.kind != "field":
            plain.append(f"`{head}`")
    if plain:
        yield f"Has {', '.join(plain)}."
    if entries:
        yield "\n".join(entries)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--accept", action="store_true", help="let lines of the list go or change")
    accepts = parser.parse_args().accept
    now = public_list()
    broken = sorted({*LIST.read_text(encoding="utf-8").splitlines()} - {*now})
    if broken and not accepts:
        print("These would go or change; --accept allows that:", *broken, sep="\n", file=sys.stderr)
        return 1
    written = pages() | {LIST: "\n".join(now) + "\n"}
    for path in {*PAGES.glob("*.md")} - written.keys():
        path.unlink()
    for path, text in written.items():
        path.write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
