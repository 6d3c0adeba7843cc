"""Which scope binds each name of a file, and to what."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_SCOPES = (*_FUNCTIONS, ast.ClassDef)
_GUARDS = r"version|platform|PY[23]|hasattr|TYPE_CHECKING|os\.name|find_spec|(Import|NotFound|Name|Attribute)Error"


class Scope:
    """A comprehension counts as part of the scope around it, which can only make a name seem bound."""

    def __init__(self, node: ast.AST, parent: Scope | None) -> None:
        self._node, self.parent = node, parent
        self.class_name = node.name if isinstance(node, ast.ClassDef) else "object"

    @cached_property
    def bindings(self) -> dict[str, list[Any]]:
        """An import with its alias, a parameter, the value that is assigned, or None for any other."""
        found: dict[str, list[Any]] = {}
        values: dict[ast.AST, ast.AST] = {}
        waiting = list(ast.iter_child_nodes(self._node))
        while waiting:
            node = waiting.pop()
            if isinstance(node, ast.Assign):
                values.update(dict.fromkeys(node.targets, node.value))
            for name, binding in _bound_by(node):
                found.setdefault(name, []).append(values.get(node, binding))
            if not isinstance(node, _SCOPES):
                waiting += ast.iter_child_nodes(node)
        return found

    @cached_property
    def _shared(self) -> set[str]:
        """The names that some function below assigns for it."""
        return {name for node in ast.walk(self._node) if isinstance(node, ast.Global) for name in node.names}

    def home_of(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.bindings and (scope is self or not isinstance(scope._node, ast.ClassDef)):
                return scope
            if scope.parent is None and not hasattr(builtins, name) and name in scope._shared:
                scope.bindings[name] = [None]
                return scope
            scope = scope.parent
        return None


def scopes(tree: ast.Module, lines: set[int] | None) -> Iterator[tuple[ast.AST, Scope, bool]]:
    """Each node near these lines with its scope, and whether the code around it allows for a name being absent."""
    waiting: list[tuple[ast.AST, Scope, bool]] = [(tree, Scope(tree, None), False)]
    while waiting:
        node, scope, is_guarded = waiting.pop()
        yield node, scope, is_guarded
        tests = [it.type for it in node.handlers] if isinstance(node, ast.Try) else [getattr(node, "test", None)]
        is_guarded = is_guarded or any(test and re.search(_GUARDS, ast.unparse(test)) for test in tests)
        inner = Scope(node, scope) if isinstance(node, _SCOPES) else scope
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in ("annotation", "returns") and _is_near(child, lines):
                    waiting.append((child, inner if field == "body" else scope, is_guarded))


def _is_near(node: ast.AST, lines: set[int] | None) -> bool:
    if lines is None or not isinstance(node, ast.stmt):
        return True
    first = min(it.lineno for it in [node, *getattr(node, "decorator_list", [])])
    return any(first <= line <= (node.end_lineno or first) for line in lines)


def _bound_by(node: ast.AST) -> list[tuple[str, Any]]:
    if isinstance(node, ast.Name):
        return [(node.id, None)] * (not isinstance(node.ctx, ast.Load))
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return [(alias.asname or alias.name.partition(".")[0], (node, alias)) for alias in node.names]
    if isinstance(node, ast.arguments):
        return [(it.arg, None) for it in (node.vararg, node.kwarg) if it]
    if isinstance(node, ast.arg):
        return [(node.arg, node)]
    if isinstance(node, ast.alias):
        return []
    # Definitions, handlers, patterns and type parameters.
    return [
        (name, None) for name in (getattr(node, "name", None), getattr(node, "rest", None)) if isinstance(name, str)
    ]
