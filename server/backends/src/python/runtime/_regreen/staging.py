"""Ruling candidates out by less than a whole run of a slow target.

The target is held where it first calls the function that a candidate changes, or else at its own first line, and
candidates with the same values share a run. Whatever gets further than the unpatched code is screened in the usual way.
"""

from __future__ import annotations

import math
import os
import sys
from collections import Counter
from types import FunctionType

from . import channel
from .channel import Json, now
from .forks import Line, beside
from .holding import UNCLEAR, Held
from .outside import on_an_effect
from .plan import Plan, quieten
from .priming import Start, calls_in, differing, holds_any
from .sharing import Site, site_of
from .suite import time_limit
from .swap import Unit, can_be_intercepted

Swaps = list[tuple[int, str]]
"""A candidate: for each function that it changes, the function's number in the request and its new text."""

_QUICK_TEST = 0.008
"""A fork costs about as much as a test of so many seconds."""
_LEAST_CANDIDATES = 12
_LEAST_OF_A_FUNCTION = 3
_MOST_HOLDS = 12
_WORTHWHILE = 0.8
"""The share of the whole test's time that the rest of it may take."""
_PATIENCE = 80
"""How many times its usual time the test gets for the two runs in which its calls are counted."""
_AT_THE_TEST, _BEFORE_THE_TEST = ("", 1), ("", 0)


class Stage:
    """The worker's side."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._line: Line | None = None
        self._has_begun = False

    def rule_out(self, request: Json) -> tuple[set[int], int] | None:
        """The candidates that get no further, and how many of the first ones there was time for."""
        plan = self._plan
        if not self._has_begun and len(request["candidates"]) >= _LEAST_CANDIDATES:
            self._has_begun = True
            is_slow = plan.targets and not plan.first and plan.lead.seconds >= _QUICK_TEST
            if is_slow and not plan.lead.dies:
                self._line = beside(lambda line: _Holds(plan).serve(line))
        answer = self._line.ask(request) if self._line and request["candidates"] else None
        if answer is None and request["candidates"]:
            self.close()
        return None if answer is None else (set(answer[0]), answer[1])

    def close(self) -> None:
        if self._line is not None:
            self._line.close()
        self._line = None


class _Holds:
    """A process that has run the target, and so is past all that is set up at first use. It starts the held ones."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._lazy: list[Start] = []
        """The functions that the first run calls more or less often than the next."""
        self._set_up: set[Start] = set()
        """Those that run before the test's first line."""
        self._holds: dict[Start, Line] = {}
        """The one that was used last is at the end."""
        self._useless: set[Start] = set()
        self._has_effects = False
        """Whether the target leaves anything outside its process, through which one hold could spoil another."""

    def serve(self, line: Line) -> None:
        plan = self._plan
        os.chdir(plan.project.tree)
        os.close(channel.DESCRIPTOR)
        quieten()
        sys.dont_write_bytecode = True
        effects: set[bool] = set()
        on_an_effect(lambda: effects.add(True))
        with time_limit(1 + _PATIENCE * plan.lead.seconds):
            first, second = (self._count_the_calls() for _ in range(2))
        self._lazy, self._has_effects, order = differing(first, second), bool(effects), list(second)
        test = plan.lead.case.function
        own = test and (plan.lead.case.file, test.__code__.co_firstlineno)
        self._set_up = set(order[: order.index(own)] if own in order else order)
        plan.live.clear_caches()
        while (request := line.receive()) is not None:
            line.send(self._rule_out(request))

    def _count_the_calls(self) -> Counter[Start]:
        self._plan.live.clear_caches()
        return calls_in(self._plan, self._plan.lead.call)

    def _rule_out(self, request: Json) -> tuple[list[int], int] | None:
        """None once the holds cannot be trusted."""
        whole, units = self._plan.lead.seconds, request["units"]
        candidates: list[Swaps] = request["candidates"] + request["companions"]
        groups = _Groups(units, candidates)
        counts = Counter(swaps[0][0] for swaps in candidates if len(swaps) == 1)
        until, used, count = now() + request["seconds"], set(), 0
        while count < len(request["candidates"]) and (count == 0 or now() < until):
            at, count = count, count + 1
            places = [units[unit] for unit, _ in candidates[at]]
            if at not in groups.settled and not holds_any(places, self._lazy):
                members, texts = groups.trial_for(at)
                point = self._point_for(places, counts[candidates[at][0][0]], len(members))
                if point is not None:
                    used.add(point)
                    answer = self._holds[point].ask(list(zip(places, texts))) or UNCLEAR
                    if answer["has_left_a_mark"]:
                        return None
                    groups.hear(members, answer)
            until -= 0 if at in groups.ruled_out else whole
        checked = [point for point in self._holds if point in used][0 if self._has_effects else -1 :]
        return (list(groups.ruled_out), count) if all(map(self._is_faithful, checked)) else None

    def _point_for(self, places: list[Json], of_the_function: int, sharers: int) -> Start | None:
        """The latest point before any of these functions runs, at which the target is held."""
        own = (places[0]["file"], places[0]["lines"][0])
        if len(places) == 1 and (of_the_function >= _LEAST_OF_A_FUNCTION or own in self._holds):
            functions = Unit(places[0], self._plan.live).functions
            if functions and self._hold(own, functions):
                return own
        test = self._plan.lead.case.function
        if test is not None and not holds_any(places, self._set_up) and self._hold(_AT_THE_TEST, [test]):
            return _AT_THE_TEST
        return _BEFORE_THE_TEST if sharers > 1 and self._hold(_BEFORE_THE_TEST, []) else None

    def _hold(self, point: Start, functions: list[FunctionType]) -> bool:
        """Tries once for each point, and keeps the hold if it is faithful and saves time."""
        if point in self._holds:
            self._holds[point] = self._holds.pop(point)
        elif point not in self._useless and can_be_intercepted(functions):
            if len(self._holds) == _MOST_HOLDS:
                self._holds.pop(next(iter(self._holds))).close()
            self._holds[point] = beside(lambda line: Held(self._plan, line).run(functions))
            is_held, began = self._holds[point].receive(), now()
            longest = _WORTHWHILE * self._plan.lead.seconds if functions else math.inf
            if not (is_held and self._is_faithful(point) and now() - began < longest):
                self._holds.pop(point).close()
                self._useless.add(point)
        return point in self._holds

    def _is_faithful(self, point: Start) -> bool:
        """The control run."""
        answer = self._holds[point].ask([]) or UNCLEAR
        return answer["signature"] == self._plan.lead.unpatched and not answer["has_left_a_mark"]


class _Groups:
    """The candidates of a request that have had the same values at one site so far."""

    def __init__(self, units: list[Json], candidates: list[Swaps]) -> None:
        self.ruled_out: set[int] = set()
        self.settled: set[int] = set()
        self._candidates = candidates
        self._sites: dict[int, tuple[Site, str]] = {}
        self._labels: dict[int, tuple[object, ...]] = {}
        for at, [(unit, text), *others] in enumerate(candidates):
            if not others and (found := site_of(units[unit]["text"], text)):
                self._sites[at], self._labels[at] = found, (unit, found[0])

    def trial_for(self, first: int) -> tuple[list[int], list[str]]:
        """The candidates that may share this one's run, and the functions' texts for that run."""
        members = [at for at, it in self._labels.items() if at >= first and it == self._labels.get(first)]
        if len(members) < 2:
            return [first], [text for _, text in self._candidates[first]]
        return members, [self._sites[first][0].comparing([self._sites[at][1] for at in members])]

    def hear(self, members: list[int], answer: Json) -> None:
        for position, at in enumerate(members):
            label = self._labels.pop(at, ())
            if str(position) in answer["departures"]:
                self._labels[at] = (*label, answer["departures"][str(position)])
            elif position == 0 or answer["signature"] is not None:
                self.settled.add(at)
                self.ruled_out.update([at] if answer["is_ruled_out"] else [])
