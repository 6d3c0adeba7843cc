"""200 kills at random moments, and 500 repairs in one language server.

Run it with the variables that `tests/run` sets. An argument of `kills` or `repairs` runs only that half.
"""

import collections
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
import faults
from harness import BULK, CART, Project, wait_until
from lsp_client import Client

KILLS, REPAIRS, REPAIR_AFTER = 200, 500, 10


def kills(project):
    project.repair(BULK)
    began = time.monotonic()
    project.repair(BULK)
    seconds, rng, offers = time.monotonic() - began, random.Random(1), collections.Counter()
    for number in range(1, KILLS + 1):
        offered = faults.survives(project, rng.choice(faults.KILLS), rng.uniform(0, 1.1 * seconds), rng)
        if offered is not None:
            offers[offered[0] if offered else "none"] += 1
        if number % REPAIR_AFTER == 0:
            assert project.added(BULK) == ["if len(prices) >= 10:"]
    print(f"{KILLS} kills left no change and no process. The first offer after a worker's kill: {dict(offers)}")


def repairs(project):
    client, samples = Client(project), []
    client.open(faults.TESTS)
    client.open("cart.py")
    own = Path(f"/proc/{client.process.pid}")
    for number in range(REPAIRS):
        client.received.clear()
        client.change("cart.py", number + 2, {"text": f"{CART}# {number}\n"})
        faults.start_repair(client)
        wait_until(lambda: faults.ended_jobs(client), "the end of the job")
        client.wait_for("workspace/applyEdit")
        memory = int(re.search(r"VmRSS:\s*(\d+)", (own / "status").read_text())[1]) / 1024
        samples.append((memory, len(list((own / "fd").iterdir())), len(list((own / "task").iterdir()))))
    for start in range(0, REPAIRS, 100):
        memory, files, threads = map(statistics.median, zip(*samples[start : start + 100], strict=True))
        print(f"repairs {start + 1} to {start + 100}: {memory:.1f} MB, {files} descriptors, {threads} threads")
    client.close()
    project.assert_no_process_is_left()


for half in (kills, repairs):
    if sys.argv[1:] in ([], [half.__name__]):
        with tempfile.TemporaryDirectory() as folder:
            half(Project(Path(folder)).with_cart())
