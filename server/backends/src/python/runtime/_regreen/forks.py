"""Doing work in a fork, and keeping what it noted even if it dies."""

from __future__ import annotations

import mmap
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from .channel import decode, encode

Note = Callable[[object], None]

_LOG_BYTES = 64 << 20
# Bound now, since a test may patch them.
_fork, _exit, _waitpid = os.fork, os._exit, os.waitpid
_open, _close, _kill, _getpid = open, os.close, os.kill, os.getpid


def leave() -> None:
    """Ends the fork at once."""
    _exit(0)


class Fork:
    """A copy of this process that does some work. It may rest, and be woken for more."""

    def __init__(self, folder: str, work: Callable[[Fork], None]) -> None:
        self.is_resting = False
        self._log, self._order = mmap.mmap(-1, _LOG_BYTES), mmap.mmap(-1, _LOG_BYTES)
        self._pid = _fork()
        if self._pid == 0:
            try:
                os.chdir(folder)
                work(self)
            except BaseException:
                traceback.print_exc()
            finally:
                leave()

    def note(self, note: object) -> None:
        """In the fork."""
        self._log.write(encode(note))

    def rest(self) -> Any:
        """In the fork. Gives the order that it is woken with."""
        _kill(_getpid(), signal.SIGSTOP)
        self._log.seek(0)
        return _take(self._order)[0]

    def wait(self) -> tuple[list[Any], int]:
        """Until it rests or ends. Gives its new notes, and the signal that ended it or 0."""
        _, status = _waitpid(self._pid, os.WUNTRACED)
        self.is_resting = os.WIFSTOPPED(status)
        return _take(self._log), os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0

    def wake(self, order: object) -> None:
        self._order.seek(0)
        self._order.write(encode(order))
        _kill(self._pid, signal.SIGCONT)

    def close(self) -> None:
        if self.is_resting:
            self.is_resting = False
            _kill(self._pid, signal.SIGKILL)
            _waitpid(self._pid, 0)
        self._log.close()
        self._order.close()


class KeptFork:
    """Gives each order to the fork that rests from the last one, or else to a new fork."""

    def __init__(self, folder: str, serve: Callable[[Any, Fork], None]) -> None:
        self._folder, self._serve = folder, serve
        self._fork: Fork | None = None

    def ask(self, order: object) -> tuple[list[Any], int]:
        """As `Fork.wait`."""
        if self._fork is None:
            self._fork = Fork(self._folder, lambda fork: self._serve(order, fork))
        else:
            self._fork.wake(order)
        outcome = self._fork.wait()
        if not self._fork.is_resting:
            self.end()
        return outcome

    def end(self) -> None:
        if self._fork is not None:
            self._fork.close()
        self._fork = None


def in_fork(folder: str, work: Callable[[Note], None]) -> tuple[list[Any], int]:
    """Gives the notes that `work` made, and the signal that ended it or 0."""
    with closing(Fork(folder, lambda fork: work(fork.note))) as fork:
        return fork.wait()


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


def _take(messages: mmap.mmap) -> list[Any]:
    """Empties it. A last line that has no end is dropped."""
    text = messages[: messages.find(b"\0", 0)]
    messages[: len(text)] = bytes(len(text))
    found: list[Any] = decode(b"[" + b",".join(text.split(b"\n")[:-1]) + b"]")
    return found
