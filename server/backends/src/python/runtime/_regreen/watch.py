"""The values with which a failing test failed and last called some functions, in words for a model."""

from __future__ import annotations

import inspect
import re
import reprlib
import signal
import sys
from collections import deque
from dis import opname
from types import CodeType, FrameType
from typing import Any

from . import assertions
from .channel import Json, printable
from .failing_statement import values_at_the_failure
from .forks import Note, in_fork, leave
from .libraries import is_installed
from .project import Project
from .suite import Case
from .tracer import Trace
from .values import own_attributes

_CALLS_PER_FUNCTION = 2
_MOST_VARIABLES = 10
_LONGEST = 50_000
_SECRET = re.compile(r"passw|secret|credential|(api|access|private|auth)_?(key|token)", re.IGNORECASE)


def watch(request: Json, cases: dict[str, Case], project: Project) -> Json:
    notes, _ = in_fork(project.tree, _Watcher(request, cases[request["test"]], project).run)
    return {"event": "watched", **{key: value for note in notes for key, value in note.items()}}


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxlist, self.maxtuple, self.maxset, self.maxdict = 3, 10, 10, 10, 6

    def repr_str(self, x: str, level: int) -> str:
        """A long text is left out whole: a part of a secret would no longer be recognised."""
        return repr(x) if len(x) <= 200 else f"<str of {len(x)} characters>"

    def repr_instance(self, x: Any, level: int) -> str:
        name, fields = type(x).__name__, own_attributes(x)
        if callable(x) and isinstance(getattr(x, "__name__", None), str):
            return str(x.__name__)
        if not any("__repr__" in vars(kind) for kind in type(x).__mro__[:-1]):
            is_telling = fields and level > 1 and not is_installed(type(x))
            return f"{name}({self.named(dict(fields), level - 1)})" if is_telling else f"<{name}>"
        try:
            text = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(x))
        except Exception:
            return f"<{name}>"
        return text if len(text) <= 200 else f"<{name}>"

    def named(self, values: dict[str, Any], level: int = 3) -> str:
        shown = [(name, value) for name, value in values.items() if _is_telling(str(name), value)][:_MOST_VARIABLES]
        return ", ".join(f"{name}={self.value(name, value, level)}" for name, value in shown)

    def value(self, name: str, value: Any, level: int = 3) -> str:
        if name == "self" and level == 3:
            return f"<{type(value).__name__}>"
        return "[redacted]" if _SECRET.search(name) else self.repr1(value, level)

    def whole(self, name: str, value: Any) -> str:
        """For the values that the failure is about."""
        is_data = isinstance(value, (str, bytes, list, tuple, dict, set)) and not _SECRET.search(name)
        text = repr(value) if is_data else self.value(name, value)
        return printable(text, _LONGEST) if len(text) <= _LONGEST else self.value(name, value)


def _is_telling(name: str, value: Any) -> bool:
    """A library's private fields, such as an ORM's state, say nothing of the project."""
    return name.isidentifier() and not (name.startswith("_") and "-packages/" in _file_of(type(value)))


def _file_of(kind: type) -> str:
    return str(getattr(sys.modules.get(kind.__module__), "__file__", ""))


class _Watcher:
    def __init__(self, request: Json, case: Case, project: Project) -> None:
        self._seconds: float = request["seconds"]
        self._places: list[Json] = request["functions"]
        self._case, self._project, self._brief = case, project, _Brief()
        self._names: dict[CodeType, str | None] = {}
        self._calls: dict[str, deque[list[str]]] = {
            place["name"]: deque(maxlen=_CALLS_PER_FUNCTION) for place in self._places
        }

    def run(self, note: Note) -> None:
        def note_the_calls() -> None:
            sys.settrace(None)
            note({"calls": [printable("".join(call), _LONGEST) for calls in self._calls.values() for call in calls]})

        def finish(*_: object) -> None:
            note_the_calls()
            leave()

        signal.signal(signal.SIGALRM, finish)
        signal.setitimer(signal.ITIMER_REAL, self._seconds)
        signal.setitimer(signal.ITIMER_PROF, 2 * self._seconds)
        assertions.watch()
        sys.settrace(self._on_call)
        error = self._case.run()
        note_the_calls()
        if error is not None:
            compared, variables = values_at_the_failure(error, self._project)
            shown = [(name, self._brief.whole(name, value)) for name, value in variables]
            note({"compared": [self._brief.whole(name, value) for name, value in compared], "variables": shown})

    def _name_of(self, code: CodeType) -> str | None:
        if code not in self._names:
            qualified: str | None = getattr(code, "co_qualname", None)
            names = [
                place["name"]
                for place in self._places
                if place["name"].rpartition(".")[2] == code.co_name
                and (qualified is None or qualified.replace("<locals>.", "") == place["name"])
                and place["file"] == self._project.relative(code.co_filename)
            ]
            self._names[code] = names[0] if names else None
        return self._names[code]

    def _on_call(self, frame: FrameType, _event: str, _argument: object) -> Trace | None:
        name = self._name_of(frame.f_code)
        if name is None:
            return None
        frame.f_trace_lines = False
        if frame.f_trace is not None:
            return frame.f_trace  # A generator goes on.
        code = frame.f_code
        starred = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]
        before = {key: self._brief.named({key: value}) for key, value in frame.f_locals.items()}
        call = [f"{name}({', '.join(before[key] for key in parameters if before.get(key))})", " did not finish", ""]
        self._calls[name].append(call)
        raised: list[str] = []

        def local(frame: FrameType, event: str, value: Any) -> Trace:
            if event == "exception":
                raised[:] = [value[0].__name__]
            elif event == "return":
                step = opname[code.co_code[frame.f_lasti]]
                if raised and not step.startswith(("RETURN", "YIELD", "RESUME")):
                    call[1] = f" raised {raised[0]}"
                elif not code.co_flags & inspect.CO_GENERATOR:
                    call[1] = f" returned {self._brief.repr(value)}"
                else:
                    call[1] = " ended" if step.startswith("RETURN") else f" last yielded {self._brief.repr(value)}"
                changed = {k: v for k, v in frame.f_locals.items() if self._brief.named({k: v}) != before.get(k)}
                call[2] = f", with {self._brief.named(changed)}" if changed else ""
            return local

        return local
