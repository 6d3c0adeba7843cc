"""Lazy set-up, such as a table built at first use, changes data and so would cost every candidate a fork.

A fork that has run the unpatched target once is past it, and can try many candidates, as long as none of them changes
a function that the set-up calls.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from types import FrameType

from .budget import Budget
from .channel import Json
from .forks import Note
from .plan import Plan
from .state import State

Start = tuple[str, int]
"""The file and the line at which one of the project's functions begins."""

_UNCLEAN_RUNS = 3
_SCALE = 40


class Priming:
    def __init__(self, plan: Plan, state: State) -> None:
        self._plan, self._state = plan, state
        self._unclean_runs = 0
        self._set_up: list[Start] | None = None
        """Where each function begins that the first run calls more or less often than the next."""

    def note_an_unclean_run(self) -> None:
        self._unclean_runs += 1
        if self._unclean_runs == _UNCLEAN_RUNS and not self._plan.lead.dies:
            notes, _ = self._plan.fork(self._compare_two_runs)
            self._set_up = notes[0]["set_up"] if notes else None

    def suits(self, units: list[Json]) -> bool:
        return self._set_up is not None and not self._plan.isolate and not holds_any(units, self._set_up)

    def prime(self, budget: Budget) -> None:
        self._plan.live.clear_caches()
        self._plan.lead.run(budget, _SCALE)

    def _compare_two_runs(self, note: Note, budget: Budget) -> None:
        first, settled = calls_in(self._plan, lambda: self.prime(budget)), self._state.fingerprint()
        second = calls_in(self._plan, lambda: self.prime(budget))
        if settled is not None and self._state.fingerprint() == settled:
            note({"set_up": differing(first, second)})


def calls_in(plan: Plan, run: Callable[[], object]) -> Counter[Start]:
    calls: Counter[Start] = Counter()

    def count(frame: FrameType, event: str, _argument: object) -> None:
        if event == "call" and (path := plan.project.relative(frame.f_code.co_filename)):
            calls[path, frame.f_code.co_firstlineno] += 1

    sys.setprofile(count)
    run()
    sys.setprofile(None)
    return calls


def differing(first: Counter[Start], second: Counter[Start]) -> list[Start]:
    return [start for start in first + second if first[start] != second[start]]


def holds_any(units: list[Json], starts: Iterable[Start]) -> bool:
    return any(file == it["file"] and it["lines"][0] <= line <= it["lines"][1] for file, line in starts for it in units)
