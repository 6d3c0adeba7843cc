"""A repair's time and memory in a project of a usual size, and in one with ten times the code and the tests.

Run it with the variables that `tests/run` sets.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
from harness import BULK, Project

MODULES, FUNCTIONS, REPEATS = 100, 20, 3
FUNCTION = """
def step_{n}(values):
    kept = [value for value in values if value > {n}]
    if not kept:
        return total(values)
    return sum(kept) - {n}
"""
TEST = """
def test_step_{n}():
    assert part.step_{n}([{n} + 1]) == 1
"""


def grown(folder, modules):
    project = Project(folder).with_cart()
    code, tests = ("".join(form.format(n=n) for n in range(FUNCTIONS)) for form in (FUNCTION, TEST))
    for number in range(modules):
        group = f"group_{number // 20}"
        project.write({f"shop/{group}/part_{number}.py": "from cart import total\n" + code})
        project.write({f"tests/{group}/test_{number}.py": f"from shop.{group} import part_{number} as part\n" + tests})
    project.commit()
    return project


def measure(project):
    began = time.monotonic()
    project.sh("python", "-m", "pytest", "-q", "--tb=no", check=False)
    suite = time.monotonic() - began
    stats = json.loads(project.text("repair", BULK, "--json").stdout)["stats"]
    offered = stats["seconds_to_provisional_patch"] or stats["seconds_to_first_patch"]
    return suite, offered, stats["seconds"], stats["peak_memory_mb"]


rows = []
for modules in (MODULES, 10 * MODULES):
    with tempfile.TemporaryDirectory() as folder:
        project = grown(Path(folder), modules)
        project.sh("python", "-m", "pytest", "--collect-only")
        rows.append(list(map(statistics.median, zip(*(measure(project) for _ in range(REPEATS)), strict=True))))
for name, usual, large in zip(
    ("the suite, s", "an offered patch, s", "the repair, s", "memory, MB"), *rows, strict=True
):
    print(f"{name}: {usual:.1f}, and {large:.1f} at ten times the size: {large / usual:.1f}x")
