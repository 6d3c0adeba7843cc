"""Repeating a candidate's pass in a fork of its own, and measuring what ranks it among others."""

from __future__ import annotations

import signal
import sys
from dis import findlinestarts
from types import CodeType, FrameType
from typing import Any

from .batch import AFTER_A_PASS, Batch
from .budget import Budget
from .channel import Json, cpu_time, now
from .forks import Note
from .plan import FIRST_RUN_SECONDS, STOPPED, Plan, Planned
from .swap import all_codes

_REPEATS = 8


def confirm(batch: Batch, plan: Plan) -> Json:
    """Of the batch's first candidate."""
    notes, _ = plan.fork(lambda note, budget: _confirm(batch, plan, note, budget))
    reply: Json = {"event": "confirmed", "passed": False, "unreached": None, "mended": 0}
    for note in notes:
        if "timed" in note:
            plan.also_red[note["timed"]].note_a_pass(note["seconds"])
        elif "unreached_before" in note:
            plan.unreached[_changed_functions(batch)] = note["unreached_before"]
        else:
            reply.update(note)
    if reply["unreached"] is not None:
        reply["unreached"] -= plan.unreached.get(_changed_functions(batch), 0)
    return reply


def _changed_functions(batch: Batch) -> tuple[tuple[str, int], ...]:
    return tuple((place["file"], place["lines"][0]) for place in batch.places_of(0))


def _confirm(batch: Batch, plan: Plan, note: Note, budget: Budget) -> None:
    codes, guards, scale = batch.install(0), batch.guards_of(0), batch.scale * AFTER_A_PASS * 2
    tests = [*plan.targets, *guards]
    started, until, repeats = now(), cpu_time() + 0.02, 0
    while repeats == 0 or (repeats < _REPEATS and not plan.isolate and cpu_time() < until):
        if repeats and now() > started + 1:
            break
        if any(target.run(budget, scale) is not None for target in plan.targets):
            return
        repeats += 1
    once = (now() - started) / repeats + sum(guard.seconds for guard in guards)
    note({"passed": True})
    _count_the_mended(plan, note, budget)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, 0.1 + 5 * once)
    note({"unreached": _unreached(codes, tests)})
    ends = all(target.unpatched[0] != STOPPED for target in plan.targets)
    if ends and _changed_functions(batch) not in plan.unreached:
        note({"unreached_before": _unreached(batch.restore(0), tests)})


def _count_the_mended(plan: Plan, note: Note, budget: Budget) -> None:
    mended = 0
    for position, test in enumerate(plan.also_red):
        # Only its time to fail is known, and a pass may take far longer.
        test.seconds += 0 if test.has_passed else plan.lead.seconds + FIRST_RUN_SECONDS
        began = now()
        if test.run(budget, AFTER_A_PASS) is None:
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
