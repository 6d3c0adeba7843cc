"""Which files are the project's, and the proof that the trial tree's copy is what runs."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType

from .channel import Json

_SOURCE_FOLDERS = ("", "src", "lib", "python")
_realpath, _isfile = os.path.realpath, os.path.isfile


class Project:
    def __init__(self, job: Json) -> None:
        self.tree = _realpath(os.getcwd())
        self.original: str = job["root"]
        self._linked = tuple(folder + "/" for folder in job["linked"])
        self._tree_inode: int = job["tree_inode"]
        self._relative: dict[str, str | None] = {}
        self._hide_runtime()
        if self.tree != self.original:
            self._redirect_imports()

    def relative(self, filename: str) -> str | None:
        """The path below the root, or None for a file that is not the project's own."""
        try:
            return self._relative[filename]
        except KeyError:
            found = None if filename.startswith("<") else self._below(self.tree, filename)
            self._relative[filename] = found
            return found

    def modules(self) -> Iterator[tuple[str, ModuleType]]:
        """The project's imported modules, each with its path."""
        for _, filename, module in _imported():
            if path := self.relative(filename):
                yield path, module

    def strays(self) -> list[Json]:
        """The project's modules that were imported from anywhere but the trial tree."""
        if os.stat(self.tree).st_ino != self._tree_inode:
            return [{"module": "the project", "origin": self.tree}]
        found = []
        for name, filename, _ in _imported():
            # A module that a test makes up may give a name in angle brackets as its file.
            if "." in name or name == "__main__" or filename.startswith("<") or self.relative(filename):
                continue
            installed = "-packages/" in filename and self.own_module(name) is not None
            if installed or self._below(self.original, filename):
                found.append({"module": name, "origin": filename})
        return found

    def own_module(self, name: str) -> str | None:
        """The file of the top-level module with this name, if the project has one."""
        for folder in _SOURCE_FOLDERS:
            for path in (os.path.join(folder, name, "__init__.py"), os.path.join(folder, name + ".py")):
                if _isfile(os.path.join(self.tree, path)):
                    return path
        return None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """As an import hook: sends an editable install's finder to the trial tree."""
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                origin = spec.origin if spec.has_location else None
                if origin and self._in_tree(origin) != origin:
                    return spec_from_file_location(name, self._in_tree(origin))
                return spec
        return None

    def _below(self, root: str, filename: str) -> str | None:
        real = _realpath(os.path.join(self.tree, filename))
        if not real.startswith(root + "/"):
            return None
        path = real[len(root) + 1 :]
        return None if path.startswith(self._linked) or "site-packages/" in path else path

    def _in_tree(self, path: str) -> str:
        if _realpath(path) == self.original:
            return self.tree
        below = self._below(self.original, path)
        return os.path.join(self.tree, below) if below else path

    def _hide_runtime(self) -> None:
        runtime, _, theirs = os.environ.pop("PYTHONPATH", "").partition(os.pathsep)
        if theirs:
            os.environ["PYTHONPATH"] = theirs
        if runtime in sys.path:
            sys.path.remove(runtime)

    def _redirect_imports(self) -> None:
        """Without a mount, paths into the real project must be rewritten, for child processes too."""
        moved = [self._in_tree(entry) for entry in sys.path if self._in_tree(entry) != entry]
        sys.path[:] = [self._in_tree(entry) for entry in sys.path]
        if moved:
            os.environ["PYTHONPATH"] = os.pathsep.join([*moved, os.environ.get("PYTHONPATH", "")]).rstrip(":")
        sys.meta_path.insert(0, self)


def _imported() -> Iterator[tuple[str, str, ModuleType]]:
    for name, module in list(sys.modules.items()):
        # Read the namespace directly: a lazy module would load on any attribute access.
        if issubclass(type(module), ModuleType):
            filename = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(filename, str):
                yield name, filename, module
