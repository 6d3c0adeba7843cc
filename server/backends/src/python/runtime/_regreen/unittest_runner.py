"""Running a project's tests with the standard library alone."""

from __future__ import annotations

import os
import sys
import unittest
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

from . import django_setup
from .channel import Json
from .project import Project
from .suite import Case, Listener, Outcome, Skipped, chooser


def run(job: Json, project: Project, listener: Listener) -> None:
    if not listener.collecting():
        return
    sys.argv[:] = ["unittest"]
    if not sys.warnoptions:
        warnings.simplefilter("default")
    errors: dict[str, BaseException] = {}
    ids: dict[int, str] = {}
    tests: list[unittest.TestCase] = []
    taken: set[str] = set()
    files = job["files"] or list(_discover(project.tree))
    try:
        django = django_setup.configure(job["manage"]) if job["manage"] else None
    except Exception as error:
        return _refuse(files, listener, error)
    for file in files:
        try:
            found = list(_flatten(unittest.defaultTestLoader.loadTestsFromModule(_load(file, project))))
        except unittest.SkipTest:
            continue
        except BaseException as error:
            errors[file] = error
            continue
        for test in found:
            test_id = _id(file, test)
            while test_id in taken:
                test_id += "+"
            taken.add(test_id)
            ids[id(test)] = test_id
            tests.append(test)
    listener.collect = lambda module, _beside: _cases_in(module, project)
    tests = django_setup.in_order(django, tests) if django else tests
    with ExitStack() as stack:
        try:
            stack.enter_context(django_setup.databases(django, tests) if django else nullcontext())
        except Exception as error:
            return _refuse(files, listener, error)
        if not listener.collected([_case(ids[id(test)], test, project) for test in tests], errors, []):
            return
        is_chosen = chooser(job)
        tests = [test for test in tests if is_chosen(ids[id(test)])]
        result = _Relay(listener, ids, tests)
        unittest.TestSuite(tests).run(result)
        result.report_unrun(tests)
        listener.ran()
    listener.done(complete=not result.shouldStop)


def _refuse(files: list[str], listener: Listener, error: Exception) -> None:
    """Django's set-up has failed, and so no test loads."""
    listener.collected([], dict.fromkeys(files, error), [])
    listener.done(complete=True)


def shortcut(owner: type[unittest.TestCase], method: str) -> Outcome | None:
    """Runs one test without a suite around it, unless its class or module has a set-up of its own."""
    inherited = getattr(owner.setUpClass, "__func__", None) is vars(unittest.TestCase)["setUpClass"].__func__
    if not inherited or hasattr(sys.modules.get(owner.__module__), "setUpModule"):
        return None

    def call() -> BaseException | None:
        result = _Result()
        owner(method).run(result)
        return result.error

    return call


def _id(file: str, test: unittest.TestCase) -> str:
    return f"{file}::{type(test).__name__}::{test.id().rpartition('.')[2]}"


def _cases_in(module: ModuleType, project: Project) -> list[Case]:
    tests = _flatten(unittest.defaultTestLoader.loadTestsFromModule(module))
    return [_case(_id(project.relative(str(module.__file__)) or "", test), test, project) for test in tests]


def _case(test_id: str, test: unittest.TestCase, project: Project) -> Case:
    method = test._testMethodName

    def run_alone() -> BaseException | None:
        result = _Result()
        unittest.TestSuite([test]).run(result)
        return result.error

    case = Case(test_id, getattr(type(test), method, None), run_alone, project)
    case.module, case.owner = sys.modules.get(type(test).__module__), type(test)
    case.find_shortcut = partial(shortcut, type(test), method)
    return case


def _discover(root: str) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        is_environment = os.path.exists(os.path.join(folder, "pyvenv.cfg"))
        folders[:] = sorted(name for name in folders if name.isidentifier() and name not in _NOT_SOURCE)
        if is_environment:
            folders.clear()
        for name in sorted(files):
            if name.endswith("_test.py") or (name.startswith("test") and name.endswith(".py")):
                yield os.path.relpath(os.path.join(folder, name), root)


_NOT_SOURCE = ("build", "dist", "node_modules", "__pycache__")


def _load(file: str, project: Project) -> ModuleType:
    """Imports a test file by the name that its packages give it."""
    path = os.path.join(project.tree, file)
    folder, names = os.path.dirname(path), [os.path.basename(path)[: -len(".py")]]
    while os.path.exists(os.path.join(folder, "__init__.py")) and folder != project.tree:
        folder, package = os.path.split(folder)
        names.insert(0, package)
    if folder not in sys.path:
        sys.path.insert(1, folder)
    module = import_module(".".join(names))
    if module.__file__ and project.relative(module.__file__) == project.relative(path):
        return module
    # Another folder has a test file of the same name.
    spec = spec_from_file_location(file[: -len(".py")].replace("/", "_"), path)
    assert spec and spec.loader
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for entry in suite:
        if isinstance(entry, unittest.TestSuite):
            yield from _flatten(entry)
        else:
            yield entry


_NOT_RUN = Skipped("the test did not run")


class _Result(unittest.TestResult):
    """Keeps the first thing that went wrong, and formats nothing."""

    error: BaseException | None = _NOT_RUN

    def addSuccess(self, test: unittest.TestCase) -> None:
        if self.error is _NOT_RUN:
            self.error = None

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        if self.error is None or isinstance(self.error, Skipped):
            self.error = err[1]

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self.addError(test, err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        if self.error is _NOT_RUN:
            self.error = Skipped(reason)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addSkip(test, "expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.error = AssertionError("the test was expected to fail, and passed")


class _Relay(_Result):
    """Tells the listener of each test, those that a failed class set-up kept from running included."""

    def __init__(self, listener: Listener, ids: dict[int, str], tests: list[unittest.TestCase]) -> None:
        super().__init__()
        self._listener, self._ids, self._tests = listener, ids, tests
        self._next = 0
        self._running = False

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        if not self._running and self._next and str(test).startswith("tearDown"):
            self._listener.finished(self._ids[id(self._tests[self._next - 1])], self.error)
            self.error = _NOT_RUN

    def startTest(self, test: unittest.TestCase) -> None:
        position = next(at for at in range(self._next, len(self._tests)) if self._tests[at] is test)
        self.report_unrun(self._tests[:position])
        self._next, self._running, self.error = position + 1, True, _NOT_RUN
        self._listener.started(self._ids[id(test)])

    def stopTest(self, test: unittest.TestCase) -> None:
        # Python 3.12.1 does not start a skipped test.
        if self._running:
            self._listener.finished(self._ids[id(test)], self.error)
            self._running, self.error = False, _NOT_RUN

    def report_unrun(self, tests: list[unittest.TestCase]) -> None:
        for test in tests[self._next :]:
            self._listener.finished(self._ids[id(test)], self.error)
