"""Short limits on the wall clock. On a busy machine, a quick test can spend all of one waiting for a core."""

from __future__ import annotations

import os
import signal

_SHORT_SECONDS = 1.0
_LEAST_WAIT = 0.001
_MOST_DELAYS = 8
_open, _read, _close, _setitimer = os.open, os.read, os.close, signal.setitimer


class Alarm:
    """Sends SIGALRM after `seconds`, and then at each `interval`."""

    _granted = (0, 0.0)
    """A process, and how much of its waiting has been made up for."""

    def __init__(self, seconds: float, interval: float) -> None:
        self._seconds, self._interval = seconds, interval
        self._delays_left = _MOST_DELAYS if seconds < _SHORT_SECONDS else 0

    def start(self) -> None:
        _setitimer(signal.ITIMER_REAL, self._seconds, self._interval)

    def is_due(self) -> bool:
        """For the signal's handler. If the process has been kept waiting, the alarm is put off by that time."""
        # A handler can run just after the timer was stopped, and must not start it again.
        if self._delays_left and any(signal.getitimer(signal.ITIMER_REAL)):
            pid, waited = os.getpid(), seconds_waited()
            owed = waited - (Alarm._granted[1] if Alarm._granted[0] == pid else 0.0)
            Alarm._granted = pid, waited
            if owed >= _LEAST_WAIT:
                self._delays_left -= 1
                _setitimer(signal.ITIMER_REAL, min(owed, self._seconds), self._interval)
                return False
        self._delays_left = 0
        return True


def seconds_waited() -> float:
    """Since this process began. Only Linux tells."""
    try:
        file = _open("/proc/self/schedstat", os.O_RDONLY)
        try:
            return int(_read(file, 100).split()[1]) / 1e9
        finally:
            _close(file)
    except (OSError, IndexError, ValueError):
        return 0.0
