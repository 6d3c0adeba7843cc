"""What a call gave, as text that is the same in every process."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dis import opmap
from itertools import islice
from typing import Any


def outcome_of(
    function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any], receiver: object
) -> str | None:
    """None for an input that the function is not meant for: it fails, but at no `raise`.

    For a method that returns nothing, the outcome is what has become of `receiver`.
    """
    try:
        result = function(*arguments, **keywords)
        result = list(islice(result, 500)) if isinstance(result, Iterator) else result
        return canonical(receiver if result is None else result)
    except (MemoryError, RecursionError):
        return None
    except SystemExit:
        return "raises SystemExit"
    except Exception as error:
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        # A candidate's lines are not those of its file, so the instruction is asked.
        is_raised = last is not None and last.tb_frame.f_code.co_code[last.tb_lasti] == opmap["RAISE_VARARGS"]
        return f"raises {type(error).__name__}" if is_raised and not isinstance(error, AssertionError) else None


def canonical(value: Any) -> str:
    """Equal for values that a test would take as equal, objects that refer to each other included."""
    return _canonical(value, {})


def _canonical(value: Any, seen: dict[int, int]) -> str:
    if isinstance(value, (int, float)):
        return str(int(value)) if isinstance(value, int) or value.is_integer() else f"{value:.9g}"
    if isinstance(value, (list, tuple, deque)):
        brackets = "()" if isinstance(value, tuple) else "[]"
        return brackets[0] + ", ".join(_canonical(item, seen) for item in value) + brackets[1]
    if isinstance(value, (set, frozenset, dict)):
        items = value.items() if isinstance(value, dict) else value
        return "{" + ", ".join(sorted(_canonical(item, dict(seen)) for item in items)) + "}"
    if not hasattr(value, "__dict__") or callable(value):
        return repr(value).split(" at 0x")[0]
    if id(value) in seen:
        return f"#{seen[id(value)]}"
    seen[id(value)] = len(seen)
    return type(value).__name__ + _canonical(sorted(vars(value).items()), seen)
