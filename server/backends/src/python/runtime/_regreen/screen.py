"""Trying candidates on the planned tests, many to a fork."""

from __future__ import annotations

import math
import signal
import sys
from dis import findlinestarts
from types import CodeType, FrameType
from typing import Any

from .budget import Budget
from .channel import Json, cpu_time, now
from .forks import Note, leave
from .plan import FIRST_RUN_SECONDS, STOPPED, Plan, Planned
from .priming import Priming, Start
from .staging import Stage, Swaps
from .state import State
from .suite import Stopped
from .swap import Unit, Unswappable, all_codes

_PASSED = {"is": "passed"}
_OVER_BUDGET, _OVER_BUDGET_LATER = ({"is": "over_budget", "has_advanced": it} for it in (False, True))
_INVALID, _UNSWAPPABLE, _FAILED = {"is": "invalid"}, {"is": "unswappable"}, {"is": "failed", "progress": 0.0}
_KEEPS_STATE = {"keeps_state": True}
_LEFT, _GAVE_UP, _ADVANCED = {"left": True}, {"gave_up": True}, {"advanced": True}
_FAILED_FIRST, _VETOED = {**_FAILED}, {"is": "vetoed"}
_AFTER_A_PASS = 10
"""How many times the steps a candidate gets once it has passed a target."""
_CONFIRMATIONS = 8
_QUICK = 0.01


class Batch:
    """The candidates of one request, and the functions that they change."""

    def __init__(self, request: Json, plan: Plan, state: State, priming: Priming, stage: Stage) -> None:
        self._plan, self._state, self._priming, self._stage = plan, state, priming, stage
        self._ruled_out: set[int] = set()
        self._places: list[Json] = request["units"]
        self._scale: int = request["scale"]
        self._candidates: list[Swaps] = request["candidates"]
        self._units = [Unit(unit, plan.live) for unit in request["units"]]
        self._guards = [[plan.guards[i] for i in unit["guards"] if i in plan.guards] for unit in request["units"]]

    def screen(self, request: Json) -> Json:
        """Gives a verdict for as many candidates as the time allows, then checks the unpatched code."""
        until = now() + request["seconds"]
        if self._scale == 1 and (found := self._stage.rule_out(request)):
            until, (self._ruled_out, count) = math.inf, found
            self._candidates = self._candidates[:count]
        also_failed = [at for at in self._ruled_out if at >= len(self._candidates)]
        return {"event": "screened", "also_failed": also_failed, **self._screen_the_rest(until)}

    def _screen_the_rest(self, until: float) -> Json:
        verdicts: list[Json] = []
        if self._ruled_out and self._ruled_out >= set(range(len(self._candidates))):
            return {"verdicts": [_FAILED] * len(self._candidates), "control": "same"}
        while True:
            notes, ended_by = self._plan.fork(
                lambda note, budget: self._screen_from(len(verdicts), until, note, budget), _GAVE_UP
            )
            verdicts.extend(note for note in notes if "is" in note)
            self._plan.first = None if _KEEPS_STATE in notes else self._plan.first
            if _LEFT in notes:
                self._priming.note_an_unclean_run()
            controls = [note["control"] for note in notes if "control" in note]
            if controls or (not notes and len(verdicts) == len(self._candidates)):
                dies = self._plan.lead.unpatched[0] in (STOPPED, "Crash")
                control = controls[1] if len(controls) > 1 else "same" if dies and controls else "differs"
                return {"verdicts": verdicts, "control": control}
            if _LEFT not in notes and len(verdicts) < len(self._candidates):
                is_over = ended_by == signal.SIGPROF or _GAVE_UP in notes
                has_advanced = _ADVANCED in notes[-2:] and "is" not in notes[-1]
                verdicts.append(_FAILED if not is_over else _OVER_BUDGET_LATER if has_advanced else _OVER_BUDGET)

    def _screen_from(self, first: int, until: float, note: Note, budget: Budget) -> None:
        is_primed = first < len(self._candidates) and self._may_be_primed(first)
        if is_primed:
            self._priming.prime(budget)
        clean = self._state.fingerprint()
        budget.on_advance = lambda: note(_ADVANCED)
        judges = self._plan.targets or list(self._plan.guards.values())
        for index in range(first, len(self._candidates)):
            if index and now() > until:
                break
            if index in self._ruled_out:
                note(_FAILED)
                continue
            if is_primed and not self._may_be_primed(index):
                note(_LEFT)
                leave()
            verdict = self._try(self._candidates[index], budget)
            is_clean = clean is not None and self._state.fingerprint() == clean
            # Once a candidate keeps state, the calls that the first screen leaves out could matter.
            note(_KEEPS_STATE if verdict is _FAILED_FIRST and not is_clean else verdict)
            # An exception thrown into the runner's own code may have left it half-way.
            upset = verdict["is"] == "over_budget" and not all(test.direct for test in judges)
            if self._plan.isolate or upset or not is_clean:
                note(_LEFT)
                leave()
        note({"control": "running"})
        note({"control": self._control(budget)})

    def _may_be_primed(self, candidate: int) -> bool:
        return self._priming.suits([self._places[unit] for unit, _ in self._candidates[candidate]])

    def _control(self, budget: Budget) -> str:
        self._plan.live.clear_caches()
        quick_guard = [guard for guard in list(self._plan.guards.values())[:1] if guard.seconds < _QUICK]
        for test in (self._plan.lead, *quick_guard):
            hangs = test.unpatched[0] == STOPPED
            test.seconds += 0 if hangs else 0.01
            signature = test.signature(test.run(budget, 1))
            if signature != test.unpatched:
                return "passes" if signature[0] is None else "differs"
        return "same"

    def _install(self, swaps: Swaps) -> list[CodeType]:
        self._plan.live.clear_caches()
        return [self._units[unit].install(source) for unit, source in swaps]

    def _try(self, swaps: Swaps, budget: Budget) -> Json:
        try:
            self._install(swaps)
            return self._judge(swaps, budget)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return _INVALID
        except Unswappable:
            return _UNSWAPPABLE
        finally:
            for unit, _ in swaps:
                self._units[unit].restore()

    def _judge(self, swaps: Swaps, budget: Budget) -> Json:
        progress: float | None = None
        if self._scale == 1 and (first := self._plan.first) is not None:
            error = first.run(budget, 1)
            if isinstance(error, (Stopped, MemoryError)):
                return _OVER_BUDGET
            if error is not None and first.advance(error) <= 0:
                return _FAILED_FIRST
        for passed, target in enumerate(self._plan.targets):
            error = target.run(budget, self._scale * (_AFTER_A_PASS if passed else 1))
            if isinstance(error, (Stopped, MemoryError)):
                return _OVER_BUDGET_LATER if passed or budget.has_advanced else _OVER_BUDGET
            if error is None and passed == 0:
                budget.on_advance()
            if error is not None:
                progress = passed + target.advance(error)
                if progress <= 0:
                    return _FAILED
                break
        for unit, _ in swaps:
            # The order is the one that the control run checked: tests may depend on it.
            for guard in self._guards[unit]:
                if progress is not None and guard.unpatched[0] is not None:
                    continue  # Half a patch need not mend a scenario that is red without it.
                error = guard.run(budget, max(self._scale, 3) if progress is None else 1)
                if error is not None and progress is not None:
                    return _FAILED
                if isinstance(error, Stopped):
                    return _OVER_BUDGET
                if error is not None:
                    return _VETOED if guard.case.id in self._plan.scenarios else _FAILED
        return _PASSED if progress is None else {"is": "failed", "progress": progress}

    def confirm(self) -> Json:
        """Repeats a pass in a fork of its own, and measures what ranks it among others."""
        notes, _ = self._plan.fork(self._confirm)
        reply: Json = {"event": "confirmed", "passed": False, "unreached": None, "mended": 0}
        for note in notes:
            if "timed" in note:
                self._plan.also_red[note["timed"]].note_a_pass(note["seconds"])
            elif "unreached_before" in note:
                self._plan.unreached[self._changed_functions()] = note["unreached_before"]
            else:
                reply.update(note)
        if reply["unreached"] is not None:
            reply["unreached"] -= self._plan.unreached.get(self._changed_functions(), 0)
        return reply

    def _changed_functions(self) -> tuple[Start, ...]:
        return tuple((self._places[unit]["file"], self._places[unit]["lines"][0]) for unit, _ in self._candidates[0])

    def _confirm(self, note: Note, budget: Budget) -> None:
        swaps, scale = self._candidates[0], self._scale * _AFTER_A_PASS * 2
        codes = self._install(swaps)
        guards = [guard for unit, _ in swaps for guard in self._guards[unit]]
        tests = [*self._plan.targets, *guards]
        started, until, repeats = now(), cpu_time() + 0.02, 0
        while repeats == 0 or (repeats < _CONFIRMATIONS and not self._plan.isolate and cpu_time() < until):
            if repeats and now() > started + 1:
                break
            if any(target.run(budget, scale) is not None for target in self._plan.targets):
                return
            repeats += 1
        once = (now() - started) / repeats + sum(guard.seconds for guard in guards)
        note({"passed": True})
        self._count_the_mended(note, budget)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, 0.1 + 5 * once)
        note({"unreached": _unreached(codes, tests)})
        ends = all(target.unpatched[0] != STOPPED for target in self._plan.targets)
        if ends and self._changed_functions() not in self._plan.unreached:
            originals = [self._units[unit].restore() for unit, _ in swaps]
            note({"unreached_before": _unreached(list(filter(None, originals)), tests)})

    def _count_the_mended(self, note: Note, budget: Budget) -> None:
        mended = 0
        for position, test in enumerate(self._plan.also_red):
            # Only its time to fail is known, and a pass may take far longer.
            test.seconds += 0 if test.has_passed else self._plan.lead.seconds + FIRST_RUN_SECONDS
            began = now()
            if test.run(budget, _AFTER_A_PASS) is None:
                mended += 1
                note({"mended": mended})
                note({"timed": position, "seconds": now() - began})


def _unreached(codes: list[CodeType], tests: list[Planned]) -> int:
    """How many lines of these functions no test runs."""
    waiting = {
        id(code): {line for _, line in findlinestarts(code) if line and line != code.co_firstlineno}
        for outer in codes
        for code in all_codes(outer)
    }

    def trace(frame: FrameType, _event: str, _argument: object) -> Any:
        lines = waiting.get(id(frame.f_code))
        if not lines:
            frame.f_trace_lines = False
            return None
        lines.discard(frame.f_lineno)
        return trace

    sys.settrace(trace)
    for test in tests:
        if any(waiting.values()):
            test.call()
    sys.settrace(None)
    return sum(map(len, waiting.values()))
