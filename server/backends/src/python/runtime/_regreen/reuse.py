"""Whether a fork that has tried candidates is fit for more, and work that shares a fork for as long as it is."""

from __future__ import annotations

from collections.abc import Callable

from .budget import Budget
from .channel import Json
from .forks import Fork, KeptFork, Note, leave
from .outside import is_self_contained
from .plan import STOPPED, Plan, quieten
from .state import State

_QUICK = 0.01

Errand = Callable[[Json, Plan, Note, Budget], None]
"""It must leave the functions with their unpatched code."""


def control_run(plan: Plan, budget: Budget) -> str:
    """What the unpatched code does now, against what it did at first."""
    plan.live.clear_caches()
    quick_guard = [guard for guard in list(plan.guards.values())[:1] if guard.seconds < _QUICK]
    for test in (plan.lead, *quick_guard):
        signature = test.signature(test.run(budget, 1, 0 if test.unpatched[0] == STOPPED else _QUICK))
        if signature != test.unpatched:
            return "passes" if signature[0] is None else "differs"
    return "same"


def may_rest(plan: Plan, state: State, clean: bytes | None) -> bool:
    """A fork that rests must hold nothing that another would need, such as a port."""
    is_steady = not plan.isolate and (plan.lead.direct or plan.lead.unpatched[0] != STOPPED)
    return is_steady and clean is not None and state.fingerprint() == clean and is_self_contained()


def for_errands(plan: Plan, state: State, errand: Errand) -> KeptFork:
    """A fork for one kind of work. It is kept only where the tests cost less than a new one would."""

    def serve(order: Json, fork: Fork) -> None:
        quieten()
        tests = [*plan.targets, *plan.guards.values(), *plan.also_red]
        is_quick = all(test.direct for test in tests) and plan.lead.seconds < _QUICK
        clean = state.fingerprint() if is_quick and not plan.lead.dies else None
        while True:
            errand(order, plan, fork.note, Budget(plan.project, leave))
            if clean is None or control_run(plan, Budget(plan.project, leave)) != "same":
                return
            if not may_rest(plan, state, clean):
                return
            order = fork.rest()

    return KeptFork(plan.project.tree, serve)
