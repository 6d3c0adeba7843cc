"""The runtime's short time limits, on a machine that keeps the process waiting."""

import importlib.util
import itertools
import signal
from pathlib import Path

import pytest


@pytest.fixture
def alarm():
    file = Path(__file__).parents[2] / "server/backends/src/python/runtime/_regreen/alarm.py"
    spec = importlib.util.spec_from_file_location("alarm", file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    handler = signal.signal(signal.SIGALRM, lambda *_: None)
    yield module
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, handler)


@pytest.mark.parametrize(
    ("seconds", "waits", "delays"),
    [(0.9, [0], 0), (0.9, [0.5, 0.8, 0.8], 2), (0.9, itertools.count(1), 8), (30, [0.5], 0)],
)
def test_only_new_waiting_puts_off_a_short_alarm_and_not_for_ever(alarm, seconds, waits, delays):
    alarm.seconds_waited = iter(waits).__next__
    made = alarm.Alarm(seconds, 30)
    made.start()
    assert [made.is_due() for _ in range(delays + 2)] == [False] * delays + [True] * 2


def test_a_stopped_alarm_is_not_started_again(alarm):
    alarm.seconds_waited = lambda: 0.5
    assert alarm.Alarm(0.9, 30).is_due() and signal.getitimer(signal.ITIMER_REAL) == (0, 0)
