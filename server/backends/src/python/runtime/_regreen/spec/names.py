"""Where the global names of a test come from, so that a scenario can import them itself."""

from __future__ import annotations

import ast
import linecache
import re
import sys
from contextlib import suppress
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

from ..project import Project
from ..values import own_attributes
from .nodes import is_immutable, literal

_IMPORT = re.compile(r"^[ \t]*(from [\w.]+ import +(?:\([^)]*\)|[^\n]*)|import [^\n]*)", re.MULTILINE)
_LONGEST_CONSTANT = 200


class Names:
    def __init__(self, namespace: dict[str, Any], project: Project, is_a_test: bool) -> None:
        """The names that a test file defines are its set-up. Those of any other module can be imported."""
        self.namespace = namespace
        self._project, self._is_a_test = project, is_a_test
        self._imports: dict[str, tuple[str, str]] = {}
        """For each name, the module that it is from and the statement that imports it."""
        self._starred: list[str] = []
        self._source = "".join(linecache.getlines(namespace.get("__file__", "")))
        for found in _IMPORT.finditer(self._source):
            with suppress(SyntaxError, ImportError, ValueError):
                self._note(ast.parse(found.group(1)).body[0])

    def provider(self, name: str) -> str | None:
        """A statement that defines the name: empty if none is needed, None if only the test's file can."""
        if name not in self.namespace:
            return "import re" if name == "re" else ""
        if imported := self._import_of(name):
            return imported[1]
        if not self._is_a_test:
            return f"from {self.namespace['__name__']} import {name}"
        value = self.namespace[name]
        code = literal(value, _LONGEST_CONSTANT) if is_immutable(value) else None
        # One that was computed may be the work of the code under test, or a path on this machine.
        written = re.search(rf"^{name}\b[^=\n]*=(.*)", self._source, re.MULTILINE)
        with suppress(SyntaxError, ValueError, TypeError):
            if code and written and ast.literal_eval(written.group(1).strip()) == value:
                return f"{name} = {code}"
        return None

    def is_the_projects(self, name: str) -> bool:
        """Whether the name may stand for the code under test, or for something that it made."""
        if name not in self.namespace:
            return False
        imported = self._import_of(name)
        if imported is None:
            return not self._is_a_test or literal(self.namespace[name], 100_000) is None
        return self.is_in_the_project(imported[0])

    def is_in_the_project(self, module_name: str) -> bool:
        module = own_attributes(sys.modules.get(module_name or self.namespace["__name__"]))
        places = [module.get("__file__") or "<", *(folder + "/." for folder in module.get("__path__", ()))]
        return any(self._project.relative(place) for place in places)

    def _import_of(self, name: str) -> tuple[str, str] | None:
        if name in self._imports:
            return self._imports[name]
        for module in self._starred:
            if own_attributes(sys.modules.get(module)).get(name, self) is self.namespace[name]:
                return module, f"from {module} import {name}"
        return None

    def _note(self, statement: ast.stmt) -> None:
        """An import counts only if the name still holds what it gave."""
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                name = alias.asname or alias.name.partition(".")[0]
                if isinstance(self.namespace.get(name), ModuleType) and alias.name in sys.modules:
                    earlier = self._imports.get(name, ("", ""))[1].splitlines()
                    lines = dict.fromkeys([*earlier, f"import {ast.unparse(alias)}"])
                    self._imports[name] = alias.name, "\n".join(lines)
        elif isinstance(statement, ast.ImportFrom):
            module = resolve_name("." * statement.level + (statement.module or ""), self.namespace.get("__package__"))
            for alias in statement.names:
                name = alias.asname or alias.name
                if name == "*":
                    self._starred.append(module)
                elif self.namespace.get(name, self) is getattr(sys.modules.get(module), alias.name, None):
                    self._imports[name] = module, f"from {module} import {ast.unparse(alias)}"
