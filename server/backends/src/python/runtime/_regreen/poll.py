"""Running candidates on more inputs than the tests have, to see whether they behave alike."""

from __future__ import annotations

import base64
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from types import FrameType
from typing import Any
from zlib import crc32

from .calls import Place, frozen_call, quietly, replay
from .channel import Json, now, printable
from .forks import Note, in_fork
from .project import Project
from .results import results_in
from .sampling import sample
from .suite import Case, Stopped, time_limit
from .swap import LiveFunctions, Unit
from .variation import crossed, far_from, vary

_WANTED_INPUTS, _MOST_SEEDS, _LINES = 200, 60, 150_000
_WANTED_NEAR, _WANTED_FAR, _MOST_SMALLER = 120, 40, 40
_SEED = 11
_SECONDS, _SECONDS_AFTER_HANGS, _MOST_TIMEOUTS = 0.02, 0.003, 3
_LONGEST_OUTCOME = 60


class Poll:
    """Each candidate is a list of swaps. A worker that was started on a candidate needs none."""

    def __init__(self, request: Json, cases: dict[str, Case], project: Project, live: LiveFunctions | None) -> None:
        self._request, self._cases, self._project, self._live = request, cases, project, live
        self._units = [Unit(unit, live) for unit in request["units"] if live]

    def answer(self) -> Json:
        steps = {
            "around": self._around,
            "inputs": self._inputs,
            "outcomes": self._outcomes,
            "results": self._results,
            "smaller": self._smaller,
            "words": self._words,
        }
        step = steps[self._request["step"]]
        return {"event": "polled", "candidates": [self._with(swaps, step) for swaps in self._request["candidates"]]}

    def _with(self, swaps: list[tuple[int, str]], step: Callable[[], Iterator[object]]) -> list[object] | None:
        """None if the candidate cannot be swapped in."""

        def work(note: Note) -> None:
            quietly(2 + self._request["seconds"])
            if self._live:
                self._live.clear_caches()
            for unit, source in swaps:
                self._units[unit].install(source)
            note(None)
            for found in step():
                note(found)

        notes = in_fork(self._project.tree, work)[0]
        return notes[1:] if notes else None

    def _given(self) -> list[bytes]:
        return [base64.b64decode(call) for call in self._request["inputs"]]

    def _inputs(self) -> Iterator[Json]:
        """The tests' calls and variations of them, on which this candidate repeats itself."""
        tests, count, misfits = self._seeds(), 0, 0
        seeds = list(tests)
        for at, frozen, outcome in sample(vary(seeds, _SEED), _LINES, dict(self._project.modules())):
            misfits += outcome is None
            # Another candidate may cope with an input on which this one fails.
            if outcome is not None or misfits <= count // 4:
                count += 1
                distance = "own" if frozen in tests else "near"
                yield {"call": _text(frozen), "test": tests[seeds[at]], "seed": at, "distance": distance}
            if count == _WANTED_INPUTS:
                return

    def _around(self) -> Iterator[tuple[int, str, str]]:
        """Variations that draw on the given calls alone, each with its call's position and its distance."""
        seeds, modules = self._given(), dict(self._project.modules())
        kinds = {
            "near": (islice(vary(seeds, _SEED), len(seeds), None), _WANTED_NEAR),
            "crossed": (crossed(seeds), _WANTED_FAR),
            "far": (far_from(seeds), _WANTED_FAR),
        }
        for distance in self._request["distances"]:
            calls, most = kinds[distance]
            for at, frozen, _ in islice(sample(calls, _LINES // 2, modules), most):
                yield at, _text(frozen), distance

    def _seeds(self) -> dict[bytes, str]:
        """The calls by which the tests enter a changed file, and go on to run a changed function. Each has its test."""
        files, names, project = set(self._request["files"]), set(self._request["functions"]), self._project
        seeds: dict[bytes, str] = {}
        entry: bytes | None = None

        def watch(frame: FrameType, _event: str, _argument: object) -> None:
            nonlocal entry
            code, file = frame.f_code, project.relative(frame.f_code.co_filename)
            if file is None or file not in files or len(seeds) >= _MOST_SEEDS:
                return
            if not _is_within(frame) or (entry is None and code.co_name in names):
                entry = _call_in(frame, file) or (entry if code.co_flags & inspect.CO_GENERATOR else None)
            if entry and (code.co_name in names or not names):
                seeds.setdefault(entry, test.id)

        try:
            with time_limit(self._request["seconds"]):
                for test in self._tests():
                    sys.settrace(watch)
                    test.run()
        except Stopped:
            pass
        sys.settrace(None)
        return seeds

    def _tests(self) -> list[Case]:
        wanted = [self._cases[test] for test in self._request["tests"] if test in self._cases]
        return wanted or list(self._cases.values())

    def _results(self) -> Iterator[Json]:
        yield from results_in(self._tests(), self._request, self._project)

    def _outcomes(self) -> Iterator[str | None]:
        modules, timeouts = dict(self._project.modules()), 0
        for frozen in self._given():
            began = now()
            outcome = replay(frozen, modules, _SECONDS if timeouts < _MOST_TIMEOUTS else _SECONDS_AFTER_HANGS)
            timeouts += outcome is None and now() - began >= _SECONDS
            is_long = outcome is not None and len(outcome) > _LONGEST_OUTCOME
            yield outcome and (str(crc32(ascii(outcome).encode())) if is_long else printable(outcome, 1000))

    def _smaller(self) -> Iterator[str]:
        place, arguments = pickle.loads(self._given()[0])
        calls = [{**arguments, name: less} for name, value in arguments.items() for less in _lesser(value)]
        for call in sorted(calls, key=lambda call: len(repr(call)))[:_MOST_SMALLER]:
            yield _text(pickle.dumps((place, call)))

    def _words(self) -> Iterator[Json | None]:
        from .phrases import in_words

        modules = dict(self._project.modules())
        for frozen in self._given():
            try:
                with time_limit(5 * _SECONDS):
                    words = in_words(frozen, modules)
            except (Exception, Stopped):
                words = None
            yield words


def _text(frozen: bytes) -> str:
    return base64.b64encode(frozen).decode()


def _is_within(frame: FrameType) -> bool:
    """Whether code of the same file is among its nearest callers."""
    caller = frame.f_back
    for _ in range(6):
        if caller is None or caller.f_code.co_filename == frame.f_code.co_filename:
            return caller is not None and not caller.f_code.co_name.startswith("test")
        caller = caller.f_back
    return False


def _call_in(frame: FrameType, file: str) -> bytes | None:
    name = frame.f_code.co_name
    owner = type(frame.f_locals.get("self"))
    is_a_method = frame.f_globals.get(owner.__name__) is owner
    try:
        function = getattr(owner, name) if is_a_method else frame.f_globals[name]
        if inspect.unwrap(function).__code__ is not frame.f_code:
            return None
        if name == "__init__":
            return frozen_call(Place(file, owner.__name__), inspect.signature(owner), frame)
        return frozen_call(
            Place(file, f"{owner.__name__}.{name}" if is_a_method else name), inspect.signature(function), frame
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def _lesser(value: Any) -> Iterator[Any]:
    """Nothing becomes empty or zero, or loses its order: the function may not be meant for that."""
    if type(value) is int and abs(value) > 1:
        yield from {int(value / 2), value - (1 if value > 0 else -1)}
    elif type(value) in (list, str) and len(value) > 1:
        half = len(value) // 2
        yield from (value[:half], value[half:])
        yield from (value[:at] + value[at + 1 :] for at in range(min(len(value), 16)))
    if type(value) is list:
        for at, item in enumerate(value[:4]):
            yield from ([*value[:at], less, *value[at + 1 :]] for less in _lesser(item) if type(item) is not int)
