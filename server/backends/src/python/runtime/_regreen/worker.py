"""A warm worker: collects the tests once, then answers requests, each in a fork."""

from __future__ import annotations

import gc
import os
from contextlib import suppress
from importlib import import_module

from . import channel
from .channel import Json
from .confirmation import confirm
from .failure import clues_of
from .hashes import remember_password_hashes
from .imports import Imports
from .observe import observe
from .plan import Plan
from .project import Project
from .report import collection_event
from .screen import Screen
from .state import State
from .suite import Case, Listener, load
from .swap import LiveFunctions


class Worker(Listener):
    def __init__(self, job: Json, project: Project) -> None:
        self._project = project
        self._runner: str = job["runner"]
        self._imports = Imports(project)
        self._cases: dict[str, Case] = {}
        self._screen: Screen | None = None

    def collecting(self) -> bool:
        self._imports.start()
        return True

    def collected(self, cases: list[Case], errors: dict[str, BaseException], deselected: list[str]) -> bool:
        self._imports.stop()
        self._cases = {case.id: case for case in cases}
        event = collection_event(self._project, cases, errors, deselected)
        for file, error in errors.items():
            event["errors"][file]["clues"] = clues_of(error, self._project)
        channel.send({**event, "import_lines": self._imports.lines})
        remember_password_hashes()
        gc.freeze()
        while (request := channel.receive()) is not None:
            channel.send(self._answer(request))
        os._exit(0)

    def _answer(self, request: Json) -> Json:
        # Any other request may change the worker or its tree, which a fork that rests would not see.
        if self._screen is not None and request["op"] not in ("screen", "confirm", "probe"):
            self._screen.end_the_forks()
        if request["op"] == "observe":
            return observe(request, self._cases, self._project)
        if request["op"] == "plan":
            return self._plan(request)
        if request["op"] == "load":
            self._load(request["generated"])
            return {"event": "loaded"}
        if request["op"] == "watch":
            from .watch import watch

            return watch(request, self._cases, self._project)
        if request["op"] == "facts":
            from .spec.facts import gather

            return gather(request, self._cases, self._project)
        if request["op"] == "compile":
            from .spec.native import compile_scenarios

            return compile_scenarios(request, self._cases, self._runner)
        if request["op"] == "consult":
            from .spec.oracle import consult

            return consult(request, self._cases, self._project)
        if request["op"] == "poll":
            from .poll import Poll

            return Poll(request, self._cases, self._project, self._screen.plan.live if self._screen else None).answer()
        assert self._screen is not None, "a plan comes before any candidate"
        if request["op"] == "compare":
            from .spec.oracle import compare

            return compare(request, self._screen.plan)
        if request["op"] == "probe":
            return self._screen.probe(request)
        if request["op"] == "confirm":
            return confirm(request, self._screen.plan, self._screen.confirming)
        return self._screen.answer(request)

    def _load(self, files: list[Json]) -> None:
        self._imports.start()
        for generated in files:
            if not all(test in self._cases for test in generated["tests"]):
                self._cases.update((case.id, case) for case in load(generated, self.collect, self._project))
        self._imports.stop()

    def _plan(self, request: Json) -> Json:
        if self._screen is not None:
            self._screen.close()
        self._load(request["generated"])
        # What the tests import as they run is imported once here, where its functions can be swapped.
        self._imports.start()
        for name in request["modules"]:
            with suppress(Exception):
                import_module(name)
        self._imports.stop()
        gc.unfreeze()
        live = LiveFunctions(self._project)
        plan = Plan(request, self._cases, self._project, live)
        tests = [*plan.targets, *plan.guards.values()]
        state = State(self._project, live, set(request["names"]), [test.case.shared for test in tests])
        # Frozen objects are never visited by the collector, so a fork does not copy their pages.
        gc.freeze()
        self._screen = Screen(plan, state)
        calibration = plan.calibrate()
        dropped = [index for index in range(len(request["guards"])) if index not in plan.guards]
        return {"event": "planned", **calibration, "dropped": dropped, "import_lines": self._imports.lines}
