"""A hook for MkDocs: a file of the repository that a page links to becomes a page of the site."""

from __future__ import annotations

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
_BUILD_FILES = ("CMakeLists.txt", "Makefile")
_LINK = re.compile(r"(?<=\]\()\.\./[^)#]*(?=\))")


def _outside(page: File, link: str) -> Path | None:
    target = Path(os.path.normpath((DOCS / page.src_uri).parent / link))
    return target if target.exists() and not target.is_relative_to(DOCS) else None


def _uri_of(target: Path) -> str:
    return f"files/{target.relative_to(ROOT).as_posix()}.md"


def _is_source(path: Path) -> bool:
    """Running an example leaves bytecode, objects and programs beside it."""
    is_text = path.suffix in (".c", ".h", ".hip", ".py") or path.name in _BUILD_FILES
    return is_text and "CMakeFiles" not in path.parts


def _listing(target: Path) -> str:
    if target.suffix == ".md":
        return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", target.read_text("utf-8"))
    files = sorted(filter(_is_source, target.rglob("*"))) if target.is_dir() else [target]
    return "\n".join(
        f"# {each.relative_to(ROOT)}\n\n````{each.suffix[1:]}\n{each.read_text('utf-8')}````\n"
        for each in files
    )


def on_files(files: Files, config: MkDocsConfig) -> Files:
    links = (
        (p, link) for p in files.documentation_pages() for link in _LINK.findall(p.content_string)
    )
    for target in sorted({found for each in links if (found := _outside(*each))}):
        options = {"content": _listing(target), "inclusion": InclusionLevel.NOT_IN_NAV}
        files.append(File.generated(config, _uri_of(target), **options))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def inside(link: re.Match[str]) -> str:
        target = _outside(page.file, link[0])
        return "../" * page.file.src_uri.count("/") + _uri_of(target) if target else link[0]

    return _LINK.sub(inside, markdown)
