"""Calling a pytest test directly. The runner's protocol costs ten times what a small test does."""

from __future__ import annotations

import inspect
import unittest
import warnings
from collections.abc import Callable, Generator
from importlib import import_module
from typing import Any

from .suite import Outcome
from .unittest_runner import shortcut as unittest_shortcut
from .values import copier


def shortcut(item: Any) -> Outcome | None:
    """None unless the test and its fixtures are plain functions that need nothing from pytest."""
    if type(item).__name__ not in ("Function", "TestCaseFunction") or item.get_closest_marker("xfail"):
        return None
    return _with_warning_filters(item, _direct_call(item))


def _direct_call(item: Any) -> Outcome | None:
    info = item._fixtureinfo
    params = dict(item.callspec.params) if hasattr(item, "callspec") else {}
    names = [name for name in info.names_closure if not name.startswith("_unittest_")]
    if item.cls is not None and issubclass(item.cls, unittest.TestCase):
        return None if set(names) - {"request"} else unittest_shortcut(item.cls, item.name)
    if inspect.iscoroutinefunction(item.function):
        return None
    fixtures = {}
    for name in names:
        definitions = info.name2fixturedefs.get(name)
        if name in params and (not definitions or definitions[-1].func.__module__.startswith("_pytest")):
            continue
        if name in params or not definitions or not _is_plain(definitions[-1]):
            return None
        fixtures[name] = definitions[-1]
    return _caller(item, copier(params), fixtures)


def _with_warning_filters(item: Any, call: Outcome | None) -> Outcome | None:
    """Warnings matter to the outcome only where a filter turns some into errors."""
    filters = [(text, False) for text in item.config.getini("filterwarnings")]
    filters += [(text, True) for text in item.config.getoption("pythonwarnings", None) or []]
    filters += [(text, False) for mark in item.iter_markers("filterwarnings") for text in mark.args]
    if call is None or not any(text.startswith("error") for text, _ in filters):
        return call
    parse = import_module("_pytest.config").parse_warning_filter
    with warnings.catch_warnings():
        for text, escape in filters:
            warnings.filterwarnings(*parse(text, escape=escape))
        prepared = list(warnings.filters)

    def filtered() -> BaseException | None:
        with warnings.catch_warnings():
            warnings.filters = list(prepared)
            return call()

    return filtered


def _is_plain(definition: Any) -> bool:
    function = definition.func
    return (
        inspect.isfunction(function)
        and definition.scope == "function"
        and definition.argname not in definition.argnames
        and not function.__module__.startswith("_pytest")
        and not inspect.iscoroutinefunction(function)
        and not inspect.isasyncgenfunction(function)
    )


def _caller(item: Any, fresh_params: Callable[[], dict[str, Any]], fixtures: dict[str, Any]) -> Outcome:
    owner, method, function = item.cls, item.originalname, item.obj
    wanted = item._fixtureinfo.argnames

    def provide(name: str, values: dict[str, Any], open_ones: list[Generator[Any, None, None]]) -> Any:
        if name not in values:
            definition = fixtures[name]
            value = definition.func(**{need: provide(need, values, open_ones) for need in definition.argnames})
            if inspect.isgeneratorfunction(definition.func):
                open_ones.append(value)
                value = next(value)
            values[name] = value
        return values[name]

    def call() -> BaseException | None:
        values = fresh_params()
        open_ones: list[Generator[Any, None, None]] = []
        try:
            try:
                for name in fixtures:
                    provide(name, values, open_ones)
                test = function if owner is None else getattr(owner(), method)
                test(**{name: values[name] for name in wanted})
            finally:
                for fixture in reversed(open_ones):
                    next(fixture, None)
        except BaseException as error:
            return error
        return None

    return call
