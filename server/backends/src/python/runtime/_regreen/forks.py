"""Doing work in a fork, and keeping what it noted even if it dies."""

from __future__ import annotations

import mmap
import os
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .channel import decode, encode

Note = Callable[[object], None]

_LOG_BYTES = 64 << 20
# Bound now, since a test may patch them.
_fork, _exit, _waitpid = os.fork, os._exit, os.waitpid
_open, _close = open, os.close


def leave() -> None:
    """Ends the fork at once."""
    _exit(0)


def in_fork(folder: str, work: Callable[[Note], None]) -> tuple[list[Any], int]:
    """Gives the notes that `work` made, and the signal that ended it or 0."""
    with mmap.mmap(-1, _LOG_BYTES) as log:
        pid = _fork()
        if pid == 0:
            try:
                os.chdir(folder)
                work(lambda note: _append(log, note))
            except BaseException:
                traceback.print_exc()
            finally:
                leave()
        _, status = _waitpid(pid, 0)
        lines = log[: log.find(b"\0")].split(b"\n")[:-1]
    return decode(b"[" + b",".join(lines) + b"]"), os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0


def in_place(_folder: str, work: Callable[[Note], None]) -> tuple[list[Any], int]:
    """The same without a fork, for tests that do not survive one."""
    notes: list[Any] = []
    work(notes.append)
    return notes, 0


def set_aside(work: Callable[[], None]) -> Callable[[], bool]:
    """Keeps a copy of this process as it is now. Calling the result has it do `work`, and says whether it did."""

    def wait(line: Line) -> None:
        if line.receive():
            work()
            line.send(True)

    line = beside(wait)
    return lambda: bool(line.ask(True))


class Line:
    """One end of a conversation between two processes."""

    def __init__(self, reading: int, writing: int) -> None:
        self._reader, self._writer = _open(reading, "rb"), _open(writing, "wb")

    def send(self, message: object) -> None:
        with suppress(OSError):
            self._writer.write(encode(message))
            self._writer.flush()

    def receive(self) -> Any:
        """None once the other end has gone."""
        return decode(self._reader.readline() or b"null")

    def ask(self, message: object) -> Any:
        self.send(message)
        return self.receive()

    def close(self) -> None:
        # Later forks have copies of this end, so the other would not see it close.
        self.send(None)
        self._reader.close()
        with suppress(OSError):
            self._writer.close()


def beside(work: Callable[[Line], None]) -> Line:
    """Does `work` in a copy of this process, and gives the line to it.

    The copy is no child of ours, so a test that waits for its own children does not wait for it.
    """
    (requests, asking), (hearing, answers) = os.pipe(), os.pipe()
    pid = _fork()
    if pid == 0:
        try:
            if _fork() == 0:
                _close(asking)
                _close(hearing)
                work(Line(requests, answers))
        finally:
            leave()
    _waitpid(pid, 0)
    _close(requests)
    _close(answers)
    return Line(hearing, asking)


def _append(log: mmap.mmap, note: object) -> None:
    log.write(encode(note))
