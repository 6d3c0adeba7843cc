"""Whether the names, attributes and imports that a patch adds exist, also on lines that no test ran."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

from .bindings import Scope, scopes
from .channel import Json, now
from .project import Project
from .suite import Stopped, time_limit

_MOST_SECONDS = 20.0
_UNKNOWN = object()
_PLAIN_TYPES = (str, bytes, int, float, list, tuple, dict, set)
_LITERALS = {ast.List: list, ast.ListComp: list, ast.Dict: dict, ast.DictComp: dict, ast.Set: set, ast.Tuple: tuple}
_MODULES_OWN = ("__file__", "__path__", "__builtins__", "__class__", "__annotations__", "__module__", "__qualname__")


class _Instance:
    """Some value of a known class."""

    def __init__(self, kind: type) -> None:
        self.kind = kind


class _Missing(Exception):
    """`attribute` is set where the project could still supply it from elsewhere."""

    def __init__(self, why: str, attribute: str | None = None) -> None:
        self.why, self.attribute = why, attribute


def ground(files: list[Json], project: Project) -> Json:
    began, names = now(), []
    try:
        with time_limit(_MOST_SECONDS):
            for file in files:
                names += _File(file, project).names()
    except Stopped:
        return {"event": "grounded", "names": None, "seconds": now() - began}
    return {"event": "grounded", "names": names, "seconds": now() - began}


class _File:
    def __init__(self, file: Json, project: Project) -> None:
        self._path, self._lines, self._removed = file["path"], set(file["lines"]), file["removed"]
        self._module = next((module for path, module in project.modules() if path == self._path), None)
        self._project = project

    def names(self) -> list[Json]:
        with open(f"{self._project.tree}/{self._path}", "rb") as source:
            tree = ast.parse(source.read())
        # What a removed line defined may be missed anywhere in the file.
        lost = set(
            re.findall(r"\w+", " ".join(re.findall(r"(?m)(?:import .*|(?:def|class) \w+|^\w+ *=)", self._removed)))
        )
        found: list[Json] = []
        for node, scope, is_guarded in scopes(tree, None if lost else self._lines):
            is_added = getattr(node, "end_lineno" if isinstance(node, ast.Attribute) else "lineno", 0) in self._lines
            if is_added or (isinstance(node, ast.Name) and node.id in lost):
                found += self._check(node, scope, is_guarded, is_added)
        return found

    def _check(self, node: ast.AST, scope: Scope, is_guarded: bool, is_added: bool) -> Iterator[Json]:
        checks: list[tuple[str, Any]] = []
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            checks = [(alias.name, lambda alias=alias: self._imported(node, alias)) for alias in node.names]
        elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
            checks = [(node.id if isinstance(node, ast.Name) else node.attr, lambda: self._value(node, scope))]
        for name, resolve in checks:
            is_old = isinstance(node, ast.Attribute) and ast.unparse(node) in self._removed
            entry = {"file": self._path, "line": getattr(node, "lineno", 0), "name": name}
            try:
                is_known = resolve() is not _UNKNOWN or not isinstance(node, ast.Attribute) or _is_common(name)
                if is_added and not is_old:
                    yield {**entry, "status": "found" if is_known else "unknown"}
            except _Missing as missing:
                if not is_old and name in missing.why:
                    status = "unknown" if is_guarded else "doubted" if missing.attribute else "missing"
                    yield {**entry, "status": status, "why": missing.why}

    def _value(self, node: ast.AST, scope: Scope, depth: int = 0) -> Any:
        if isinstance(node, ast.Name):
            return self._named(node.id, scope, depth + 1) if depth < 5 else _UNKNOWN
        if isinstance(node, ast.Attribute):
            return _member(self._value(node.value, scope, depth), node.attr)
        if isinstance(node, ast.Call):
            made = self._value(node.func, scope, depth)
            is_plain = isinstance(made, type) and (
                made in _PLAIN_TYPES or not any("__new__" in vars(it) for it in made.__mro__[:-1])
            )
            return _Instance(made) if is_plain and type(made).__call__ is type.__call__ else _UNKNOWN
        kind: Any = (
            type(node.value) if isinstance(node, ast.Constant) else str if isinstance(node, ast.JoinedStr) else None
        )
        kind = _LITERALS.get(type(node), kind)
        return _Instance(kind) if kind in _PLAIN_TYPES else _UNKNOWN

    def _named(self, name: str, scope: Scope, depth: int) -> Any:
        home, namespace = scope.home_of(name), vars(self._module) if self._module else {}
        if home is None:
            if name in namespace or hasattr(builtins, name):
                return namespace.get(name, getattr(builtins, name, None))
            if name in _MODULES_OWN or (self._module is None and scope.home_of("*")):
                return _UNKNOWN
            raise _Missing(f"`{name}` is not defined")
        binding, *others = home.bindings[name]
        if home.parent is None and isinstance(namespace.get(name), (ModuleType, type)) and not others:
            return namespace[name]
        try:
            return _UNKNOWN if others else self._bound(binding, home, depth)
        except _Missing:
            return _UNKNOWN  # That is the binding's own fault.

    def _bound(self, binding: Any, home: Scope, depth: int) -> Any:
        if isinstance(binding, tuple):
            value = self._imported(*binding)
            is_dotted = isinstance(binding[0], ast.Import) and not binding[1].asname
            return sys.modules.get(binding[1].name.partition(".")[0], _UNKNOWN) if is_dotted else value
        if isinstance(binding, ast.arg) and home.parent:
            annotation = (
                binding.annotation.value if isinstance(binding.annotation, ast.Subscript) else binding.annotation
            )
            declared = annotation or (ast.Name(home.parent.class_name) if binding.arg == "self" else None)
            kind = self._value(declared, home.parent, depth) if declared else None
            return (
                _Instance(kind)
                if isinstance(kind, type) and kind is not object and kind.__module__ != "typing"
                else _UNKNOWN
            )
        return self._value(binding, home, depth) if isinstance(binding, ast.expr) else _UNKNOWN

    def _imported(self, statement: ast.AST, alias: ast.alias) -> Any:
        if not isinstance(statement, ast.ImportFrom):
            return _module(alias.name, alias.name)
        package = (
            self._module.__package__ if self._module else ".".join(self._path.removeprefix("src/").split("/")[:-1])
        )
        try:
            name = resolve_name("." * statement.level + (statement.module or ""), package)
        except ImportError:
            return _UNKNOWN
        module = _module(name, alias.name)
        return module if alias.name == "*" else _member(module, alias.name)


def _module(name: str, wanted: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise _Missing(f"there is no module `{name}`" + f" to take `{wanted}` from" * (wanted != name)) from None
    except (Exception, SystemExit):
        pass  # It is there, and cannot be looked into.
    return _UNKNOWN


def _member(owner: Any, name: str) -> Any:
    if isinstance(owner, ModuleType):
        if hasattr(owner, name):
            return getattr(owner, name)
        try:
            return _module(f"{owner.__name__}.{name}", name)
        except _Missing:
            raise _Missing(f"the module `{owner.__name__}` has no `{name}`") from None
    kind = owner.kind if isinstance(owner, _Instance) else owner
    if not isinstance(kind, type) or name.startswith("__"):
        return _UNKNOWN
    if hasattr(kind, name):
        return getattr(kind, name) if owner is kind else None
    if any(name in getattr(base, "__annotations__", ()) or _could_set(base, name) for base in kind.__mro__):
        return None
    if hasattr(kind, "__getattr__") or kind.__module__ in ("types", "argparse", "threading", "_thread"):
        return _UNKNOWN
    raise _Missing(f"`{kind.__name__}` has no `{name}`", None if kind in _PLAIN_TYPES else name)


def _could_set(kind: type, name: str) -> bool:
    """Whether one of its methods assigns this attribute, or attributes of any name."""
    from dis import get_instructions

    for method in vars(kind).values():
        code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
        if code and {"setattr", "__dict__", "vars", "__setattr__"} & set(code.co_names):
            return True
        if (
            code
            and name in code.co_names
            and any(it.opname == "STORE_ATTR" and it.argval == name for it in get_instructions(code))
        ):
            return True
    return False


def _is_common(attribute: str) -> bool:
    return any(hasattr(kind, attribute) for kind in _PLAIN_TYPES)
