"""Approves 200 cases, gives the gates every one-token slip in the code, and checks the regression set that is chosen.

Usage: python curation.py REGREEN. The set is checked without regreen, by running each slip on the set's inputs.
"""

import difflib
import inspect
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import hire_domain

CASES = 200
SOURCE = (
    f"import datetime\nimport math\nfrom datetime import timedelta\nfrom types import SimpleNamespace\n\n"
    f"DEFAULTS = {hire_domain.DEFAULTS}\n\n\n{inspect.getsource(hire_domain.truth)}"
)
SLIPS = {">=": [">"], "<=": ["<"], " > ": [" >= "], "!=": ["=="], "==": ["!="], " + ": [" - "], " - ": [" + "]}
SLIPS.update(
    {"+=": ["-=", "="], "-=": ["+="], "min(": ["max("], "max(": ["min("], " and ": [" or "], "ceil": ["floor"]}
)


def slips():
    start = SOURCE.index("def truth")
    for found in re.finditer("|".join([*map(re.escape, SLIPS), r"\b\d+\b"]), SOURCE[start:]):
        for other in SLIPS.get(found[0]) or [str(int(found[0]) + 1), str(int(found[0]) - 1)]:
            yield SOURCE[: start + found.start()] + other + SOURCE[start + found.end() :]


def some_facts(rng):
    due = rng.choice([date(2026, 4, 26), date(2026, 12, 20), date(2026, 3, 2)]) + timedelta(rng.randrange(8))
    return {
        "due": due,
        "returned": due + timedelta(rng.choice([-7, -5, -3, -2, -1, 0, 1, 2, 3, 5, 9, 20, 29, 30, 31])),
        "daily_rate": rng.choice([499, 500, 1001, 1250, 2002]),
        "deposit": rng.choice([0, 1000, 20000]),
        "value": rng.choice([8001, 9999, 15000, 60000]),
        "kind": rng.choice(["hand", "electric", "petrol"]),
        "condition": rng.choice(["good", "worn", "broken"]),
        "is_member": rng.random() < 0.3,
        "has_waiver": rng.random() < 0.5,
        "returned_at": rng.choice(["north", "south"]),
        "litres_missing": rng.choice([0.0, 0.4, 2.0]),
    }


def differs(source, facts):
    namespace = {}
    exec(source, namespace)
    try:
        return namespace["truth"](facts) != hire_domain.truth(facts)
    except Exception:
        return True


def main(folder):
    root, rng, inputs = folder / "project", random.Random(0), {}
    root.mkdir()
    files = {
        "pyproject.toml": "",
        "hire.py": SOURCE,
        "test_hire.py": "import hire\n\n\ndef test_it():\n    assert hire\n",
    }
    for name, text in files.items():
        (root / name).write_text(text)

    def regreen(*arguments, **options):
        options.update(cwd=root, env={**os.environ, "XDG_STATE_HOME": str(folder / "state")}, text=True, timeout=900)
        return json.loads(subprocess.run([sys.argv[1], *arguments, "--json"], capture_output=True, **options).stdout)

    for facts in (some_facts(rng) for _ in range(CASES)):
        (folder / "case.feature").write_text(
            "Feature: Returns\n  A return is settled by the tariff.\n  Scenario: One return\n"
            "    Given `import datetime`\n    And `from hire import truth`\n"
            f"    When I call `truth({facts})`\n    Then it returns `{hire_domain.truth(facts)}`\n"
        )
        inputs[regreen("case", "approve", regreen("case", "add", "../case.feature")["case"]["id"])["case"]["id"]] = (
            facts
        )

    wrong, began = [], time.monotonic()
    for slip in slips():
        diff = difflib.unified_diff(SOURCE.splitlines(True), slip.splitlines(True), "a/hire.py", "b/hire.py")
        gates = regreen("gate", "--patch", "-", input="".join(diff))["gates"]
        is_caught = any(it["name"] == "regression-set" and it["status"] == "failed" for it in gates)
        assert is_caught == any(differs(slip, facts) for facts in inputs.values())
        wrong += [slip] * is_caught
    print(f"{len(wrong)} of {len(list(slips()))} slips were caught, in {time.monotonic() - began:.0f} s")
    print("the set before curation:", sum(it["regression"] for it in regreen("case", "list")["cases"]))

    began, curated = time.monotonic(), regreen("case", "curate")
    print(curated["message"], f"That took {time.monotonic() - began:.0f} s.")
    chosen = [inputs[it["id"]] for it in curated["cases"] if it["regression"]]
    print("rejected by the set alone:", sum(any(differs(slip, facts) for facts in chosen) for slip in wrong))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
