"""Repeating a pass in a fork that no failing candidate has touched, and measuring what ranks it among others."""

from __future__ import annotations

import signal
import sys
from dis import findlinestarts
from types import CodeType, FrameType
from typing import Any

from .batch import AFTER_A_PASS, Batch
from .budget import Budget
from .channel import Json, cpu_time, now
from .forks import KeptFork, Note, leave
from .plan import FIRST_RUN_SECONDS, STOPPED, Plan, Planned
from .swap import all_codes

_REPEATS = 8


def confirm(request: Json, plan: Plan, fork: KeptFork) -> Json:
    """Of the request's first candidate. `fork` is one for `repeat_a_pass`."""
    changed = _changed_functions(request)
    notes, _ = fork.ask({**request, "is_measured": changed in plan.unreached})
    reply: Json = {"event": "confirmed", "passed": False, "unreached": None, "mended": 0}
    for note in notes:
        if "timed" in note:
            plan.also_red[note["timed"]].note_a_pass(note["seconds"])
        elif "unreached_before" in note:
            plan.unreached[changed] = note["unreached_before"]
        else:
            reply.update(note)
    if reply["unreached"] is not None:
        reply["unreached"] -= plan.unreached.get(changed, 0)
    return reply


def _changed_functions(request: Json) -> tuple[tuple[str, int], ...]:
    places = (request["units"][unit] for unit, _ in request["candidates"][0])
    return tuple((place["file"], place["lines"][0]) for place in places)


def repeat_a_pass(order: Json, plan: Plan, note: Note, budget: Budget) -> None:
    batch = Batch(order, plan)
    codes, guards, scale = batch.install(0), batch.guards_of(0), batch.scale * AFTER_A_PASS * 2
    tests = [*plan.targets, *guards]
    started, until, repeats = now(), cpu_time() + 0.02, 0
    while repeats == 0 or (repeats < _REPEATS and not plan.isolate and cpu_time() < until):
        if repeats and now() > started + 1:
            break
        if any(target.run(budget, scale) is not None for target in plan.targets):
            leave()
        repeats += 1
    once = (now() - started) / repeats + sum(guard.seconds for guard in guards)
    note({"passed": True})
    _count_the_mended(plan, note, budget)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, 0.1 + 5 * once)
    note({"unreached": _unreached(codes, tests)})
    ends = all(target.unpatched[0] != STOPPED for target in plan.targets)
    unpatched = batch.restore(0)
    if ends and not order["is_measured"]:
        note({"unreached_before": _unreached(unpatched, tests)})
    signal.setitimer(signal.ITIMER_REAL, 0)


def _count_the_mended(plan: Plan, note: Note, budget: Budget) -> None:
    mended = 0
    for position, test in enumerate(plan.also_red):
        # Only its time to fail is known, and a pass may take far longer.
        more_seconds = 0 if test.has_passed else plan.lead.seconds + FIRST_RUN_SECONDS
        began = now()
        if test.run(budget, AFTER_A_PASS, more_seconds) is None:
            seconds = now() - began
            mended += 1
            test.note_a_pass(seconds)
            note({"mended": mended})
            note({"timed": position, "seconds": seconds})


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
