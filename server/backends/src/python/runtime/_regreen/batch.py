"""The candidates of one request, and the verdict on each."""

from __future__ import annotations

from types import CodeType

from .budget import Budget
from .channel import Json
from .plan import Plan, Planned
from .staging import Swaps
from .suite import Stopped
from .swap import Unit, Unswappable

AFTER_A_PASS = 10
"""How many times the steps a candidate gets once it has passed a target."""
OVER_BUDGET, OVER_BUDGET_LATER = ({"is": "over_budget", "has_advanced": it} for it in (False, True))
FAILED = {"is": "failed", "progress": 0.0}
FAILED_FIRST = {**FAILED}
"""It has run only the plan's `first`."""
_PASSED, _INVALID, _UNSWAPPABLE, _VETOED = ({"is": it} for it in ("passed", "invalid", "unswappable", "vetoed"))


class Batch:
    def __init__(self, request: Json, plan: Plan) -> None:
        self.scale: int = request["scale"]
        self._plan = plan
        self._places: list[Json] = request["units"]
        self._candidates: list[Swaps] = request["candidates"]
        self._units = [Unit(unit, plan.live) for unit in request["units"]]
        self._guards = [[plan.guards[i] for i in unit["guards"] if i in plan.guards] for unit in request["units"]]

    def places_of(self, candidate: int) -> list[Json]:
        return [self._places[unit] for unit, _ in self._candidates[candidate]]

    def guards_of(self, candidate: int) -> list[Planned]:
        """In the order that the control run checked: tests may depend on it."""
        return [guard for unit, _ in self._candidates[candidate] for guard in self._guards[unit]]

    def install(self, candidate: int) -> list[CodeType]:
        self._plan.live.clear_caches()
        return [self._units[unit].install(source) for unit, source in self._candidates[candidate]]

    def restore(self, candidate: int) -> list[CodeType]:
        """Gives the unpatched code."""
        return [code for unit, _ in self._candidates[candidate] if (code := self._units[unit].restore())]

    def verdict_on(self, candidate: int, budget: Budget) -> Json:
        try:
            self.install(candidate)
            return self._judge(candidate, budget)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return _INVALID
        except Unswappable:
            return _UNSWAPPABLE
        finally:
            self.restore(candidate)

    def _judge(self, candidate: int, budget: Budget) -> Json:
        progress: float | None = None
        if self.scale == 1 and (first := self._plan.first) is not None:
            error = first.run(budget, 1)
            if isinstance(error, (Stopped, MemoryError)):
                return OVER_BUDGET
            if error is not None and first.advance(error) <= 0:
                return FAILED_FIRST
        for passed, target in enumerate(self._plan.targets):
            error = target.run(budget, self.scale * (AFTER_A_PASS if passed else 1))
            if isinstance(error, (Stopped, MemoryError)):
                return OVER_BUDGET_LATER if passed or budget.has_advanced else OVER_BUDGET
            if error is None and passed == 0:
                budget.on_advance()
            if error is not None:
                progress = passed + target.advance(error)
                if progress <= 0:
                    return FAILED
                break
        for guard in self.guards_of(candidate):
            if progress is not None and guard.unpatched[0] is not None:
                continue  # Half a patch need not mend a scenario that is red without it.
            error = guard.run(budget, max(self.scale, 3) if progress is None else 1)
            if error is not None and progress is not None:
                return FAILED
            if isinstance(error, Stopped):
                return OVER_BUDGET
            if error is not None:
                return _VETOED if guard.case.id in self._plan.scenarios else FAILED
        return _PASSED if progress is None else {"is": "failed", "progress": progress}
