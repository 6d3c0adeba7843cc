"""Python values in the neutral form that regreen reasons about."""

from __future__ import annotations

import marshal
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Set
from types import ModuleType
from typing import Any

from .channel import Json, printable
from .libraries import is_installed

_MOST_ITEMS = 40
_LONGEST_TEXT = 400
_SHAPES: tuple[tuple[Any, str], ...] = (
    (type(None), "null"),
    (bool, "bool"),
    (int, "int"),
    (float, "float"),
    (str, "text"),
    ((bytes, bytearray), "bytes"),
    ((list, deque), "list"),
    (tuple, "tuple"),
    (Set, "set"),
    (Mapping, "map"),
    ((Iterator, range), "iterator"),
    (ModuleType, "module"),
)


def shape_of(value: object) -> str:
    kind = type(value)
    for base, shape in _SHAPES:
        if issubclass(kind, base):
            return shape
    return "callable" if callable(value) else "object"


def neutral(value: Any, depth: int = 0) -> object:
    """Runs none of the value's own code, so that looking at it changes nothing."""
    kind = type(value)
    if value is None:
        return "null"
    if kind is bool:
        return {"bool": value}
    if kind is int and abs(value) < 1 << 62:
        return {"int": value}
    if kind is float and math.isfinite(value):
        return {"float": value}
    if kind is str and len(value) <= _LONGEST_TEXT:
        return {"text": printable(value, _LONGEST_TEXT)}
    if kind in (list, tuple) and len(value) <= _MOST_ITEMS and depth < 2:
        return {kind.__name__: [neutral(item, depth + 1) for item in value]}
    sized = kind in (str, bytes, list, tuple, set, frozenset, dict, deque)
    return {"opaque": len(value) if sized else None}


def is_plain_data(value: Any, depth: int = 0) -> bool:
    """Whether printing it runs none of the project's code."""
    kind = type(value)
    if kind in (list, tuple, set, dict):
        parts = [*value, *value.values()] if kind is dict else value
        return depth < 6 and len(parts) <= 200 and all(is_plain_data(it, depth + 1) for it in parts)
    return value is None or kind in (bool, float, str, bytes) or (kind is int and value.bit_length() < 4000)


def copier(params: dict[str, Any]) -> Callable[[], dict[str, Any]]:
    """Gives each run its own copy of plain data, so that one candidate cannot spoil it for the next."""
    try:
        frozen = marshal.dumps(params)
    except ValueError:
        return params.copy
    # marshal turns any buffer into bytes.
    return (lambda: marshal.loads(frozen)) if repr(marshal.loads(frozen)) == repr(params) else params.copy


class Types:
    """The types of the values that names were seen to hold, and the members of those types."""

    def __init__(self) -> None:
        self.table: dict[str, Json] = {}
        self._declared: set[str] = set()

    def note(self, seen: dict[str, list[str]], name: str, value: Any, depth: int = 0) -> None:
        """Adds the type of `value` under `name`, and that of its elements under `name[]`."""
        key = self._register(value, depth)
        keys = seen.setdefault(name, [])
        if key not in keys and len(keys) < 4:
            keys.append(key)
        is_container = issubclass(type(value), (list, tuple, dict)) and type(value).__module__ in _PLAIN
        if is_container and depth < 2 and not name.endswith("[][]"):
            for element in value.values() if isinstance(value, dict) else value:
                self.note(seen, name + "[]", element, depth)
                break

    def _register(self, value: object, depth: int) -> str:
        kind = type(value)
        owner: Any = value if issubclass(kind, (ModuleType, type)) else kind
        key = f"{kind.__name__} {id(owner)}"
        if key not in self.table:
            self.table[key] = {"shape": shape_of(value), "members": {}}
        if depth < 2 and key not in self._declared:
            self._declared.add(key)
            self._note_declared(self.table[key]["members"], owner)
        if owner is kind and depth < 2 and self.table[key]["shape"] != "callable":
            for name, member in list(own_attributes(value).items())[:60]:
                if isinstance(name, str) and not (name.startswith("_") and is_installed(kind)):
                    self.note(self.table[key]["members"], name, member, depth + 1)
        return key

    def _note_declared(self, members: dict[str, list[str]], owner: object) -> None:
        for base in owner.__mro__ if isinstance(owner, type) else [owner]:
            private = "_" if is_installed(base) else "__"
            for name, member in list(own_attributes(base).items())[:400]:
                if not isinstance(name, str) or name.startswith(private) or name in members:
                    continue
                if isinstance(member, (staticmethod, classmethod)):
                    self.note(members, name, len, 2)
                elif callable(member) or not hasattr(type(member), "__get__"):
                    self.note(members, name, member, 2)
                else:
                    members[name] = []


_PLAIN = ("builtins", "collections")


def own_attributes(value: object) -> Mapping[Any, Any]:
    try:
        attributes: Mapping[Any, Any] = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return attributes
