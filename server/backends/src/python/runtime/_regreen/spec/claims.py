"""What an assertion says: a call, and what is expected of it."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import NamedTuple

from .nodes import DEFINITIONS, SCOPES, callee_name, expression, in_scope, names_in, rewritten, stored_by

RESULT = "result"
Touches = Callable[[ast.AST], bool]
"""Whether a piece of a test may depend on the code under test."""

_RAISES = ("raises", "assertRaises", "assertRaisesRegex")
_EQUAL = ("Equal", "ListEqual", "TupleEqual", "SetEqual", "DictEqual", "MultiLineEqual")
_METHODS = {
    **dict.fromkeys(_EQUAL, "a == b"),
    "NotEqual": "a != b",
    "True": "a",
    "False": "not a",
    "Is": "a is b",
    "IsNot": "a is not b",
    "IsNone": "a is None",
    "IsNotNone": "a is not None",
    "In": "a in b",
    "NotIn": "a not in b",
    "IsInstance": "isinstance(a, b)",
    "NotIsInstance": "not isinstance(a, b)",
    "Greater": "a > b",
    "GreaterEqual": "a >= b",
    "Less": "a < b",
    "LessEqual": "a <= b",
}


class Claim(NamedTuple):
    when: list[ast.stmt]
    """The last one gives `result`. Empty where no call can be told apart."""
    then: list[tuple[str, list[ast.stmt]]]
    """Each with its verb."""
    effects: list[ast.stmt]
    """What the assertion does, without its verdict."""

    @property
    def subject(self) -> ast.expr | None:
        return self.when[0].value if len(self.when) == 1 and isinstance(self.when[0], ast.Expr) else None

    def nodes(self) -> list[ast.stmt]:
        return [*self.when, *(node for _, code in self.then for node in code)]


def is_assertion(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        return any(callee_name(item.context_expr).startswith(("assert", "raises", "warns")) for item in node.items)
    called = callee_name(node.value) if isinstance(node, ast.Expr) else ""
    return isinstance(node, ast.Assert) or called.startswith("assert") or called in ("raises", "fail")


def holds_assertions(node: ast.AST) -> bool:
    parts = (part for statement in node.body for part in in_scope(statement)) if isinstance(node, DEFINITIONS) else None
    return any(map(is_assertion, parts or in_scope(node)))


def claim_of(statement: ast.stmt, touches: Touches) -> Claim:
    """A statement that cannot be taken apart is its own claim."""
    found = None
    if isinstance(statement, ast.Assert):
        found = _of_condition(statement.test, touches)
    elif isinstance(statement, ast.With) and len(statement.items) == 1:
        context = statement.items[0].context_expr
        if isinstance(context, ast.Call) and not any(map(holds_assertions, statement.body)):
            found = _of_raises(context, context.args, statement.body)
            found = found._replace(effects=[statement]) if found and statement.items[0].optional_vars else found
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        found = _of_call(statement.value, touches)
    return found or Claim([], [("holds", [statement])], [statement])


def must_not_raise(statement: ast.stmt) -> Claim:
    call = ast.Expr(statement.value) if isinstance(statement, ast.Assign) else statement
    return Claim([call], [("raises_nothing", [])], [statement])


def _of_call(call: ast.Call, touches: Touches) -> Claim | None:
    name = callee_name(call)
    if any(isinstance(argument, ast.Starred) for argument in call.args[:2]):
        return None
    if name in _RAISES:
        count = 2 if name == "assertRaisesRegex" else 1
        if len(call.args) <= count:
            return None
        callee, *arguments = call.args[count:]
        inner: ast.expr = ast.Call(callee, arguments, call.keywords)
        if isinstance(callee, ast.Lambda) and not (arguments or call.keywords or callee.args.args):
            inner = callee.body
        return _of_raises(ast.Call(call.func, [], []), call.args[:count], [ast.Expr(inner)])
    template = _METHODS.get(name[len("assert") :]) if "self" in names_in(call.func) else None
    operands: dict[str, ast.AST] = dict(zip("ab", call.args))
    if template is None or not set(names_in(expression(template))) - {"isinstance"} <= set(operands):
        return None
    condition = rewritten(expression(template), lambda node: operands.get(getattr(node, "id", "")))
    return _of_condition(condition, touches)


def _of_raises(call: ast.Call, arguments: list[ast.expr], body: list[ast.stmt]) -> Claim | None:
    patterns = [*arguments[1:], *(keyword.value for keyword in call.keywords if keyword.arg == "match")]
    if callee_name(call) not in _RAISES or not arguments or any(k.arg not in ("match", "msg") for k in call.keywords):
        return None
    then: list[tuple[str, list[ast.stmt]]] = [("raises", [ast.Expr(arguments[0])])]
    for pattern in patterns:
        search = ast.Call(expression("re.search"), [pattern, expression(f"str({RESULT})")], [])
        then.append(("holds", [ast.Expr(search)]))
    return Claim(body, then, [ast.Try(body, [ast.ExceptHandler(arguments[0], None, [ast.Pass()])], [], [])])


def _of_condition(condition: ast.expr, touches: Touches) -> Claim:
    whole = Claim([], [("holds", [ast.Expr(condition)])], [ast.Expr(condition)])
    effects = whole.effects
    if stored_by(condition):
        return whole
    if isinstance(condition, ast.Compare) and [type(operator) for operator in condition.ops] == [ast.Eq]:
        sides = [condition.left, *condition.comparators]
        effects = [ast.Expr(side) for side in sides if touches(side) and not isinstance(side, ast.Name)]
        subject, expected = sorted(sides, key=lambda side: (not touches(side), not _calls(side, touches)))
        if RESULT not in names_in(expected):
            return Claim([ast.Expr(subject)], [("returns", [ast.Expr(expected)])], effects)
    names = (part for part in _always_run(condition) if isinstance(part, ast.Name) and touches(part))
    called = _calls(condition, touches) or next(names, None)
    rest = rewritten(condition, lambda node: ast.Name(RESULT, ast.Load()) if node is called else None)
    if called is None or names_in(rest).count(RESULT) > 1:
        return whole
    return Claim([ast.Expr(called)], [("holds", [ast.Expr(rest)])], effects)


def _calls(node: ast.expr, touches: Touches) -> ast.expr | None:
    """The outermost call into the code under test."""
    for part in _always_run(node):
        call = part.value if isinstance(part, ast.Await) else part
        if isinstance(call, ast.Call) and touches(call.func) and isinstance(part, ast.expr):
            return part
    return None


def _always_run(node: ast.AST) -> list[ast.AST]:
    """The parts of an expression that are evaluated once, whatever their values."""
    if isinstance(node, (ast.BoolOp, ast.IfExp)):
        return _always_run(node.values[0] if isinstance(node, ast.BoolOp) else node.test)
    children = [] if isinstance(node, SCOPES) else ast.iter_child_nodes(node)
    return [node, *(part for child in children for part in _always_run(child))]
