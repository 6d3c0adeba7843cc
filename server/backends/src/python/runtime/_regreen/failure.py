"""Describing why a test failed, without formatting a traceback."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from types import FrameType, ModuleType

from .channel import Json, printable
from .libraries import is_installed, library_of
from .project import Project
from .suite import Skipped, Stopped
from .values import neutral, own_attributes

_MOST_FRAMES = 60
_USUAL_MODULES = (
    "collections", "itertools", "functools", "typing", "math", "pathlib", "dataclasses", "datetime",
    "decimal", "fractions", "copy", "enum", "heapq", "bisect", "contextlib", "statistics", "operator",
)  # fmt: skip


def status_of(error: BaseException | None) -> str:
    if error is None:
        return "passed"
    if isinstance(error, Skipped):
        return "skipped"
    return "unfinished" if isinstance(error, Stopped) else "failed"


def frames_of(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    """Outermost first."""
    entry = error.__traceback__
    while entry is not None:
        yield entry.tb_frame, entry.tb_lineno or 0
        entry = entry.tb_next


def line_reached(error: BaseException, filename: str) -> int:
    """How far through its own file a test got. Lines are summed, so that progress in a helper counts too."""
    return sum(line for frame, line in frames_of(error) if frame.f_code.co_filename == filename)


def line_running(frame: FrameType | None, filename: str) -> int:
    """The same for a test that is still running."""
    total = 0
    while frame is not None:
        if frame.f_code.co_filename == filename:
            total += frame.f_lineno or 0
        frame = frame.f_back
    return total


def describe(error: BaseException, project: Project) -> Json:
    frames = [
        {"file": path, "line": line}
        for source in filter(None, (error.__context__, error))
        for frame, line in frames_of(source)
        if (path := project.relative(frame.f_code.co_filename))
    ]
    if len(frames) > _MOST_FRAMES:
        del frames[10 : 10 - _MOST_FRAMES]
    try:
        message = str(error)
    except Exception:
        message = ""
    return {
        "kind": type(error).__name__,
        "message": printable(re.sub(r"\x1b\[[0-9;]*m", "", message), 2000),
        "frames": frames,
        "cause": _environment_cause(error, project),
    }


def _environment_cause(error: BaseException, project: Project) -> Json | None:
    """Set when no change to the project's logic is the right answer to this error."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        top = error.name.partition(".")[0]
        own = project.own_module(top)
        if own is None:
            return {"is": "missing_package", "name": error.name}
        if top == error.name:
            return {"is": "not_importable", "name": top, "file": own}
    if isinstance(error, SyntaxError) and error.filename and (path := project.relative(error.filename)):
        return {"is": "syntax_error", "file": path, "line": error.lineno or 1, "message": str(error.msg)}
    if type(error).__name__ == "FixtureLookupError":
        return {"is": "missing_fixture", "name": str(getattr(error, "argname", ""))}
    return None


def clues_of(error: BaseException, project: Project) -> Json:
    """What the error itself says is missing."""
    name = _missing_name(error)
    modules = [frame.f_globals.get("__name__", "") for frame, _ in frames_of(error)]
    return {
        "library": library_of(error, str(modules[-1]) if modules else ""),
        "key": neutral(error.args[0]) if isinstance(error, KeyError) and error.args else None,
        "missing_name": name,
        "caused_by": type(error.__cause__).__name__ if error.__cause__ else None,
        "spellings": _spellings(name, error) if name else [],
        "imports": _imports_for(name, project) if name and isinstance(error, NameError) else [],
    }


def _missing_name(error: BaseException) -> str | None:
    """The variable, attribute or imported name that the error says does not exist."""
    if not isinstance(error, (NameError, AttributeError, ImportError)) or "'NoneType'" in str(error):
        return None
    found = re.search(r"(?:name|variable|no attribute) '(\w+)'", str(error))
    return found.group(1) if found else None


def _spellings(name: str, error: BaseException) -> list[str]:
    """The like names of the module or the object that lacks `name`."""
    from difflib import get_close_matches

    owner = sys.modules.get(error.name or "") if isinstance(error, ImportError) else getattr(error, "obj", None)
    classes = owner.__mro__ if isinstance(owner, type) else type(owner).__mro__
    names = {*own_attributes(owner), *(name for it in classes for name in vars(it))}
    is_foreign = is_installed(owner if isinstance(owner, (type, ModuleType)) else type(owner))
    public = [it for it in names if isinstance(it, str) and not (is_foreign and it.startswith("_"))]
    return get_close_matches(name, sorted(public), cutoff=0.8)


def _imports_for(name: str, project: Project) -> list[str]:
    """Import statements that would define `name`, the likeliest first."""
    statements = []
    for _, module in project.modules():
        namespace = own_attributes(module)
        home = getattr(namespace.get(name), "__module__", None) if callable(namespace.get(name)) else None
        if name in namespace and home in (None, namespace["__name__"]):
            statements.append(f"from {namespace['__name__']} import {name}")
        elif namespace["__name__"].endswith("." + name):
            statements.append(f"from {namespace['__name__'].rpartition('.')[0]} import {name}")
    if name in sys.modules or find_spec(name):
        statements.append(f"import {name}")
    for usual in _USUAL_MODULES:
        module = __import__(usual)
        if name in getattr(module, "__all__", dir(module)) and not isinstance(getattr(module, name), ModuleType):
            statements.append(f"from {usual} import {name}")
    return statements
