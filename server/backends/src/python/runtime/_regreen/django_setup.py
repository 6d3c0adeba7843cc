"""What `manage.py test` does around unittest: the settings, the test environment and the test databases."""

from __future__ import annotations

import os
import runpy
import sys
import unittest
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any


class _Configured(BaseException):
    """Ends manage.py where it would start its command."""


def configure(manage: str) -> Any:
    """Lets the project's own script choose its settings, and gives its test runner."""

    def stop(*_: object) -> None:
        raise _Configured

    utility = import_module("django.core.management").ManagementUtility
    execute, utility.execute = utility.execute, stop
    sys.argv[:] = [os.path.basename(manage), "test"]
    sys.path.insert(0, os.path.dirname(os.path.abspath(manage)))
    with suppress(_Configured):
        runpy.run_path(manage, run_name="__main__")
    utility.execute = execute
    import_module("django").setup()
    settings = import_module("django.conf").settings
    runner = import_module("django.test.utils").get_runner(settings)(verbosity=0, interactive=False)
    runner.setup_test_environment()
    return runner


def in_order(runner: Any, tests: list[unittest.TestCase]) -> list[unittest.TestCase]:
    """Tests that roll their changes back run before those that flush the database."""
    kinds = getattr(runner, "reorder_by", ())
    return sorted(tests, key=lambda test: next((at for at, it in enumerate(kinds) if isinstance(test, it)), len(kinds)))


@contextmanager
def databases(runner: Any, tests: list[unittest.TestCase]) -> Iterator[None]:
    wanted = runner.get_databases(unittest.TestSuite(tests))
    serialized = {"serialized_aliases": {it for it in wanted if wanted[it]}} if isinstance(wanted, dict) else {}
    created = runner.setup_databases(aliases=wanted, **serialized)
    try:
        yield
    finally:
        runner.teardown_databases(created)
