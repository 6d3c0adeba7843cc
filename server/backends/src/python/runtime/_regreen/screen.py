"""Trying candidates on the planned tests, many to a fork. A fork in which they leave no trace takes further batches."""

from __future__ import annotations

import math
import signal

from .batch import FAILED, FAILED_FIRST, OVER_BUDGET, OVER_BUDGET_LATER, Batch
from .budget import Budget
from .channel import Json, now
from .confirmation import repeat_a_pass
from .forks import Fork, KeptFork, Note, leave
from .plan import Plan, quieten
from .priming import Priming
from .reuse import control_run, for_errands, may_rest
from .staging import Stage
from .state import State

_KEEPS_STATE = {"keeps_state": True}
_LEFT, _GAVE_UP, _ADVANCED = {"left": True}, {"gave_up": True}, {"advanced": True}
_MOST_IN_A_FORK = 2000
"""Candidates. What they leak where no fingerprint looks, such as memory, adds up."""


class Screen:
    def __init__(self, plan: Plan, state: State) -> None:
        self.plan, self._state = plan, state
        self._priming, self._stage = Priming(plan, state), Stage(plan)
        self._fork = KeptFork(plan.project.tree, self._serve)
        self.confirming = for_errands(plan, state, repeat_a_pass)
        self._probing: KeptFork | None = None

    def close(self) -> None:
        self.end_the_forks()
        self._stage.close()

    def end_the_forks(self) -> None:
        for fork in filter(None, (self._fork, self.confirming, self._probing)):
            fork.end()

    def probe(self, request: Json) -> Json:
        # Many repairs end without a probe, so a worker does not start with its module.
        from .value_search import search_values

        self._probing = self._probing or for_errands(self.plan, self._state, search_values)
        notes, _ = self._probing.ask(request)
        return {"event": "probed", "rows": notes[0]["rows"] if notes else []}

    def answer(self, request: Json) -> Json:
        """Gives a verdict for as many candidates as the time allows, then checks the unpatched code."""
        until, count = now() + request["seconds"], len(request["candidates"])
        ruled_out: set[int] = set()
        if request["scale"] == 1 and (found := self._stage.rule_out(request)):
            until, (ruled_out, count) = math.inf, found
        reply = {"event": "screened", "also_failed": [at for at in ruled_out if at >= count]}
        if ruled_out and ruled_out >= set(range(count)):
            return {**reply, "verdicts": [FAILED] * count, "control": "same"}
        own = {"scale": request["scale"], "units": request["units"], "candidates": request["candidates"][:count]}
        return {**reply, **self._screen({**own, "ruled_out": list(ruled_out), "until": until})}

    def _screen(self, order: Json) -> Json:
        verdicts: list[Json] = []
        count = len(order["candidates"])
        # A batch without candidates asks whether the worker itself is sound.
        if count == 0:
            self.end_the_forks()
        while True:
            notes, ended_by = self._fork.ask({**order, "first": len(verdicts)})
            verdicts.extend(note for note in notes if "is" in note)
            self.plan.first = None if _KEEPS_STATE in notes else self.plan.first
            if _LEFT in notes:
                self._priming.note_an_unclean_run()
            controls = [note["control"] for note in notes if "control" in note]
            if controls or (not notes and len(verdicts) == count):
                dies = self.plan.lead.dies
                control = controls[1] if len(controls) > 1 else "same" if dies and controls else "differs"
                return {"verdicts": verdicts, "control": control}
            if _LEFT not in notes and len(verdicts) < count:
                is_over = ended_by == signal.SIGPROF or _GAVE_UP in notes
                has_advanced = _ADVANCED in notes[-2:] and "is" not in notes[-1]
                verdicts.append(FAILED if not is_over else OVER_BUDGET_LATER if has_advanced else OVER_BUDGET)

    def _serve(self, order: Json, fork: Fork) -> None:
        def give_up() -> None:
            fork.note(_GAVE_UP)
            leave()

        quieten()
        budget, batch, tried = Budget(self.plan.project, give_up), Batch(order, self.plan), 0
        is_primed = order["first"] < len(order["candidates"]) and self._priming.suits(batch.places_of(order["first"]))
        if is_primed:
            self._priming.prime(budget)
        clean = self._state.fingerprint()
        budget.on_advance = lambda: fork.note(_ADVANCED)
        while True:
            self._try_all(order, batch, is_primed, clean, fork.note, budget)
            fork.note({"control": "running"})
            fork.note({"control": (control := control_run(self.plan, budget))})
            tried += len(order["candidates"])
            if control != "same" or tried > _MOST_IN_A_FORK or not may_rest(self.plan, self._state, clean):
                return
            order = fork.rest()
            batch = Batch(order, self.plan)

    def _try_all(
        self, order: Json, batch: Batch, is_primed: bool, clean: bytes | None, note: Note, budget: Budget
    ) -> None:
        """Leaves the fork as soon as it is unfit for the next candidate."""
        judges, ruled_out = self.plan.targets or list(self.plan.guards.values()), set(order["ruled_out"])
        for index in range(order["first"], len(order["candidates"])):
            if index and now() > order["until"]:
                break
            if index in ruled_out:
                note(FAILED)
                continue
            if is_primed and not self._priming.suits(batch.places_of(index)):
                note(_LEFT)
                leave()
            verdict = batch.verdict_on(index, budget)
            is_clean = clean is not None and self._state.fingerprint() == clean
            # Once a candidate keeps state, the calls that the first screen leaves out could matter.
            note(_KEEPS_STATE if verdict is FAILED_FIRST and not is_clean else verdict)
            # An exception thrown into the runner's own code may have left it half-way.
            upset = verdict["is"] == "over_budget" and not all(test.direct for test in judges)
            if self.plan.isolate or upset or not is_clean:
                note(_LEFT)
                leave()
