"""Choosing varied inputs that are quick to run. Lines are counted, so any machine chooses the same."""

from __future__ import annotations

from collections.abc import Iterator
from types import FrameType
from typing import Any

from .calls import replay
from .suite import Stopped

_LINES_FOR_AN_INPUT, _LINES_FOR_AN_ATTEMPT = 8000, 60
_BACKSTOP_SECONDS = 0.03
"""For a call that spends its time outside Python, or catches `Stopped`."""


def sample(
    calls: Iterator[tuple[int, bytes]], lines: int, modules: dict[str, Any]
) -> Iterator[tuple[int, bytes, str | None]]:
    """The numbered calls with their outcomes, until so many lines have run.

    The outcome of a call that fails or runs for long is None. A call that does not repeat itself is left out.
    """
    for number, frozen in calls:
        if lines <= 0:
            return
        lines -= _LINES_FOR_AN_ATTEMPT
        if not frozen:
            continue
        counter = _LineCounter()
        outcome = replay(frozen, modules, _BACKSTOP_SECONDS, counter.on_event)
        lines -= counter.count
        if outcome is None or outcome == replay(frozen, modules, _BACKSTOP_SECONDS):
            yield number, frozen, outcome


class _LineCounter:
    def __init__(self) -> None:
        self.count = 0

    def on_event(self, _frame: FrameType, _event: str, _argument: object) -> Any:
        self.count += 1
        if self.count > _LINES_FOR_AN_INPUT:
            raise Stopped
        return self.on_event
