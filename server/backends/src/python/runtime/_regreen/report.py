"""A cold run: the runner runs its tests, and each result is reported as it comes."""

from __future__ import annotations

import os
import signal
import sys
import tempfile
from collections.abc import Callable
from types import FrameType
from typing import Any

from . import channel
from .channel import Json, cpu_time, now
from .failure import describe, status_of
from .forks import set_aside
from .project import Project
from .suite import Case, Listener, Stopped, load


def collection_event(
    project: Project, cases: list[Case], errors: dict[str, BaseException], deselected: list[str]
) -> Json:
    return {
        "event": "collected",
        "tests": [case.describe() for case in cases],
        "errors": {file: describe(error, project) for file, error in errors.items()},
        "deselected": deselected,
        "strays": project.strays(),
    }


class Reporter(Listener):
    def __init__(self, job: Json, project: Project) -> None:
        self._project = project
        self._must_compile: list[str] = job["compile"]
        self._generated: list[Json] = job["generated"]
        self._to_ground: list[Json] = job["ground"]
        self._runs_own_tests: bool = job["only"] != []
        self._resume: Callable[[], bool] = lambda: False
        self._started: float | None = None
        self._stopped: Stopped | None = None
        self._cpu_before = 0.0
        if job["watch_sharing"]:
            _watch_sharing(project)

    def collecting(self) -> bool:
        for path in self._must_compile:
            try:
                with open(os.path.join(self._project.tree, path), "rb") as source:
                    compile(source.read(), path, "exec", dont_inherit=True)
            except (SyntaxError, ValueError) as error:
                channel.send({"event": "compiled", "error": f"{type(error).__name__}: {error}"})
                return False
        channel.send({"event": "compiled", "error": None})
        return True

    def collected(self, cases: list[Case], errors: dict[str, BaseException], deselected: list[str]) -> bool:
        # SIGURG is ignored by default, so regreen can send it to the whole process group.
        signal.signal(signal.SIGURG, self._stop_test)
        channel.send(collection_event(self._project, cases, errors, deselected))
        if self._generated and self._runs_own_tests:
            self._resume = set_aside(self._run_generated)
        return True

    def started(self, test_id: str) -> None:
        channel.send({"event": "started", "id": test_id})
        self._started, self._stopped, self._cpu_before = now(), None, cpu_time()

    def finished(self, test_id: str, error: BaseException | None) -> None:
        seconds, self._started = now() - (self._started or now()), None
        error = self._stopped or error
        failure = None if error is None else describe(error, self._project)
        result = {"id": test_id, "status": status_of(error), "seconds": seconds, "failure": failure}
        channel.send({"event": "finished", **result, "was_idle": cpu_time() - self._cpu_before < seconds / 20})

    def ran(self) -> None:
        """Generated tests run last, in a copy made before any test ran: neither kind can sway the other."""
        if not self._resume():
            self._run_generated()

    def _run_generated(self) -> None:
        channel.claim()
        for generated in self._generated:
            for case in load(generated, self.collect, self._project):
                self.started(case.id)
                self.finished(case.id, case.run())

    def done(self, complete: bool) -> None:
        strays = self._project.strays()
        if self._to_ground:
            from .grounding import ground

            channel.send(ground(self._to_ground, self._project))
        channel.send({"event": "done", "complete": complete, "strays": strays})

    def _stop_test(self, _signal: int, _frame: FrameType | None) -> None:
        if self._started is not None:
            self._stopped = Stopped("the test did not finish in time")
            raise self._stopped


def _watch_sharing(project: Project) -> None:
    """Reports the first use of a fixed port, or of a file that parallel runs would have in common."""
    private = (project.tree, os.path.dirname(tempfile.gettempdir()), "/dev/null")
    reported: list[str] = []

    def hook(event: str, details: tuple[Any, ...]) -> None:
        if reported or event not in ("socket.bind", "open"):
            return
        if event == "socket.bind" and isinstance(details[1], tuple):
            shared = f"port {details[1][1]}" if details[1][1] else ""
        else:
            path = details[0] if event == "open" else details[1]
            writes = event != "open" or details[2] & (os.O_WRONLY | os.O_RDWR)
            shared = os.fsdecode(path) if writes and not isinstance(path, int) else ""
            if not shared.startswith(("/", "\0")) or shared.startswith(private) or "__pycache__" in shared:
                return
            if shared[0] == "/" and not os.path.isdir(os.path.dirname(shared)):
                return
        if shared:
            reported.append(shared)
            channel.send({"event": "shared", "what": channel.printable(shared, 200)})

    sys.addaudithook(hook)
