"""Whether the code under test could carry anything from one call to the next."""

from __future__ import annotations

import linecache
import re
from collections import deque
from enum import Enum

from ..project import Project
from ..values import own_attributes

_CONTAINERS = (list, dict, set, bytearray, deque)
_GLOBAL = re.compile(r"^\s+global\s+(.*)", re.MULTILINE)


class Memory(Enum):
    NONE = "none"
    POSSIBLE = "possible"
    """It mentions collections that are filled at import, which are mostly tables."""
    LIKELY = "likely"
    """It mentions a collection that starts empty, a shared object, or a global that a function binds."""


def memory_of(project: Project, names: set[str]) -> Memory:
    """`names` are those that the code which ran mentions."""
    modules = [own_attributes(module) for _, module in project.modules()]
    own = {namespace.get("__name__") for namespace in modules}
    memory = Memory.NONE
    for namespace in modules:
        classes = [it for it in namespace.values() if issubclass(type(it), type) and it.__module__ in own]
        scopes = (namespace, *map(own_attributes, classes))
        data = {name: scope[name] for scope in scopes for name in names.intersection(scope) if name[:2] != "__"}
        data = {name: value for name, value in data.items() if not callable(value)}
        source = "".join(linecache.getlines(namespace["__file__"])) if data else ""
        if any(name in data for line in _GLOBAL.findall(source) for name in re.findall(r"\w+", line)):
            return Memory.LIKELY
        for value in data.values():
            is_container = issubclass(type(value), _CONTAINERS)
            is_object = type(value).__module__ in own and not issubclass(type(value), (Enum, tuple))
            if is_object or (is_container and not len(value)):
                return Memory.LIKELY
            memory = Memory.POSSIBLE if is_container else memory
    return memory
