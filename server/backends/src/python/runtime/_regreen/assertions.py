"""The values that a failed assertion compared, and assertions that fail without explaining why."""

from __future__ import annotations

import sys
import unittest
from collections.abc import Callable
from typing import Any

from .failure import frames_of

_last: list[Any] = []


def watch() -> None:
    """Keeps the operands of each failed comparison in a pytest `assert`.

    The `__repr__` methods that run only to explain a failure are kept out of the coverage.
    """
    case: Any = sys.modules["unittest.case"]
    case.safe_repr, case._common_shorten_repr = _untraced(case.safe_repr), _untraced(case._common_shorten_repr)
    rewrite: Any = sys.modules.get("_pytest.assertion.rewrite")
    if rewrite is not None:
        explain, rewrite._saferepr = _untraced(rewrite._call_reprcompare), _untraced(rewrite._saferepr)
        rewrite._call_reprcompare = lambda *arguments: _keep(arguments[3]) or explain(*arguments)


def silence() -> None:
    """As `watch`, but builds no explanation: that costs more than most tests."""
    rewrite: Any = sys.modules.get("_pytest.assertion.rewrite")
    if rewrite is not None:
        rewrite._call_reprcompare = lambda _operators, _results, _texts, operands: _keep(operands)
        rewrite._saferepr = rewrite._format_explanation = rewrite._format_assertmsg = lambda _value: ""
    case: Any = unittest.TestCase
    choose = case._getAssertEqualityFunc

    def choose_quietly(self: unittest.TestCase, first: object, second: object) -> Any:
        chosen = choose(self, first, second)
        return _assert_equal if getattr(chosen, "__module__", "") == "unittest.case" else chosen

    case._getAssertEqualityFunc = choose_quietly


def compared(error: BaseException) -> list[Any]:
    """Both sides of the comparison that raised `error`, or nothing."""
    operands, _last[:] = _last[:2], []
    if not isinstance(error, AssertionError):
        return []
    for frame, _ in frames_of(error):
        if frame.f_code.co_name in ("assertEqual", "assertAlmostEqual", "assertListEqual", "assertIs"):
            names = frame.f_code.co_varnames[1:3]
            return [frame.f_locals.get(name) for name in names]
    return [value.expected if type(value).__name__.startswith("Approx") else value for value in operands]


def _untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            return function(*arguments, **keywords)
        finally:
            sys.settrace(tracer)

    return call


def _keep(operands: Any) -> str:
    _last[:] = operands
    return ""


def _assert_equal(first: object, second: object, msg: object = None) -> None:
    if first == second:
        return
    raise AssertionError(msg)
