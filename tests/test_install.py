"""Installed far from the checkout, the package runs the README's first example."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

from tests.documents import ROOT, blocks_of


def run(*words, cwd):
    done = subprocess.run(words, cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_the_project(folder):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package in settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        shutil.copytree(
            ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def as_wheel(project):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=project)
    (wheel,) = (project / "dist").iterdir()
    return str(wheel)


def as_git_url(project):
    if not shutil.which("git"):
        pytest.skip("git is not on PATH")
    git = [
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for words in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *words, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_the_first_example_runs(package, tmp_path):
    requirement = package(copy_of_the_project(tmp_path / "project"))
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    # The dependencies are borrowed from this environment, so that no network is needed. A path
    # in a .pth file is not searched for more .pth files, so the editable checkout stays unseen.
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    run(python, "-m", "pip", "install", "--ignore-installed", *offline, requirement, cwd=tmp_path)
    shutil.rmtree(tmp_path / "project")

    example = next(block for block in blocks_of(ROOT / "README.md") if block.language == "python")
    assert run(python, "-I", "-c", example.text, cwd=tmp_path) == example.printed
    origin = run(python, "-I", "-c", "import attributor; print(attributor.__file__)", cwd=tmp_path)
    assert Path(origin).is_relative_to(site)
    assert (site / "attributor" / "py.typed").exists()
    assert "nounwind" in run(home / "bin" / "attributor", "list", cwd=tmp_path)


def test_nothing_has_an_extra_fetched_by_our_name():
    """The name on PyPI is not ours, so such a line would install a stranger's code."""
    patterns = ["*.md", "*.toml", "Makefile", ".ci/*", "docs/**/*.md", "examples/**/*.md"]
    patterns += [f"{each}/**/*.py" for each in ("attributor", "openmp_opt", "amdgpu", "examples")]
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    by_name = re.compile(r"attributor\[|pip install ['\"]?attributor")
    assert ROOT / "docs/reference/testing/checks.md" in paths
    assert [path for path in paths if by_name.search(path.read_text(encoding="utf-8"))] == []


def test_a_plain_install_brings_what_check_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert any(each.startswith("hypothesis") for each in project["dependencies"])
