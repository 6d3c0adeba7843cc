"""The project's lines that run while the tests are imported and collected."""

from __future__ import annotations

import sys
from types import CodeType

from .project import Project
from .tracer import Tracer

_MOST_STEPS = 2_000_000
_TOOL = 4
"""An id of `sys.monitoring` that is reserved for no kind of tool."""

if sys.version_info >= (3, 12):

    class Imports:
        """Hears once of each place. A trace function would be called all through the runner's start, and triple it."""

        def __init__(self, project: Project) -> None:
            self.lines: dict[str, dict[int, int]] = {}
            self._project = project
            self._codes: list[CodeType] = []
            sys.monitoring.use_tool_id(_TOOL, "regreen")
            sys.monitoring.register_callback(_TOOL, sys.monitoring.events.PY_START, self._on_start)
            sys.monitoring.register_callback(_TOOL, sys.monitoring.events.LINE, self._on_line)

        def start(self) -> None:
            self._listen(sys.monitoring.events.PY_START, sys.monitoring.events.LINE)

        def stop(self) -> None:
            self._listen(0, 0)

        def _listen(self, everywhere: int, in_the_project: int) -> None:
            sys.monitoring.set_events(_TOOL, everywhere)
            for code in self._codes:
                sys.monitoring.set_local_events(_TOOL, code, in_the_project)

        def _on_start(self, code: CodeType, _offset: int) -> object:
            if (path := self._project.relative(code.co_filename)) is not None:
                self.lines.setdefault(path, {})
                self._codes.append(code)
                sys.monitoring.set_local_events(_TOOL, code, sys.monitoring.events.LINE)
            return sys.monitoring.DISABLE

        def _on_line(self, code: CodeType, line: int) -> object:
            self.lines[self._project.relative(code.co_filename) or ""][line] = 0
            return sys.monitoring.DISABLE

else:

    class Imports(Tracer):
        def __init__(self, project: Project) -> None:
            super().__init__(project, _MOST_STEPS)
