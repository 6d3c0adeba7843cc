"""Killing the parts of a repair at random moments, for the tests and the endurance benchmark."""

import contextlib
import os
import signal
import time
from pathlib import Path

from harness import BULK, CART, FIXED_CART, wait_until
from lsp_client import Client

TESTS, IN_BULK = "tests/test_cart.py", 8


def descendants(pid):
    try:
        children = [
            int(it) for task in Path(f"/proc/{pid}/task").iterdir() for it in (task / "children").read_text().split()
        ]
    except OSError:
        return []
    return children + [it for child in children for it in descendants(child)]


def is_a_test_process(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[1:3] == [b"-m", b"_regreen"]


def start_repair(client):
    client.run(client.actions(TESTS, IN_BULK)["Repair failing test"])


def ended_jobs(client):
    return sum(progress["value"]["kind"] == "end" for progress in client.sent("$/progress"))


def repairing(project):
    client = Client(project)
    client.open(TESTS)
    start_repair(client)
    return client


def kill_the_command(project, moment, rng):
    running = project.start("repair", BULK, "--apply")
    time.sleep(moment)
    running.kill()
    running.communicate()
    if project.read("cart.py") == FIXED_CART:
        assert project.text("undo").returncode == 0
        run = project.json("history")["runs"][0]["id"]
        project.text("history", run, "--forgive")


def kill_the_server(project, moment, rng):
    client = repairing(project)
    time.sleep(moment)
    client.process.kill()
    client.process.wait()


def kill_the_editor(project, moment, rng):
    """Both pipes break, as when the process at their other end dies."""
    client = repairing(project)
    time.sleep(moment)
    client.vanish()
    client.process.wait(timeout=30)


def kill_a_worker(project, moment, rng):
    """The server lives, the job ends, and whatever it offers is the right patch."""
    client = repairing(project)
    time.sleep(moment)

    def victims():
        return list(filter(is_a_test_process, descendants(client.process.pid))) or (ended_jobs(client) and [None])

    if victim := rng.choice(wait_until(victims, "a test process")):
        with contextlib.suppress(ProcessLookupError):
            os.kill(victim, signal.SIGKILL)
    wait_until(lambda: ended_jobs(client), "the end of the job")
    offers = [title for title in client.actions(TESTS, IN_BULK) if title.startswith("Apply repair")]
    assert client.close() == 0
    return offers


KILLS = [kill_the_command, kill_the_server, kill_the_editor, kill_a_worker]


def survives(project, kill, moment, rng):
    before = project.contents()
    outcome = kill(project, moment, rng)
    project.assert_no_process_is_left()
    assert project.read("cart.py") == CART and project.contents() == before
    return outcome
