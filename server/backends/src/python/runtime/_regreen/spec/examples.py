"""A docstring's `>>>` examples, as the statements and assertions of a test."""

from __future__ import annotations

import ast
import re

from .nodes import callee_name, expression

_EXAMPLE = re.compile(r"^( *)>>> ?(.*(?:\n\1\.\.\..*)*)((?:\n(?! *>>>| *$).*)*)", re.MULTILINE)
_RAISED = re.compile(r"^([\w.]+)(?::|$)", re.MULTILINE)
_UNSURE = re.compile(r"#\s*doctest:")


def examples_in(document: str) -> list[ast.stmt]:
    """An example whose output is printed or abridged still runs, but expects nothing."""
    statements: list[ast.stmt] = []
    for number, (indent, source, shown) in enumerate(_EXAMPLE.findall(document), 1):
        source = re.sub(r"\n *\.\.\. ?", "\n", source)
        try:
            body = [] if "+SKIP" in source else ast.parse(source.strip()).body
        except (SyntaxError, ValueError):
            continue
        if body and not _UNSURE.search(source):
            body[-1] = _expecting(body[-1], shown.replace("\n" + indent, "\n").strip())
        for statement in body:
            statement.lineno = statement.end_lineno = number
            statements.append(ast.parse(ast.unparse(ast.fix_missing_locations(statement))).body[0])
            ast.increment_lineno(statements[-1], number - 1)
    return statements


def _expecting(statement: ast.stmt, shown: str) -> ast.stmt:
    if shown.startswith("Traceback") and (raised := _RAISED.findall(shown.partition("\n")[2].replace("...", ""))):
        context = expression(f"__import__('unittest').TestCase().assertRaises({raised[0].rpartition('.')[2]})")
        return ast.With([ast.withitem(context)], [statement])
    if not isinstance(statement, ast.Expr) or callee_name(statement.value) in ("print", "pprint"):
        return statement
    if not shown:
        return ast.Assert(statement.value) if isinstance(statement.value, ast.Compare) else statement
    try:
        is_data = "..." not in shown and ast.literal_eval(shown) is not ...
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        is_data = False
    if is_data:
        return ast.Assert(ast.Compare(statement.value, [ast.Eq()], [expression(shown)]))
    if "\n" in shown or "..." in shown or " at 0x" in shown:
        return statement
    printed = ast.Call(expression("repr"), [statement.value], [])
    return ast.Assert(ast.Compare(printed, [ast.Eq()], [ast.Constant(shown)]))
