"""What some functions give while the tests run. It needs no call to be stored, so it works on any objects."""

from __future__ import annotations

import sys
from contextlib import suppress
from dis import opname
from types import FrameType
from typing import Any
from zlib import crc32

from .channel import Json, printable
from .outcomes import canonical
from .project import Project
from .suite import Case, Stopped, time_limit

_MOST_IN_A_TEST, _LONGEST = 40, 60


def results_in(tests: list[Case], seeds: Json, project: Project) -> list[Json]:
    files, names = set(seeds["files"]), set(seeds["functions"])
    found: list[Json] = []

    def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
        if frame.f_code.co_name in names and project.relative(frame.f_code.co_filename) in files:
            frame.f_trace_lines = False
            return on_event
        return None

    def on_event(frame: FrameType, event: str, value: Any) -> Any:
        if event == "return":
            found.append({"test": test.id, "function": frame.f_code.co_name, "result": _result(frame, value)})
        if len(found) >= most:
            sys.settrace(None)
        return on_event

    with suppress(Stopped), time_limit(seeds["seconds"]):
        for test in tests:
            most = len(found) + _MOST_IN_A_TEST
            sys.settrace(on_call)
            test.run()
    sys.settrace(None)
    return found


def _result(frame: FrameType, value: object) -> str:
    # A frame that an error leaves is also said to return None.
    if value is None and not opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD", "RESUME")):
        return "an error"
    try:
        text = canonical(value)
    except Exception:
        return f"a {type(value).__name__}"
    # An object's attributes tell results apart, but mean nothing to a reader.
    if hasattr(value, "__dict__") and not isinstance(value, (int, float, list, tuple, dict)) and not callable(value):
        return f"a {type(value).__name__} ({crc32(ascii(text).encode()):x})"
    if len(text) > _LONGEST:
        text = f"{text[:_LONGEST]}… ({crc32(ascii(text).encode()):x})"
    return printable(text, 2 * _LONGEST)
