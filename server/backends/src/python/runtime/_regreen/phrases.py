"""A call and its result as code that a person can read, and that runs in the function's module."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .calls import thawed
from .channel import Json
from .outcomes import canonical

_LONGEST, _MOST_ITEMS = 400, 500
# A class that the function's module lacks is fetched in the expression itself. A reader needs only its name.
_FETCH = "__import__('{}', fromlist='_')."
_ANY_FETCH = re.compile(r"[\w.]+".join(map(re.escape, _FETCH.split("{}"))))


def in_words(frozen: bytes, modules: dict[str, Any]) -> Json | None:
    """Raises, or gives None, where they cannot be written."""
    place, values, keywords = thawed(frozen)
    function, namespace = place.find(modules), vars(modules[place.file])
    _drop_defaults(function, values, keywords)
    parts = [_code(value, namespace) for value in values]
    name = place.__name__
    if "." in name:
        name = f"{parts.pop(0)}.{name.rpartition('.')[2]}"
    parts += [f"{keyword}={_code(value, namespace)}" for keyword, value in keywords.items()]
    call, raises = f"{name}({', '.join(parts)})", False
    try:
        value = eval(call, dict(namespace))
        if isinstance(value, Iterator):
            call = f"list({call})"
            value = list(islice(value, _MOST_ITEMS))
    except Exception as error:
        value, raises = type(error), True
    result = value.__name__ if raises else repr(value)
    if (
        len(call) > _LONGEST
        or len(result) > _LONGEST
        or "\n" in call + result
        or eval(result, dict(namespace)) != value
    ):
        return None
    return {
        "input": call,
        "shown": _ANY_FETCH.sub("", call) if _ANY_FETCH.search(call) else None,
        "module": namespace["__name__"],
        "imports": _imports(f"({call}, {result})", namespace),
        "result": result,
        "key": result if raises else canonical(value),
        "raises": raises,
        "is_inexact": type(value) is float,
    }


def _drop_defaults(function: Any, values: list[Any], keywords: dict[str, Any]) -> None:
    parameters = list(inspect.signature(function).parameters.values())
    for parameter in reversed(parameters):
        if parameter.name in keywords and _is_default(keywords[parameter.name], parameter):
            del keywords[parameter.name]
    while 0 < len(values) <= len(parameters) and _is_default(values[-1], parameters[len(values) - 1]):
        values.pop()


def _is_default(value: object, parameter: inspect.Parameter) -> bool:
    return type(value) is type(parameter.default) and canonical(value) == canonical(parameter.default)


def _code(value: Any, namespace: dict[str, Any], depth: int = 0) -> str:
    """Raises unless some code gives an equal value."""
    for attempt in (_repeated, _shown, _listed, _constructed):
        try:
            code = attempt(value, namespace, depth + 1) if depth < 6 else None
            if code and canonical(eval(code, dict(namespace))) == canonical(value):
                return code
        except Exception:
            continue  # The next way may do.
    raise ValueError


def _repeated(value: Any, namespace: dict[str, Any], depth: int) -> str | None:
    is_a_run = type(value) is list and len(value) > 3 and type(value[0]) in (int, float, str) and len(set(value)) == 1
    return f"[{_code(value[0], namespace, depth)}] * {len(value)}" if is_a_run else None


def _shown(value: Any, namespace: dict[str, Any], _depth: int) -> str:
    name = getattr(value, "__name__", "") if callable(value) else ""
    return name if namespace.get(name, getattr(builtins, name, None)) is value and name else repr(value)


def _listed(value: Any, namespace: dict[str, Any], depth: int) -> str | None:
    return f"[{', '.join(_code(item, namespace, depth) for item in value)}]" if type(value) is list else None


def _constructed(value: Any, namespace: dict[str, Any], depth: int) -> str:
    """An object whose attributes are named like the parameters of its class."""
    kind, fields = type(value), {name.lstrip("_"): item for name, item in vars(value).items()}
    given = [it for it in inspect.signature(kind).parameters.values() if it.name in fields]
    parts = [
        f"{it.name}={_code(fields[it.name], namespace, depth)}" for it in given if not _is_default(fields[it.name], it)
    ]
    home = "" if namespace.get(kind.__name__) is kind else _FETCH.format(kind.__module__)
    return f"{home}{kind.__name__}({', '.join(parts)})"


def _imports(code: str, namespace: dict[str, Any]) -> list[str]:
    return sorted(
        {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name) and node.id in namespace}
    )
