"""What the two runners, pytest and unittest, have in common."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from types import CodeType

from .channel import Json, printable
from .project import Project

_JOINT = re.compile(r"::|\[")


class Skipped(BaseException):
    """Stands for a test that was skipped or expected to fail."""


class Stopped(BaseException):
    """Raised inside a test that has used up its time or steps."""


Outcome = Callable[[], "BaseException | None"]


class Case:
    """One collected test. Running it gives None for a pass, or what went wrong."""

    def __init__(self, test_id: str, function: object, run: Outcome, project: Project) -> None:
        self.id = printable(test_id, 100_000)
        self.run = run
        """Runs the test through its runner."""
        self.find_shortcut: Callable[[], Outcome | None] = lambda: None
        """Gives a way to call the test directly, where its fixtures allow."""
        self.shared: object = None
        """Values that every run of the test receives, and could change."""
        code = _code_of(function)
        self.filename = code.co_filename if code else ""
        self.file = project.relative(self.filename) if code else None
        self.name = str(getattr(function, "__qualname__", ""))

    def describe(self) -> Json:
        return {"id": self.id, "file": self.file, "name": self.name}


class Listener:
    """Hears from a runner. The default hears nothing and lets the runner run its tests."""

    def collecting(self) -> bool:
        """Called before any project code is imported. False ends the run."""
        return True

    def collected(self, cases: list[Case], errors: dict[str, BaseException], deselected: list[str]) -> bool:
        """False when the runner should not run the tests itself."""
        return True

    def started(self, test_id: str) -> None:
        pass

    def finished(self, test_id: str, error: BaseException | None) -> None:
        pass

    def done(self, complete: bool) -> None:
        pass


def run_suite(job: Json, project: Project, listener: Listener) -> None:
    if job["runner"] == "pytest":
        from .pytest_runner import run
    else:
        from .unittest_runner import run
    run(job, project, listener)


def chooser(job: Json) -> Callable[[str], bool]:
    """Whether the job wants a test run: it names the test itself, its function or a class around it."""
    if job["only"] is None:
        return lambda _test_id: True
    only = set(job["only"])
    return lambda test_id: test_id in only or any(test_id[: at.start()] in only for at in _JOINT.finditer(test_id))


def _code_of(function: object) -> CodeType | None:
    try:
        code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    except ValueError:
        return None
    return code if isinstance(code, CodeType) else None
