"""What the statement at which a test failed compared and read. It runs code again, and so belongs in a fork."""

from __future__ import annotations

import ast
import inspect
import linecache
from types import FrameType
from typing import Any

from . import assertions
from .failure import frames_of
from .project import Project

_MOST_VARIABLES = 5

Named = list[tuple[str, Any]]


def values_at_the_failure(error: BaseException, project: Project) -> tuple[Named, Named]:
    """Both sides of the failed comparison or nothing, and the statement's variables. Each comes with its code."""
    operands = assertions.compared(error)
    own = [(frame, line) for frame, line in frames_of(error) if project.relative(frame.f_code.co_filename)]
    statement = _statement_at(*own[-1]) if own else None
    if statement is None:
        return [("", value) for value in operands], []
    frame = own[-1][0]
    test = statement.test if isinstance(statement, ast.Assert) else None
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) and len(test.comparators) == 1 else []
    # Where the runner has not rewritten the `assert`, the error says nothing, and both sides are computed again.
    compared = [(ast.unparse(statement), value) for value in operands] or (
        _evaluated(sides, frame) if isinstance(error, AssertionError) else []
    )
    variables = _evaluated(_reads(statement, frame), frame)
    data = {code: value for code, value in variables if not callable(value) and not inspect.ismodule(value)}
    return compared, list(data.items())[:_MOST_VARIABLES]


def _statement_at(frame: FrameType, line: int) -> ast.stmt | None:
    try:
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    except (SyntaxError, ValueError):
        return None
    statements = [it for it in ast.walk(tree) if isinstance(it, ast.stmt)]
    around = [it for it in statements if it.lineno <= line <= (it.end_lineno or it.lineno)]
    return around[-1] if around else None


def _reads(node: ast.AST, frame: FrameType) -> list[ast.expr]:
    """The local variables and their attributes, outside any block of the statement."""
    root = node
    while isinstance(root, ast.Attribute):
        root = root.value
    if isinstance(node, ast.expr) and isinstance(root, ast.Name):
        is_local = root.id in frame.f_locals and root.id != "self"
        return [node] if is_local or root is not node else []
    children: list[ast.AST] = [it for it in ast.iter_child_nodes(node) if not isinstance(it, ast.stmt)]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        children[0] = node.func.value
    return [read for child in children for read in _reads(child, frame)]


def _evaluated(expressions: list[ast.expr], frame: FrameType) -> Named:
    found = []
    for code in map(ast.unparse, expressions):
        try:
            found.append((code, eval(code, {**frame.f_globals, **frame.f_locals})))
        except Exception:
            continue
    return found
