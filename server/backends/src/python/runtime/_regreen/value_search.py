"""Forcing one expression to the values that make the targets pass, and recording what was in scope.

regreen then builds an expression that yields those values.
"""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from . import assertions
from .budget import Budget
from .channel import Json, now
from .failure import line_reached, line_running
from .forks import Note
from .plan import Plan, Planned
from .suite import Stopped
from .swap import Unit
from .values import neutral

HOOK = "__regreen__"
_STEPS = 3_000_000
"""What all attempts together may cost, each counted as the steps that its test is allowed."""
_BACKSTOP_SECONDS = 2.0
_MOST_ROWS_PER_TEST, _MOST_GUARDS, _MOST_FLIPS, _MOST_ROUNDS = 120, 20, 16, 16
_RAISED = object()

Moment = tuple[int, int]
"""An evaluation of the expression: the test's line at the time, and its number within that line."""
Forcing = dict[Moment, Any]
EVERY = -1


def search_values(request: Json, plan: Plan, note: Note, budget: Budget) -> None:
    """In a fork."""
    unit, hooked = Unit(request["unit"], plan.live), f"{HOOK}(lambda: ({request['expression']}))"
    unit.install(request["source"].replace(HOOK, hooked, 1))
    _ValueSearch(request, plan, budget).search(note)
    unit.restore()


class _ValueSearch:
    def __init__(self, request: Json, plan: Plan, budget: Budget) -> None:
        self._plan, self._budget = plan, budget
        self._is_condition: bool = request["condition"]
        self._terms = [compile(term, "<term>", "eval") for term in request["terms"]]
        self._guards = [plan.guards[i] for i in request["unit"]["guards"] if i in plan.guards][:_MOST_GUARDS]
        self._forcing: Forcing = {}
        self._naturals: dict[int, list[Any]] = {}
        self._rows: list[Json] | None = None
        self._filename = ""
        self._steps_left, self._until = _STEPS, now() + _BACKSTOP_SECONDS
        setattr(builtins, HOOK, self._evaluate)

    def search(self, note: Note) -> None:
        forcings = [(target, self._mend(target)) for target in self._plan.targets]
        if forcings[0][1] is None:
            return
        rows: list[Json] = []
        for test, forcing in [*forcings, *((guard, {}) for guard in self._guards)]:
            if forcing is not None:
                self._rows = []
                if self._run(test, forcing, scale=200) is None:
                    rows.extend(self._rows)
        note({"rows": rows})

    def _mend(self, target: Planned) -> Forcing | None:
        """Forces the failing line of the test to pass, then the next one that fails, and so on."""
        forcing: Forcing = {}
        error = self._run(target, forcing)
        for _ in range(_MOST_ROUNDS):
            if error is None:
                return forcing
            line = line_reached(error, target.case.filename)
            evaluated = next(reversed(self._naturals), None)
            if evaluated is None:
                return None
            for attempt in self._attempts(evaluated, self._naturals[evaluated], assertions.compared(error)):
                if self._steps_left <= 0 or now() > self._until:
                    return None
                self._steps_left -= target.steps
                error = self._run(target, {**forcing, **attempt})
                moved = error and not isinstance(error, Stopped) and line_reached(error, self._filename) > line
                if error is None or moved:
                    forcing.update(attempt)
                    break
            else:
                return None
        return None

    def _attempts(self, line: int, naturals: list[Any], compared: list[Any]) -> Iterator[Forcing]:
        count = len(naturals)
        if self._is_condition:
            for index in range(count - 1, max(-1, count - 1 - _MOST_FLIPS), -1):
                yield {(line, index): naturals[index] is _RAISED or not naturals[index]}
            yield {(line, EVERY): True}
            yield {(line, EVERY): False}
            return
        for index in dict.fromkeys((0, count - 1)):
            natural = naturals[index]
            values = list(compared)
            if type(natural) in (int, float):
                values += [natural + 1, natural - 1, -natural, 0]
                if len(compared) == 2 and all(type(value) in (int, float) for value in compared):
                    values += [natural + compared[1] - compared[0], natural + compared[0] - compared[1]]
            elif type(natural) is bool:
                values.append(not natural)
            yield from ({(line, index): value} for value in values)

    def _run(self, test: Planned, forcing: Forcing, scale: int = 3) -> BaseException | None:
        self._forcing, self._naturals, self._filename = forcing, {}, test.case.filename
        self._plan.live.clear_caches()
        return test.run(self._budget, scale)

    def _evaluate(self, expression: Callable[[], Any]) -> Any:
        frame = sys._getframe(1)
        line = line_running(frame, self._filename)
        naturals = self._naturals.setdefault(line, [])
        index = len(naturals)
        naturals.append(_RAISED)
        moment = (line, index) if (line, index) in self._forcing else (line, EVERY)
        forced = moment in self._forcing
        wanted = self._rows is not None and (forced or len(self._rows) < _MOST_ROWS_PER_TEST)
        terms = self._term_values(frame) if wanted else []
        try:
            value = naturals[index] = bool(expression()) if self._is_condition else expression()
        except Exception:
            if not forced:
                raise
            value = _RAISED
        chosen = self._forcing[moment] if forced else value
        if wanted and self._rows is not None:
            was = None if value is _RAISED else neutral(value)
            self._rows.append({"terms": terms, "was": was, "wanted": neutral(chosen)})
        return chosen

    def _term_values(self, frame: FrameType) -> list[object]:
        values: list[object] = []
        for term in self._terms:
            try:
                values.append(neutral(eval(term, frame.f_globals, frame.f_locals)))
            except Exception:
                values.append(None)
        return values
