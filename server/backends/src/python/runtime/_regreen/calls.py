"""Calls that are stored, and made again in a process with other code."""

from __future__ import annotations

import inspect
import os
import pickle
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from .outcomes import outcome_of
from .suite import Stopped, time_limit


class Place:
    """A function by its file and name, which unlike the function itself is the same in every revision."""

    def __init__(self, file: str, name: str) -> None:
        self.file, self.__name__ = file, name

    def find(self, modules: dict[str, Any]) -> Any:
        found = modules.get(self.file)
        for name in self.__name__.split("."):
            found = getattr(found, name, None)
        return getattr(found, "__func__", found)


def quietly(most_seconds: float) -> None:
    """For a fork: it prints nothing, and ends once it has computed for so long."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    signal.setitimer(signal.ITIMER_PROF, most_seconds)


def frozen_call(place: Place, signature: inspect.Signature, frame: FrameType) -> bytes | None:
    """The call that has just begun in a frame. Arguments are numbered, as parameters may be renamed."""
    code = frame.f_code
    # A generator is "called" again each time it resumes.
    if frame.f_lineno > code.co_firstlineno and code.co_flags & inspect.CO_GENERATOR:
        return None
    try:
        values = {name: frame.f_locals[name] for name in signature.parameters}
        given = inspect.BoundArguments(signature, values)
        return pickle.dumps((place, {**{str(at): it for at, it in enumerate(given.args)}, **given.kwargs}))
    except Exception:
        return None  # A call that cannot be stored cannot be varied.


def thawed(frozen: bytes) -> tuple[Place, list[Any], dict[str, Any]]:
    place, arguments = pickle.loads(frozen)
    values = [value for name, value in arguments.items() if name.isdigit()]
    return place, values, {name: value for name, value in arguments.items() if not name.isdigit()}


def replay(
    frozen: bytes, modules: dict[str, Any], seconds: float, tracer: Callable[..., Any] | None = None
) -> str | None:
    try:
        with time_limit(seconds):
            place, values, keywords = thawed(frozen)
            receiver = values[0] if "." in place.__name__ and values else None
            sys.settrace(tracer)
            try:
                return outcome_of(place.find(modules), values, keywords, receiver)
            finally:
                sys.settrace(None)
    except (Exception, Stopped):
        return None
