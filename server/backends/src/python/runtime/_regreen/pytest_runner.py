"""Running a project's tests with its own pytest and its own configuration."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import pytest

from . import channel
from .channel import Json
from .project import Project
from .suite import Case, Listener, Outcome, Skipped, chooser
from .values import copier

Wrapper = Generator[None, Any, None]

# Options that would skip, repeat, shuffle or distribute tests, or wait for a person.
_NEUTRAL_OPTIONS: dict[str, object] = {
    "collectonly": False,
    "color": "no",
    "continue_on_collection_errors": True,
    "cov_source": [],
    "dist": "no",
    "distload": False,
    "failedfirst": False,
    "lf": False,
    "looponfail": False,
    "maxfail": 0,
    "newfirst": False,
    "no_cov": True,
    "numprocesses": 0,
    "pastebin": None,
    "random_order_bucket": "none",
    "random_order_enabled": False,
    "randomly_reorganize": False,
    "randomly_seed": 1,
    "reruns": 0,
    "stepwise": False,
    "stepwise_skip": False,
    "tbstyle": "no",
    "testmon": False,
    "trace": False,
    "tx": [],
    "usepdb": False,
}


def preload() -> None:
    for name in import_module("_pytest.config").default_plugins:
        import_module("_pytest." + name)


def run(job: Json, project: Project, listener: Listener) -> None:
    # A leading `./` keeps a file name from being read as an option.
    arguments = [*job["args"], *("./" + file for file in job["files"])]
    if job["updates_snapshots"] and find_spec("syrupy"):
        # syrupy deletes the snapshots of tests that were collected and did not use them.
        arguments = [*job["args"], "--snapshot-update", *("./" + test for test in job["only"] or job["files"])]
    sys.argv[:] = ["pytest", *arguments]
    if listener.collecting():
        plugin = _Plugin(job, project, listener)
        try:
            code, reason = int(pytest.main(arguments, plugins=[plugin])), plugin.shortfall
        except (Exception, SystemExit) as error:
            if plugin.awaited_status is None:
                raise
            code, reason = 1, _in_words(error)
        if not plugin.reported:
            channel.send({"event": "broken", "message": f"pytest exited with status {code}"})
        elif plugin.awaited_status is not None:
            if reason or (code not in (0, plugin.awaited_status)):
                reason = reason or "a plug-in or a hook such as pytest_sessionfinish set that"
                said = channel.printable(f"it exits with status {code} after its tests: {reason}", 2000)
                channel.send({"event": "complained", "by": "pytest", "reason": said})
            listener.done(complete=True)


def _in_words(error: BaseException) -> str:
    inner = getattr(error, "exceptions", [error])[0]
    cause = f" ({_in_words(inner.__cause__)})" if inner.__cause__ else ""
    return f"{type(inner).__name__}: {(str(inner).strip().splitlines() or [''])[0]}{cause}"


def _has_a_coverage_threshold(job: Json, options: object) -> bool:
    """Coverage is slow, and decides nothing unless it can fail the suite."""
    files = map(Path, (".coveragerc", "pyproject.toml", "setup.cfg", "tox.ini"))
    return bool(job["is_the_suite"] and getattr(options, "cov_source", None)) and (
        bool(getattr(options, "cov_fail_under", None))
        or any(file.is_file() and b"fail_under" in file.read_bytes() for file in files)
    )


class _Plugin:
    def __init__(self, job: Json, project: Project, listener: Listener) -> None:
        self._project = project
        self._listener = listener
        self._is_chosen = chooser(job)
        self._errors: dict[str, BaseException] = {}
        self._deselected: list[str] = []
        self._error: BaseException | None = None
        self._called = False
        self._in_charge = True
        self._items: list[pytest.Item] = []
        self._job = job
        self._has_failed = False
        self._numbers: dict[str, str] = {}
        self.reported = False
        self.awaited_status: int | None = None
        """Set once the suite's tests are over: the status that their results alone would give."""
        self.shortfall = ""
        """Why the suite fails, if its coverage is too low."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Wrapper:
        _neutralise(self._job, early_config.known_args_namespace)
        outcome = yield
        if outcome.excinfo and hasattr(outcome.excinfo[1], "path"):
            error = outcome.excinfo[1]
            self._errors[self._path(error.path)] = error.__cause__ or error
            self.reported = True
            self._listener.collected([], self._errors, [])
            self._listener.done(complete=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        _neutralise(self._job, config.option)
        yield

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            error = call.excinfo.value
            wrapped = isinstance(error, pytest.Collector.CollectError) or hasattr(error, "cause")
            self._errors[self._id(node)] = (wrapped and (error.__cause__ or error.__context__)) or error

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._deselected.extend(self._id(item) for item in items)

    @pytest.hookimpl(hookwrapper=True, specname="pytest_runtestloop")
    def pytest_runtestloop_end(self) -> Wrapper:
        outcome = yield
        if self._in_charge and outcome.excinfo is None:
            self._in_charge = False
            self._listener.ran()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        self._items, self._listener.collect = list(session.items), partial(self._collect, session)
        self._number(self._items)
        cases = [self._case(item) for item in session.items]
        session.items[:] = [item for item, case in zip(session.items, cases) if self._is_chosen(case.id)]
        self.reported, self._in_charge = True, False
        self._in_charge = self._listener.collected(cases, self._errors, self._deselected)
        return None if self._in_charge else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        # Nobody reads pytest's own account of a failure, and writing it can take longer than the whole run.
        item._repr_failure_py = lambda *_, **__: ""
        self._error, self._called = None, False
        if self._in_charge:
            self._listener.started(self._id(item))
        outcome = yield
        if self._error is None and not self._called:
            self._error = Skipped("the test did not run")
        if self._in_charge and outcome.excinfo is None:
            self._listener.finished(self._id(item), self._error)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        report = (yield).get_result()
        raised = call.excinfo.value if call.excinfo else None
        if report.failed and (self._error is None or isinstance(self._error, Skipped)):
            self._error = raised or AssertionError(str(report.longrepr))
        elif report.skipped and self._error is None:
            self._error = Skipped("expected to fail" if hasattr(report, "wasxfail") else str(raised))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._has_failed |= report.failed
        # Plug-ins can fail a report after it was made, or report a subtest of their own.
        if report.failed and self._error is None:
            self._error = AssertionError(str(report.longrepr))
        if report.when == "call" and report.passed and not hasattr(report, "context"):
            self._called = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        """Hooks and pytest's own clean-up can still fail the whole suite, so its report waits for them."""
        if not self.reported:
            return
        if not (self._job["is_the_suite"] or self._job["updates_snapshots"]) or exitstatus not in (0, 1, 5):
            self._listener.done(complete=exitstatus in (0, 1, 5))
            return
        self.awaited_status = 1 if self._has_failed or self._errors else 5 if exitstatus == 5 else 0
        coverage: Any = session.config.pluginmanager.get_plugin("_cov")
        if exitstatus and not self.awaited_status and getattr(coverage, "cov_total", None) is not None:
            self.shortfall = f"coverage is {coverage.cov_total:.1f}%, below {coverage.options.cov_fail_under}%"

    def _path(self, path: object) -> str:
        return os.path.relpath(str(path), self._project.tree)

    def _id(self, node: Any) -> str:
        """The runner's own id, but relative to our root whatever pytest took as its own."""
        _, separator, rest = node.nodeid.partition("::")
        path = self._path(getattr(node, "path", None) or node.fspath)
        return self._numbers.get(node.nodeid) or channel.printable(path + separator + rest, 100_000)

    def _number(self, items: list[pytest.Item]) -> None:
        counts: dict[str, int] = dict.fromkeys(self._job["numbered"], 0)
        for item in items if counts else ():
            function = self._id(item).partition("[")[0]
            if function in counts:
                counts[function] += 1
                self._numbers[item.nodeid] = f"{function}[{counts[function]}]"

    def _case(self, item: Any) -> Case:
        case = Case(self._id(item), getattr(item, "function", None), partial(self._run, item), self._project)
        case.shared = getattr(getattr(item, "callspec", None), "params", None)
        case.module, case.owner = getattr(item, "module", None), getattr(item, "cls", None)
        case.scenario = self._scenario_of(getattr(item, "function", None))
        case.find_shortcut = partial(_find_shortcut, item)
        return case

    def _scenario_of(self, function: object) -> tuple[str, str] | None:
        """Older releases of pytest-bdd keep the scenario on the function, and newer ones in a table."""
        plugin = sys.modules.get("pytest_bdd.scenario")
        if plugin is None or not isinstance(function, FunctionType):
            return None
        table = getattr(plugin, "scenario_wrapper_template_registry", {})
        scenario: Any = getattr(function, "__scenario__", None) or table.get(function)
        return (self._project.relative(scenario.feature.filename) or "", scenario.name) if scenario else None

    def _collect(self, session: pytest.Session, module: ModuleType, beside: str) -> list[Case]:
        """A neighbour's folder is the parent, so that the same conftest files apply."""
        neighbour = next((item for item in self._items if self._id(item).startswith(beside + "::")), None)
        file = neighbour.getparent(pytest.Module) if neighbour else None
        node: Any = pytest.Module.from_parent(file.parent if file else session, path=Path(str(module.__file__)))
        node._obj = module
        return [self._case(item) for item in session.genitems(node)]

    def _run(self, item: Any) -> BaseException | None:
        item._report_sections.clear()
        reporter = item.config.pluginmanager.get_plugin("terminalreporter")
        if reporter is not None:
            reporter.stats.clear()
        params = item.callspec.params if hasattr(item, "callspec") else {}
        originals = dict(params)
        params.update(copier(originals)())
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        params.update(originals)
        if getattr(item, "cls", None) is not None:
            # A test of a class gets a new instance for each run, as it would in a new session.
            item.__dict__.pop("_instance", None)
            item._obj = None
        return self._error


def _find_shortcut(item: Any) -> Outcome | None:
    from .pytest_shortcut import shortcut

    return shortcut(item)


def _neutralise(job: Json, options: object) -> None:
    kept = ("cov_source", "no_cov") if _has_a_coverage_threshold(job, options) else ()
    for name, value in _NEUTRAL_OPTIONS.items():
        if hasattr(options, name) and name not in kept:
            setattr(options, name, value)
