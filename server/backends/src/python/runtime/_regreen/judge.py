"""For `regreen eval`: comparing a patched project with the truly fixed one.

The fixed project records the calls that its tests make, varies their arguments and notes what comes back.
The patched project then replays those calls. The search never sees any of this.
"""

from __future__ import annotations

import ast
import base64
import inspect
import os
import pickle
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any

from . import channel
from .channel import Json, now
from .outcomes import canonical, outcome_of
from .project import Project
from .suite import Case, Listener, Stopped
from .variation import Call, vary

_WANTED_INPUTS, _MOST_SEEDS, _SECONDS = 400, 300, 20.0
_REFERENCE_STEPS, _PATCHED_STEPS = 100_000, 10_000_000
_SEED = 20260101
"""Not the oracle's, so that these inputs are drawn apart from those that a repair used."""
_OUTSIDE = "<module>"


class Judge(Listener):
    def __init__(self, job: Json, project: Project) -> None:
        self._job, self._project = job, project
        self._differing: set[tuple[str, str]] = set()

    def collecting(self) -> bool:
        if self._job["step"] == "choose":
            return True
        syntax = {path: _syntax(path) for path in self._job["paths"] if path.endswith(".py")}
        other = self._job.get("other", {})
        for path, parts in other.items():
            names = {*parts, *syntax[path]}
            self._differing |= {(path, n.split(".")[-1]) for n in names if parts.get(n) != syntax[path].get(n)}
        if self._job["step"] == "syntax" or (self._job["step"] == "record" and not self._differing):
            channel.send({"syntax": syntax, "same": True})
            return False
        return True

    def collected(self, cases: list[Case], errors: dict[str, BaseException], deselected: list[str]) -> bool:
        signal.signal(signal.SIGALRM, _stop)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        steps = {"record": lambda: self._record(cases), "replay": self._replay, "choose": self._choose}
        channel.send(steps[self._job["step"]]())
        os._exit(0)

    def _record(self, cases: list[Case]) -> Json:
        until = now() + _SECONDS
        seeds = [seed for seed in self._calls_of(cases) if self._outcome(seed, _REFERENCE_STEPS) is not None]
        inputs: list[Json] = []
        for _, frozen in vary(seeds, _SEED):
            if len(inputs) >= _WANTED_INPUTS or now() > until:
                break
            outcome = self._outcome(frozen, _REFERENCE_STEPS) if frozen else None
            if outcome is not None and outcome == self._outcome(frozen, _REFERENCE_STEPS):
                inputs.append({"call": base64.b64encode(frozen).decode(), "outcome": outcome})
        return {"inputs": inputs}

    def _replay(self) -> Json:
        for entry in self._job["inputs"]:
            frozen = base64.b64decode(entry["call"])
            outcome = self._outcome(frozen, _PATCHED_STEPS) or "no result"
            if outcome != entry["outcome"]:
                call: Call = pickle.loads(frozen)
                arguments = ", ".join(map(repr, call[1].values()))[:200]
                text = f"{call[0].__name__}({arguments}) gives {outcome[:100]}, not {entry['outcome'][:100]}"
                return {"difference": channel.printable(text, 500)}
        return {"difference": None}

    def _choose(self) -> Json:
        """The fixed project's answer to a question."""
        namespace = vars(import_module(self._job["module"]))
        signal.setitimer(signal.ITIMER_REAL, 2.0)
        try:
            outcome = outcome_of(eval, [self._job["input"], namespace], {}, None)
        except Stopped:
            outcome = None
        signal.setitimer(signal.ITIMER_REAL, 0)
        results = [it if it.startswith("raises ") else canonical(eval(it, namespace)) for it in self._job["results"]]
        return {
            "choice": "skip" if outcome is None else str(results.index(outcome) + 1) if outcome in results else "none"
        }

    def _calls_of(self, cases: list[Case]) -> list[bytes]:
        """The calls that go straight from a test's file into the project's source."""
        test_files = {case.filename for case in cases}
        calls: dict[bytes, None] = {}

        def watch(frame: FrameType, event: str, _argument: object) -> None:
            code, caller = frame.f_code, frame.f_back
            if event != "call" or code.co_filename in test_files or not self._project.relative(code.co_filename):
                return
            while caller and not self._project.relative(caller.f_code.co_filename):
                caller = caller.f_back
            # A generator is "called" again each time it resumes.
            has_begun = frame.f_lineno > code.co_firstlineno and code.co_flags & inspect.CO_GENERATOR
            if caller and caller.f_code.co_filename in test_files and not has_begun:
                try:
                    calls[pickle.dumps(_call_in(frame))] = None
                except Exception:
                    return  # A call that cannot be stored cannot be replayed.

        until = now() + _SECONDS
        for case in cases:
            sys.setprofile(watch)
            case.run()
            sys.setprofile(None)
            if now() > until:
                break
        names = {name for _, name in self._differing}
        return sorted(calls, key=lambda frozen: not any(n.encode() in frozen for n in names))[:_MOST_SEEDS]

    def _outcome(self, frozen: bytes, most_steps: int) -> str | None:
        """None for an input that the function is not meant for, or that runs none of the differing code."""
        steps, is_relevant = 0, not self._differing or any(name == _OUTSIDE for _, name in self._differing)

        def trace(frame: FrameType, event: str, _argument: object) -> Any:
            nonlocal steps, is_relevant
            path = self._project.relative(frame.f_code.co_filename)
            is_relevant = is_relevant or (path, frame.f_code.co_name) in self._differing
            steps += 1
            if steps > most_steps:
                raise Stopped
            return trace if path else None

        signal.setitimer(signal.ITIMER_REAL, most_steps * 3e-6, 0.1)
        sys.settrace(trace)
        try:
            function, arguments = pickle.loads(frozen)
            bound = inspect.BoundArguments(inspect.signature(function), arguments)
            outcome = outcome_of(function, bound.args, bound.kwargs, arguments.get("self"))
        except (Stopped, Exception):
            return None
        finally:
            sys.settrace(None)
            signal.setitimer(signal.ITIMER_REAL, 0)
        return outcome if is_relevant else None


def _stop(_signal: int, _frame: FrameType | None) -> None:
    raise Stopped


def _call_in(frame: FrameType) -> Call:
    name = frame.f_code.co_name
    function = frame.f_globals.get(name) or getattr(type(frame.f_locals["self"]), name)
    return function, {parameter: frame.f_locals[parameter] for parameter in inspect.signature(function).parameters}


def _syntax(path: str) -> dict[str, str]:
    """Each function of a file, and the rest of it, without layout, comments and docstrings."""
    with open(path, "rb") as source:
        tree = ast.parse(source.read())
    parts: dict[str, str] = {}

    def visit(node: Any, prefix: str) -> None:
        node.body = [s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
        for child in node.body:
            if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                visit(child, f"{prefix}{child.name}.")
        if not isinstance(node, (ast.ClassDef, ast.Module)):
            name = prefix.rstrip(".")
            parts[name] = parts.get(name, "") + ast.dump(node)
            node.body = []

    visit(tree, "")
    parts[_OUTSIDE] = ast.dump(tree)
    return parts
