"""Small questions about Python's own syntax trees."""

from __future__ import annotations

import ast
import inspect
import math
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, TypeVar, Union

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
Node = TypeVar("Node", bound=ast.AST)

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*DEFINITIONS, ast.ClassDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LONGEST_LITERAL = 1500
_ATOMS = (type(None), bool, int, str, bytes, range)


def definition_of(code: CodeType) -> Definition | None:
    """The function's syntax, with the line numbers of its file."""
    try:
        lines, first = inspect.getsourcelines(code)
        is_indented = lines[0][:1].isspace()
        tree = ast.parse("if True:\n" * is_indented + "".join(lines))
    except (OSError, SyntaxError, ValueError, IndexError):
        return None
    ast.increment_lineno(tree, first - 1 - is_indented)
    node = tree.body[0].body[0] if isinstance(tree.body[0], ast.If) else tree.body[0]
    return node if isinstance(node, DEFINITIONS) else None


def bare_parameters(definition: Definition) -> ast.arguments:
    """Without annotations, whose names may exist only for a type checker."""
    return rewritten(definition.args, lambda node: ast.arg(node.arg) if isinstance(node, ast.arg) else None)


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The node and its parts in the order of the text, without the insides of functions and comprehensions."""
    yield node
    if not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from in_scope(child)


def jumps_out(node: ast.AST, is_in_a_loop: bool = False) -> bool:
    """Whether a statement holds a `return`, or a `break` or `continue` of a loop around it."""
    if isinstance(node, (ast.Break, ast.Continue)):
        return not is_in_a_loop
    is_in_a_loop |= isinstance(node, (ast.For, ast.AsyncFor, ast.While))
    children = () if isinstance(node, SCOPES) else ast.iter_child_nodes(node)
    return isinstance(node, ast.Return) or any(jumps_out(child, is_in_a_loop) for child in children)


def names_in(*nodes: ast.AST) -> list[str]:
    return [part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)]


def stored_by(node: ast.AST) -> list[str]:
    """The variables that a statement binds."""
    names = []
    for part in in_scope(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            names.append(part.id)
        elif isinstance(part, (*DEFINITIONS, ast.ClassDef)):
            names.append(part.name)
        elif isinstance(part, ast.alias):
            names.append(part.asname or part.name.partition(".")[0])
    return names


def callee_name(node: ast.AST) -> str:
    """The last word before a call's brackets, and nothing for what is no call."""
    callee = node.func if isinstance(node, ast.Call) else None
    return callee.attr if isinstance(callee, ast.Attribute) else callee.id if isinstance(callee, ast.Name) else ""


def awaits(*nodes: ast.AST) -> bool:
    kinds = (ast.Await, ast.AsyncFor, ast.AsyncWith)
    return any(isinstance(part, kinds) for node in nodes for part in in_scope(node))


def rewritten(node: Node, replace: Callable[[ast.AST], ast.AST | None]) -> Node:
    """A copy in which each part that `replace` answers for is its answer."""

    def copy(part: Any) -> Any:
        if isinstance(part, list):
            return [copy(item) for item in part]
        if not isinstance(part, ast.AST):
            return part
        fields = ((name, copy(value)) for name, value in ast.iter_fields(part))
        return replace(part) or ast.copy_location(type(part)(**dict(fields)), part)

    result: Node = copy(node)
    return result


def expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def text_of(node: ast.AST) -> str:
    return ast.unparse(ast.fix_missing_locations(node))


def assignment(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def literal(value: Any, most: int = LONGEST_LITERAL) -> str | None:
    """Code for plain data, or None if there is none as short as `most`. Runs none of the value's own code."""
    seen: set[int] = set()
    left = most

    def write(item: Any) -> str:
        nonlocal left
        kind, left = type(item), left - 1
        if left < 0 or (kind in (str, bytes) and len(item) > most) or (kind is int and item.bit_length() > most):
            raise ValueError
        if kind in _ATOMS or kind is float:
            return repr(item) if kind is not float or math.isfinite(item) else f"float('{item}')"
        # Code for a list that is held twice would make two lists.
        if kind not in (list, tuple, set, frozenset, dict) or (kind is not tuple and id(item) in seen):
            raise ValueError
        seen.add(id(item))
        if kind is dict:
            return "{" + ", ".join(f"{write(key)}: {write(entry)}" for key, entry in item.items()) + "}"
        parts = [write(entry) for entry in item]
        if kind in (list, tuple):
            return f"[{', '.join(parts)}]" if kind is list else f"({', '.join(parts)}{',' * (len(parts) == 1)})"
        members = "{" + ", ".join(sorted(parts)) + "}" if parts else ""
        return members if members and kind is set else f"{kind.__name__}({members})"

    try:
        text = write(value)
    except (ValueError, RecursionError):
        return None
    return text if len(text) <= most else None


def is_immutable(value: Any) -> bool:
    if type(value) in (tuple, frozenset):
        return all(map(is_immutable, value))
    return type(value) in (*_ATOMS, float, complex)
