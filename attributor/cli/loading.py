"""`--load FILE`: plug-ins that are a file of Python, with no packaging."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, TypeVar

from attributor._output import failing_to
from attributor.passes.plugins import cause_of, place_of

T = TypeVar("T")


class LoadedFiles:
    """The files of one command. Each may import those beside it, as a script may."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}  # by the path as it was given
        self.left_out: list[str] = []
        self._folders: set[str] = set()
        self._added_to_path: list[str] = []
        self._names: list[str] = []

    def load(self, path: str, warn: Callable[[str], None]) -> None:
        """Run a file. One that cannot be read is an error; one that fails is left out."""
        if any(_is_file_of(module, path) for module in self.modules.values()):
            return
        with failing_to("read", path), open(path, "rb") as stream:
            source = stream.read()
        folder = os.path.dirname(os.path.realpath(path))
        self._folders.add(folder)
        if folder not in sys.path:
            sys.path.append(folder)  # last, so that a file named like a library hides nothing
            self._added_to_path.append(folder)
        try:
            self.modules[path] = self._execute(path, source)
        except (Exception, SystemExit) as error:  # someone else's code may fail in any way
            place = place_of(error, lambda file, _: self.has(file)) or path
            which = "this plug-in" if place.startswith(path) else f"the plug-in {path}"
            self.left_out.append(path)
            warn(f"{place}: warning: {which} is left out: {cause_of(error)}")

    def _execute(self, path: str, source: bytes) -> ModuleType:
        from importlib.util import find_spec

        # Under its own name if that is free, so that a file which imports it sees the same objects.
        name = os.path.splitext(os.path.basename(path))[0]
        if name in sys.modules and _is_file_of(sys.modules[name], path):
            return sys.modules[name]
        spec = find_spec(name) if name.isidentifier() and name not in sys.modules else None
        if not (spec and spec.origin and os.path.realpath(spec.origin) == os.path.realpath(path)):
            name = f"_loaded_file_{len(self._names)}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = os.path.abspath(path)
        self._names.append(name)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def has(self, file: str) -> bool:
        """Whether this is a loaded file, or one beside it."""
        return os.path.dirname(os.path.realpath(file)) in self._folders and os.path.isfile(file)

    def offered(self, kind: type[T]) -> Iterator[tuple[T, str]]:
        """The files' public objects of a kind, alone or in a sequence, each with its file."""
        seen = _built_in(kind) if self.modules else set()
        for path, module in self.modules.items():
            for value in _public(module):
                for item in value if isinstance(value, list | tuple) else [value]:
                    if isinstance(item, kind) and id(item) not in seen:
                        seen.add(id(item))
                        yield item, path

    def unload(self) -> None:
        for name, module in list(sys.modules.items()) if self._folders else ():
            folder = os.path.dirname(getattr(module, "__file__", None) or "")
            if name in self._names or folder in self._added_to_path:
                del sys.modules[name]
        sys.path[:] = [folder for folder in sys.path if folder not in self._added_to_path]


def _is_file_of(module: ModuleType, path: str) -> bool:
    file = getattr(module, "__file__", None)
    return file is not None and os.path.realpath(file) == os.path.realpath(path)


def _public(module: ModuleType) -> list[Any]:
    names = vars(module)
    public = names.get("__all__", [name for name in names if not name.startswith("_")])
    return [getattr(module, name, None) for name in public]


def _built_in(kind: type[Any]) -> set[int]:
    """The ids of our own objects of a kind. A file imports those to use, not to offer them."""
    return {
        id(item)
        for name, module in list(sys.modules.items())
        if name.startswith("attributor.")
        for value in vars(module).values()
        for item in (value if isinstance(value, tuple) else [value])
        if isinstance(item, kind)
    }
