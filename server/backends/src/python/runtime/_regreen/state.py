"""Noticing when a test run has changed data that the next one would see."""

from __future__ import annotations

import io
import pickle
from collections import deque
from collections.abc import Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from .project import Project
from .swap import LiveFunctions
from .values import own_attributes

_CONTAINERS = (list, dict, set, bytearray, deque)
_CODE = (FunctionType, ModuleType, type, property, classmethod, staticmethod)


class State:
    """The globals, class attributes, defaults and closures that the planned tests can reach by name."""

    def __init__(self, project: Project, live: LiveFunctions, names: set[str], shared: list[object]) -> None:
        modules = dict(project.modules())
        self._own_modules = {own_attributes(module).get("__name__") for module in modules.values()}
        self._slots: list[tuple[Mapping[str, Any], str]] = []
        for module in modules.values():
            namespace = own_attributes(module)
            classes = [value for value in namespace.values() if self._is_own_class(value)]
            for scope in (namespace, *map(own_attributes, classes)):
                wanted = (name for name in scope if name in names and not name.startswith(("__", "@")))
                self._slots.extend((scope, name) for name in wanted if not issubclass(type(scope[name]), _CODE))
        functions = (function for found in live.by_file.values() for function in found)
        self._held = [value for f in functions for value in _held_by(f) if issubclass(type(value), _CONTAINERS)]
        self._held.extend(filter(None, shared))

    def fingerprint(self) -> bytes | None:
        """None when the state cannot be read."""
        if not self._slots and not self._held:
            return b""
        stream = io.BytesIO()
        try:
            _Pickler(stream, self._own_modules).dump([self._held, [scope.get(n) for scope, n in self._slots]])
        except Exception:
            return None
        return stream.getvalue()

    def _is_own_class(self, value: object) -> bool:
        return issubclass(type(value), type) and own_attributes(value).get("__module__") in self._own_modules


def _held_by(function: FunctionType) -> Iterable[object]:
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    yield from (value for name, value in function.__dict__.items() if name != "pytestmark")
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            continue


class _Pickler(pickle.Pickler):
    """Reads containers and the project's own objects through, and anything else by its identity."""

    def __init__(self, stream: io.BytesIO, own_modules: set[Any]) -> None:
        super().__init__(stream)
        self._own_modules = own_modules

    def reducer_override(self, value: Any) -> Any:
        if value is int:
            return NotImplemented
        kind = type(value)
        if issubclass(kind, dict):
            return int, (), list(dict.items(value))
        if issubclass(kind, _CONTAINERS):
            return int, (), list(value)
        if kind.__module__ in self._own_modules and not issubclass(kind, _CODE):
            return int, (), own_attributes(value)
        return int, (id(value),)
