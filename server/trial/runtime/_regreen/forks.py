"""Doing work in a fork, and keeping what it noted even if it dies."""

from __future__ import annotations

import mmap
import os
import traceback
from collections.abc import Callable
from typing import Any

from .channel import decode, encode

Note = Callable[[object], None]

_LOG_BYTES = 64 << 20
_fork, _exit, _waitpid = os.fork, os._exit, os.waitpid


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


def _append(log: mmap.mmap, note: object) -> None:
    log.write(encode(note))
