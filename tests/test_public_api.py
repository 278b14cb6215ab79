"""What the last release promised still holds, and the reference shows what is public now."""

import ast
import inspect
import re
import subprocess
import sys
from importlib import import_module

import griffe
import pytest

from attributor.engine import Attribute
from docs.tools import api_pages
from docs.tools.api_pages import ROOT

RELEASE = "36b3f90"

# Each break since that release, as the tests below spell it. The changelog has its upgrade step.
INTENDED_BREAKS = {
    "flag -openmp-opt-unsound-assume-full-launch",
}


@pytest.fixture(scope="module")
def api():
    return api_pages.public_api()


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the released packages."""
    folder = tmp_path_factory.mktemp("release")
    command = f"git archive {RELEASE} {' '.join(api_pages.PACKAGES)} | tar x -C '{folder}'"
    if subprocess.run(command, shell=True, cwd=ROOT).returncode:
        pytest.skip(f"this checkout does not have the commit {RELEASE}")
    return folder


def python_breaks(old, new):
    for name, module in old.items():
        if name not in new:
            yield f"{name}: Public module was removed"
            continue
        hidden = set(module.exports) - set(new[name].exports)
        yield from (f"{name}.{each}: Public object was removed" for each in hidden)
        for found in griffe.find_breaking_changes(module, new[name]):
            owner = f"{found.obj.parent.name}." * found.obj.parent.is_class
            detail = getattr(found.old_value or found.new_value, "name", found.obj.name)
            which = f" ({detail})" * (detail != found.obj.name)
            yield f"{name}.{owner}{found.obj.name}: {found.kind.value}{which}"


def command_line(checkout):
    """The commands and their flags, and the passes, their flags and the attributes."""

    def attributor(*words):
        command = [sys.executable, "-m", "attributor", *words]
        return subprocess.check_output(command, cwd=checkout, encoding="utf-8")

    for command in re.findall(r"(?m)^  ([\w-]+) ", attributor("--help")):
        for entry in re.findall(r"(?m)^  (-\S+(?: \S+)*)", attributor(command, "--help")):
            yield from (f"{command} -{flag}" for flag in re.findall(r"(?:^|, )--?([\w-]+)", entry))
    for kind, table in {"pass": "passes", "flag": "flags", "attribute": "attributes"}.items():
        for name, parameters in re.findall(r"\n([\w-]+)(?:<(\S*)>)?", attributor("list", table)):
            yield f"{kind} {name}"
            yield from (f"{kind} {name}<{each}>" for each in parameters.split(";") if each)


def test_the_only_breaks_since_the_release_are_intended(api, release):
    breaks = set(python_breaks(api_pages.public_api(release), api))
    breaks |= set(command_line(release)) - set(command_line(ROOT))
    assert sorted(breaks) == sorted(INTENDED_BREAKS)


RELEASED = """
from typing import NamedTuple
__all__ = ["Point", "f"]
class _Base:
    def method(self): ...
class Point(_Base, NamedTuple):
    x: int
    y: int = 0
def f(a, b=1): ...
"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        (', "f"', "", "attributor.f: Public object was removed"),
        ("b=1", "b", "attributor.f: Parameter is now required (b)"),
        ("def method", "def other", "attributor._Base.method: Public object was removed"),
        ("y: int = 0", "y: int", "attributor.Point.__init__: Parameter is now required (y)"),
        ("__all__", "names", "attributor: Public module was removed"),
        ("_Base", "_Renamed", None),
        ("b=1", "b=1, c=2", None),
    ],
)
def test_the_check_finds_a_break(old, new, found, tmp_path):
    for version, text in {"old": RELEASED, "new": RELEASED.replace(old, new)}.items():
        for package in api_pages.PACKAGES:
            (tmp_path / version / package).mkdir(parents=True)
            (tmp_path / version / package / "__init__.py").write_text(text)
    breaks = python_breaks(*(api_pages.public_api(tmp_path / each) for each in ("old", "new")))
    assert next(breaks, None) == found


def test_the_reference_is_current(api):
    written = {path: path.read_text(encoding="utf-8") for path in api_pages.PAGES.iterdir()}
    wanted = api_pages.pages(api)
    stale = [path.name for path in written | wanted if written.get(path) != wanted.get(path)]
    assert stale == [], "run `make reference`"


def exported(api):
    return [module[name] for module in api.values() for name in module.exports]


def running(definition):
    return getattr(import_module(definition.parent.path), definition.name)


def test_each_public_name_has_a_docstring(api):
    bare = {each.path: running(each) for each in exported(api) if not each.docstring}
    assert [
        path for path, it in bare.items() if not (isinstance(it, Attribute) and it.__doc__)
    ] == []


def test_the_signatures_read_from_the_source_are_those_that_run(api):
    functions = [each for each in exported(api) if inspect.isfunction(running(each))]
    assert len(functions) > 50
    for each in filter(lambda each: each.is_function, functions):
        read = [parameter.name for parameter in each.parameters]
        assert read == list(inspect.signature(running(each)).parameters)


def test_the_examples_and_the_gpu_packages_import_only_public_names(api):
    public = {module: set(each.exports) for module, each in api.items()}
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
