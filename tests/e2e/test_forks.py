"""The runtime's forks, which may rest between two pieces of work."""

import subprocess
from pathlib import Path

import pytest
from harness import python

RUNTIME = Path(__file__).parents[2] / "server/backends/src/python/runtime"
SCRIPT = """
import os, signal
from _regreen.forks import Fork, in_fork

def add_up(fork):
    total = 0
    fork.note("a first note that is longer than those after it")
    while (number := fork.rest()) is not None:
        total += number
        fork.note(total)
    fork.note("ending")
    os.kill(os.getpid(), signal.SIGTERM)

fork = Fork(".", add_up)
assert len(fork.wait()[0]) == 1 and fork.is_resting
for number, total in [(1000, 1000), (-999, 1)]:
    fork.wake(number)
    assert fork.wait() == ([total], 0) and fork.is_resting
fork.wake(None)
assert fork.wait() == (["ending"], signal.SIGTERM) and not fork.is_resting

def stop(note):
    note(os.getpid())
    os.kill(os.getpid(), signal.SIGSTOP)

[pid], _ = in_fork(".", stop)
try:
    os.kill(pid, 0)
except ProcessLookupError:
    print("gone")
"""


@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_a_fork_keeps_its_state_while_it_rests_and_none_is_left_stopped(version):
    done = subprocess.run([python(version), "-Bc", SCRIPT], cwd=RUNTIME, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("gone\n", "")
