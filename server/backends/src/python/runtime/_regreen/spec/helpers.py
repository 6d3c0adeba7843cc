"""The functions of a test's own file that assert on its behalf."""

from __future__ import annotations

import ast
import inspect
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from .claims import holds_assertions
from .nodes import definition_of


class Helper(NamedTuple):
    body: list[ast.stmt]
    arguments: dict[str, ast.expr]
    """The code that gives each parameter its value."""


def helper_called_by(statement: ast.stmt, variables: dict[str, Any], file: dict[str, Any]) -> Helper | None:
    """`file` is the namespace of the test's module."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call):
        return None
    function: Any = variables.get(getattr(call.func, "id", ""))
    arguments = list(call.args)
    if isinstance(call.func, ast.Attribute) and getattr(call.func.value, "id", "") == "self":
        method = getattr(variables.get("self"), call.func.attr, None)
        function, arguments = isinstance(method, MethodType) and method.__func__, [call.func.value, *arguments]
    if type(function) is not FunctionType or function.__globals__ is not file or function.__closure__:
        return None
    definition = definition_of(function.__code__)
    if not isinstance(definition, ast.FunctionDef) or not holds_assertions(definition):
        return None
    try:
        given = inspect.signature(function).bind(*arguments, **{str(k.arg): k.value for k in call.keywords})
    except TypeError:
        return None
    parameters = definition.args
    defaults = dict(zip([p.arg for p in parameters.args][::-1], parameters.defaults[::-1]))
    defaults.update((p.arg, code) for p, code in zip(parameters.kwonlyargs, parameters.kw_defaults) if code)
    codes = {**defaults, **given.arguments}
    is_plain = all(isinstance(code, ast.expr) and not isinstance(code, ast.Starred) for code in codes.values())
    return Helper(definition.body, codes) if is_plain and not (parameters.vararg or parameters.kwarg) else None
