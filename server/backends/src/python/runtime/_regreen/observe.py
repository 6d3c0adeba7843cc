"""Running unpatched tests with coverage. A test that hangs or crashes still gives its lines."""

from __future__ import annotations

import signal
import sys

from . import assertions
from .alarm import Alarm, seconds_waited
from .channel import Json, now, printable
from .failure import clues_of, describe, frames_of, line_reached, status_of
from .forks import Note, in_fork, in_place
from .project import Project
from .suite import Case, Stopped
from .tracer import Tracer, Variables
from .values import is_plain_data, neutral

_MOST_STEPS = 200_000
_PATIENCE_AFTER_A_HANG = 0.03
_MANY_TESTS = 10
_LONGEST_PRINTED = 20_000


def observe(request: Json, cases: dict[str, Case], project: Project) -> Json:
    deadline = now() + request["seconds"]
    waiting = [cases[test_id] for test_id in request["tests"] if test_id in cases]
    reply: Json = {"event": "observed", "tests": [], "scopes": {}, "types": {}, "names": [], "modules": []}
    reply["once"] = {}
    while waiting and now() < deadline:
        observer = _Observer(project, waiting, request, deadline)
        notes, ended_by = (in_place if request["in_place"] else in_fork)(project.tree, observer.run)
        lines: dict[str, dict[int, int]] = {}
        for kind, *content in notes:
            if kind == "line":
                lines.setdefault(content[0], {})[content[1]] = 0
            elif kind == "test":
                reply["tests"].append(content[0])
                waiting, lines = waiting[1:], {}
            else:
                reply.update(content[0])
                return reply
        if waiting:
            reply["tests"].append(_crash(waiting.pop(0), lines, ended_by))
    return reply


def _crash(case: Case, lines: dict[str, dict[int, int]], ended_by: int) -> Json:
    hung = ended_by == signal.SIGPROF
    how = f"was ended by {signal.Signals(ended_by).name}" if ended_by else "exited"
    failure: Json = {"kind": "Crash", "message": f"the test process {how}", "frames": [], "cause": None}
    return {"id": case.id, "status": "unfinished" if hung else "failed", "failure": failure, "lines": lines}


class _Observer:
    def __init__(self, project: Project, cases: list[Case], request: Json, deadline: float) -> None:
        self._project, self._cases, self._deadline = project, cases, deadline
        self._patience: float = request["patience"]
        self._patient: bool = request["patient"]
        self._variables = Variables(project) if request["variables"] else None
        self._most_steps = _MOST_STEPS
        self._names: set[str] = set()
        self._tracer = Tracer(project, 0)
        self._stopped: Stopped | None = None

    def run(self, note: Note) -> None:
        known_modules = set(sys.modules)
        assertions.watch()
        results = []
        for case in self._cases:
            if now() < self._deadline:
                results.append(self._observe(case, note))
                note(["test", results[-1]])
        summary: Json = {"names": list(self._names), "modules": [m for m in sys.modules if m not in known_modules]}
        if len(results) >= _MANY_TESTS and self._variables is None and results[0]["status"] == "passed":
            summary["once"] = self._run_only_once(results[0]["lines"])
        found = self._variables
        note(["end", {**summary, "scopes": found.scopes, "types": found.types.table} if found else summary])

    def _run_only_once(self, first: dict[str, dict[int, int]]) -> dict[str, dict[int, int]]:
        """Repeats the first test, last of all so that it disturbs no other."""
        again = self._observe(self._cases[0], lambda _: None)
        if again["status"] != "passed" or again["steps"] is None:
            return {}
        return {path: dict.fromkeys(set(lines) - set(again["lines"].get(path, ())), 0) for path, lines in first.items()}

    def _observe(self, case: Case, note: Note) -> Json:
        tracer = self._tracer = Tracer(self._project, self._most_steps, case.filename)
        tracer.variables = self._variables
        tracer.on_new_line = lambda path, line: note(["line", path, line])
        self._stopped = None
        alarm = Alarm(self._patience, 0.1)
        signal.signal(signal.SIGALRM, lambda *_: self._stop() if alarm.is_due() else None)
        signal.setitimer(signal.ITIMER_PROF, self._patience * 2 + 1)
        waited = seconds_waited()
        alarm.start()
        started = now()
        tracer.start()
        try:
            error = case.run()
        except BaseException as escaped:
            error = escaped
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_PROF, 0)
            tracer.stop()
        error = self._stopped or error
        self._names.update(name for code in tracer.codes for name in code.co_names)
        result = {"id": case.id, "status": status_of(error), "seconds": now() - started, "lines": tracer.lines}
        result["waited"] = seconds_waited() - waited
        result["steps"] = tracer.steps if tracer.complete else None
        if error is not None:
            result.update(self._clues(error, case, tracer), calls=tracer.calls())
        if self._stopped and not self._patient:
            self._patience, self._most_steps = _PATIENCE_AFTER_A_HANG, _MOST_STEPS // 10
        return result

    def _clues(self, error: BaseException, case: Case, tracer: Tracer) -> Json:
        if self._variables is not None:
            for frame, _ in list(frames_of(error))[-8:]:
                self._variables.record(frame)
        compared = assertions.compared(error)
        clues = {
            "compared": [neutral(value) for value in compared],
            "printed": [printable(repr(value), _LONGEST_PRINTED) for value in compared if is_plain_data(value)],
            "expected_exception": tracer.expected_exception,
            **clues_of(error, self._project),
        }
        line = line_reached(error, case.filename)
        return {"failure": {**describe(error, self._project), "clues": clues}, "line_reached": line}

    def _stop(self) -> None:
        self._stopped = Stopped("the test did not finish in time")
        raise self._stopped
