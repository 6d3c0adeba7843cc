"""Which tests screen a candidate, how each is called, and what each does unpatched."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable

from . import assertions
from .budget import Budget
from .channel import Json, cpu_time, now
from .failure import line_reached
from .forks import Note, in_fork, leave
from .project import Project
from .suite import Case, Stopped
from .swap import LiveFunctions

FIRST_RUN_SECONDS = 0.02
_REPEATS, _REPEAT_SECONDS = 20, 0.02
_FRESH_REPEATS, _FRESH_REPEAT_SECONDS = 20, 2.0
_REVERSAL_SECONDS = 0.3
STOPPED = "Stopped"


def quieten() -> None:
    """For a fork whose output nobody reads."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    warnings.simplefilter("always")
    assertions.silence()


class Planned:
    def __init__(self, description: Json, case: Case) -> None:
        self.case = case
        self.steps: int = description["steps"]
        self.seconds: float = description["seconds"]
        self.unpatched: list[object] = [description["kind"], description["line"]]
        self.line: int = description["line"]
        self.has_passed = False
        try:
            self.call = case.find_shortcut() or case.run
        except Exception:
            self.call = case.run  # The shortcut reads pytest's internals, which may have moved.

    @property
    def direct(self) -> bool:
        return self.call is not self.case.run

    @property
    def dies(self) -> bool:
        """Whether, unpatched, it has to be stopped or ends its process."""
        return self.unpatched[0] in (STOPPED, "Crash")

    def run(self, budget: Budget, scale: int, more_seconds: float = 0) -> BaseException | None:
        return budget.run(self.call, self.steps * scale, self.seconds + more_seconds, self.case.filename, self.line)

    def note_a_pass(self, seconds: float) -> None:
        """For a test that is red unpatched."""
        self.has_passed, self.seconds = True, max(self.seconds, seconds)

    def start(self, budget: Budget, scale: int) -> None:
        """For a run that is already under way."""
        budget.start(self.steps * scale, self.seconds, self.case.filename, self.line)

    def advance(self, error: BaseException) -> float:
        """How much further than unpatched it got before it failed, from 0 to just under 1."""
        lines = line_reached(error, self.case.filename) - self.line
        if lines == 0 and isinstance(error, AssertionError) and self.unpatched[0] != "AssertionError":
            return 0.05
        return lines / (lines + 3) if lines > 0 and self.line else 0.0

    def signature(self, error: BaseException | None) -> list[object]:
        if error is None or isinstance(error, Stopped):
            return [error and STOPPED, 0]
        return [type(error).__name__, line_reached(error, self.case.filename)]


class Plan:
    def __init__(self, request: Json, cases: dict[str, Case], project: Project, live: LiveFunctions) -> None:
        self.project, self.live = project, live
        self.targets = [Planned(test, cases[test["id"]]) for test in request["targets"]]
        self.guards = {i: Planned(t, cases[t["id"]]) for i, t in enumerate(request["guards"]) if t["id"] in cases}
        self.also_red = [Planned(test, cases[test["id"]]) for test in request["also_red"] if test["id"] in cases]
        self.scenarios = {test for generated in request["generated"] for test in generated["tests"]}
        first = request["first"]
        self.first = Planned(first, cases[first["id"]]) if first else None
        """A scenario that makes just the call at which the first target fails."""
        self.isolate: bool = request["isolate"]
        """Whether each candidate needs a fork of its own."""
        self.unreached: dict[tuple[tuple[str, int], ...], int] = {}
        """By the functions that a candidate changes, how many of their unpatched lines no test runs."""

    @property
    def lead(self) -> Planned:
        """The test that shows whether unpatched code still does what it did. Mutants are tried with no target."""
        return self.targets[0] if self.targets else next(iter(self.guards.values()))

    def fork(self, work: Callable[[Note, Budget], None]) -> tuple[list[Json], int]:
        """Runs `work` in a quiet fork."""

        def prepared(note: Note) -> None:
            quieten()
            work(note, Budget(self.project, leave))

        return in_fork(self.project.tree, prepared)

    def calibrate(self) -> Json:
        """The control run: checks that unpatched tests do here what they were seen to do."""
        tests = [*self.targets, *self.guards.values(), *filter(None, [self.first])]
        odd, steady = self._check(tests)
        if retry := [test for test in odd if test.direct]:
            for test in retry:
                test.call = test.case.run
            odd = {**{t: s for t, s in odd.items() if t not in retry}, **self._check(retry)[0]}
        self.guards = {index: guard for index, guard in self.guards.items() if guard not in odd}
        if self.first and (self.first in odd or not steady or 2 * self.first.seconds > self.targets[0].seconds):
            self.first = None
        self._drop_dependent_guards()
        if not self.targets:
            self.isolate |= not steady
            return {"trouble": None if self.guards else "differs"}
        for target in self.targets:
            if target in odd:
                return {"trouble": "passes" if odd[target][0] is None else "differs", "test": target.case.id}
        if not steady:
            self.isolate = True
            return self._repeat_in_fresh_forks(self.targets[0])
        return {"trouble": None}

    def _drop_dependent_guards(self) -> None:
        """A candidate meets only some of the guards, so one that needs another to run first would reject it."""
        backwards = list(self.guards.values())[::-1]

        def run_all(note: Note, budget: Budget) -> None:
            for guard in backwards:
                note({"same": guard.signature(guard.run(budget, 1)) == guard.unpatched})

        if len(backwards) > 1 and sum(guard.seconds for guard in backwards) < _REVERSAL_SECONDS:
            failed = [guard for guard, note in zip(backwards, self.fork(run_all)[0]) if not note["same"]]
            self.guards = {index: guard for index, guard in self.guards.items() if guard not in failed}

    def _check(self, tests: list[Planned]) -> tuple[dict[Planned, list[object]], bool]:
        """Gives the tests that did something else, and whether the first target repeats itself."""
        odd: dict[Planned, list[object]] = {}
        waiting = list(tests)
        while True:
            notes, _ = self.fork(lambda note, budget: self._run_all(waiting, note, budget))
            for note in notes:
                if "steady" in note:
                    return odd, note["steady"]
                test = waiting.pop(0)
                test.seconds = note["seconds"]
                if note["signature"] != test.unpatched:
                    odd[test] = note["signature"]
            if not waiting:
                return odd, self.lead.dies
            died = waiting.pop(0)
            if not died.dies:
                odd[died] = ["Crash", 0]

    def _run_all(self, tests: list[Planned], note: Note, budget: Budget) -> None:
        for test in tests:
            self.live.clear_caches()
            if test.unpatched[0] == STOPPED:
                note({"signature": test.unpatched, "seconds": 0.0 if test.direct else 0.002})
                continue
            test.seconds += FIRST_RUN_SECONDS
            started = now()
            signature = test.signature(test.run(budget, 1))
            note({"signature": signature, "seconds": now() - started})
        # Processor time, so that a loaded machine repeats as often and misses no more flaky tests.
        first, until, latest = self.lead, cpu_time() + _REPEAT_SECONDS, now() + _FRESH_REPEAT_SECONDS
        steady, repeats = True, 0
        while steady and repeats < _REPEATS and (repeats < 3 or (cpu_time() < until and now() < latest)):
            self.live.clear_caches()
            steady, repeats = first.signature(first.run(budget, 1)) == first.unpatched, repeats + 1
        note({"steady": steady})

    def _repeat_in_fresh_forks(self, target: Planned) -> Json:
        """Tells a test that is flaky from one that only minds being run twice in a process."""
        until, trouble = now() + _FRESH_REPEAT_SECONDS, None
        for _ in range(_FRESH_REPEATS):
            notes, _ = self.fork(lambda note, budget: note({"is": target.signature(target.run(budget, 1))}))
            if notes and notes[0]["is"][0] is None:
                return {"trouble": "passes", "test": target.case.id}
            if not notes or notes[0]["is"] != target.unpatched:
                trouble = "differs"
            if now() > until:
                break
        return {"trouble": trouble, "test": target.case.id}
