"""Asking a reference revision about more inputs than the tests have, and comparing candidates with its answers."""

from __future__ import annotations

import base64
import inspect
import pickle
import sys
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from ..calls import Place, frozen_call, quietly, replay
from ..channel import Json, now, printable
from ..forks import Note, in_fork
from ..plan import Plan
from ..project import Project
from ..sampling import sample
from ..suite import Case, Stopped, time_limit
from ..swap import Unit
from ..variation import vary

_WANTED_INPUTS, _MOST_SEEDS, _LINES = 150, 60, 300_000
_SEED = 7
_ON_A_CANDIDATE, _MOST_TIMEOUTS = 0.03, 3


def consult(request: Json, cases: dict[str, Case], project: Project) -> Json:
    """On the reference: varies the calls that the tests make to the suspects, and notes what comes back."""

    def work(note: Note) -> None:
        quietly(request["seconds"] + 1)
        modules = dict(project.modules())
        tests = [cases[test] for test in request["tests"] if test in cases]
        seeds = _calls_to([Place(**place) for place in request["functions"]], tests, modules, request["seconds"])
        answered = (found for found in sample(vary(seeds, _SEED), _LINES, modules) if found[2] is not None)
        for _, frozen, outcome in islice(answered, _WANTED_INPUTS):
            note({"call": base64.b64encode(frozen).decode(), "outcome": outcome})

    return {"event": "consulted", "inputs": in_fork(project.tree, work)[0]}


def compare(request: Json, plan: Plan) -> Json:
    """Today: for each candidate, the inputs on which it differs from the reference. None if it cannot be swapped in."""
    units = [Unit(unit, plan.live) for unit in request["units"]]
    modules = dict(plan.project.modules())

    def work(swaps: list[tuple[int, str]], note: Note) -> None:
        quietly(2)
        plan.live.clear_caches()
        for unit, source in swaps:
            units[unit].install(source)
        note(_differences(request["inputs"], modules))

    notes = [in_fork(plan.project.tree, lambda note: work(swaps, note))[0] for swaps in request["candidates"]]  # noqa: B023
    return {"event": "compared", "candidates": [found[0] if found else None for found in notes]}


def _differences(inputs: list[Json], modules: dict[str, Any]) -> Json:
    differing, examples, timeouts = [], [], 0
    for position, entry in enumerate(inputs):
        frozen, began = base64.b64decode(entry["call"]), now()
        outcome = replay(frozen, modules, _ON_A_CANDIDATE) if timeouts < _MOST_TIMEOUTS else None
        timeouts += outcome is None and now() - began >= _ON_A_CANDIDATE
        if outcome != entry["outcome"]:
            differing.append(position)
            place, arguments = pickle.loads(frozen)
            call = f"{place.__name__}({', '.join(map(repr, arguments.values()))})"
            examples.append(f"`{call}` {_in_words(outcome)}, where the reference {_in_words(entry['outcome'])}")
    return {"differing": differing, "example": printable(min(examples, key=len, default=""), 300)}


def _in_words(outcome: str | None) -> str:
    return "fails" if outcome is None else outcome if outcome.startswith("raises ") else f"gives {outcome}"


def _calls_to(places: list[Place], tests: list[Case], modules: dict[str, Any], seconds: float) -> list[bytes]:
    """Arguments are numbered where they can be, as parameters may have been renamed."""
    watched: dict[CodeType, tuple[Place, inspect.Signature]] = {}
    for place in places:
        function = place.find(modules)
        if code := getattr(inspect.unwrap(function), "__code__", None):
            watched[code] = place, inspect.signature(function)
    calls: dict[bytes, None] = {}

    def watch(frame: FrameType, _event: str, _argument: object) -> None:
        code = frame.f_code
        if code not in watched or len(calls) >= _MOST_SEEDS or (frame.f_back and frame.f_back.f_code is code):
            return
        if frozen := frozen_call(*watched[code], frame):
            calls[frozen] = None

    try:
        with time_limit(seconds):
            for test in tests:
                sys.settrace(watch)
                test.run()
    except Stopped:
        pass
    sys.settrace(None)
    return list(calls)
