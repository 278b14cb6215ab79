"""The public names, their signatures and the reference change only on purpose."""

import ast
import inspect
from importlib import import_module

import pytest

from tools import reference
from tools.declarations import ROOT, parameters

REGENERATE = "run `python -m tools.reference`"


@pytest.fixture(scope="module")
def listed_and_present():
    return set(reference.LIST.read_text().splitlines()), set(reference.public_list())


def test_nothing_that_was_promised_is_gone_or_changed(listed_and_present):
    listed, present = listed_and_present
    assert sorted(listed - present) == [], "users may rely on these"


def test_nothing_became_public_unnoticed(listed_and_present):
    listed, present = listed_and_present
    assert sorted(present - listed) == [], f"make these private, or {REGENERATE}"


def test_the_reference_is_current():
    written = {path: path.read_text(encoding="utf-8") for path in reference.PAGES.iterdir()}
    wanted = reference.pages()
    stale = [path.name for path in written | wanted if written.get(path) != wanted.get(path)]
    assert stale == [], REGENERATE


def test_each_public_name_has_a_docstring():
    names = reference.api().items()
    assert [f"{module}.{each.name}" for module, own in names for each in own if not each.doc] == []


def test_the_signatures_read_from_the_source_are_those_that_run():
    compared = 0
    for module, names in reference.api().items():
        for declared in (each for each in names if each.kind == "function"):
            running = inspect.signature(getattr(import_module(module), declared.name))
            read = (each.partition("=")[0] for each in parameters(declared.function, typed=False))
            assert [name.lstrip("*") for name in read if name not in "*/"] == [*running.parameters]
            compared += 1
    assert compared > 50


def test_the_examples_and_the_gpu_packages_import_only_public_names():
    public = {module: {each.name for each in names} for module, names in reference.api().items()}
    private = []
    for folder in ("examples", "openmp_opt", "amdgpu"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(
                    "attributor"
                ):
                    private += [
                        f"{path.name}: {node.module}.{each.name}"
                        for each in node.names
                        if each.name not in public.get(node.module, ())
                        and f"{node.module}.{each.name}" not in public
                    ]
    assert private == []
