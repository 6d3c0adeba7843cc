"""Reveals the cases of `hire_domain` one by one, and scores three ways to the code on the cases that are withheld.

Usage: python sketch_loop.py REGREEN FOLDER [FLAG...]. The flags choose a model. With none, the replies are replayed
from FOLDER/replies: answer the prompts that it lists, and run it again. It goes on from where it stopped.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from hire_domain import POLICY, REVEALED, WITHHELD, truth

SAMPLE = Path(__file__).parents[1] / "samples/hire"
PROGRAM, FOLDER = sys.argv[1], Path(sys.argv[2]).resolve()
MODEL = sys.argv[3:] or ["--replay", str(FOLDER / "replies")]
ENV = {**os.environ, "XDG_STATE_HOME": str(FOLDER / "state"), "XDG_CONFIG_HOME": str(FOLDER / "config")}
SKETCH = ".regreen/sketch.md"


class Unanswered(Exception):
    pass


def regreen(root, *arguments):
    done = subprocess.run([PROGRAM, *arguments, "--json"], cwd=root, env=ENV, capture_output=True, timeout=900)
    answer = json.loads(done.stdout)
    if answer.get("unanswered"):
        raise Unanswered(*answer["unanswered"])
    assert answer.get("outcome") != "error", answer["message"]
    return answer


def call(facts):
    arguments = ", ".join(f"{name}={value!r}" for name, value in facts.items())
    return f"settle(Hire({arguments.replace('datetime.', '')}))"


def step(name, work):
    """Each is done once."""
    file = FOLDER / "steps" / f"{name}.json"
    if not file.exists():
        file.write_text(json.dumps(work()))
    return json.loads(file.read_text())


def project(name, source=SAMPLE):
    if not (FOLDER / name).exists():
        shutil.copytree(source, FOLDER / name)
    return FOLDER / name


def approve(root, title, rule, facts):
    (FOLDER / "case.feature").write_text(
        f"Feature: {title}\n  {rule}\n\n  Scenario: {title}\n"
        "    Given `from datetime import date`\n"
        "    And `from depot.hire import Hire`\n"
        "    And `from depot.returns import settle`\n"
        f"    When I call `{call(facts)}`\n"
        f"    Then it returns `{truth(facts)}`\n"
        f"    And only `{', '.join(POLICY)}` matter\n"
    )
    added = regreen(root, "case", "add", "../case.feature", *MODEL)
    regreen(root, "case", "approve", added["case"]["id"])
    return {"file": added["case"]["file"], "calls": added["stats"]["model_calls"]}


def patch(root, *command):
    answer = regreen(root, *command, "--engine", "model", "--apply", *MODEL)
    lines = (answer["patch"] or {"diff": ""})["diff"].splitlines()
    churn = sum(line.startswith(("+", "-")) and not line.startswith(("+++", "---")) for line in lines)
    return {"outcome": answer["outcome"], "calls": answer["stats"]["model_calls"], "churn": churn}


def score(root, steps):
    def passes(facts):
        check = (
            "from datetime import date\nfrom depot.hire import Hire\nfrom depot.returns import settle\n"
            f"got = {call(facts)}\nassert all(got[name] == value for name, value in {truth(facts)}.items())"
        )
        return not subprocess.run(
            [sys.executable, "-B", "-c", check], cwd=root, capture_output=True, timeout=20
        ).returncode

    return {
        "revealed": sum(passes(facts) for *_, facts in REVEALED),
        "withheld": sum(map(passes, WITHHELD)),
        "missed": [call(facts) for facts in WITHHELD if not passes(facts)],
        "calls": sum(it["calls"] for it in steps),
        "churn": sum(it.get("churn", 0) for it in steps),
    }


def evolve():
    root = project("evolved")
    return [step(f"evolve-{n}", lambda it=it: approve(root, *it)) for n, it in enumerate(REVEALED)]


def from_the_sketch():
    drafts, root = evolve(), project("sketch", FOLDER / "evolved")
    return score(root, [*drafts, step("sketch", lambda: patch(root, "sketch", "rebuild", "settle"))])


def from_the_examples():
    """The first sketch, and every case's input and output in place of its rule. The cases still gate."""
    evolve()
    root = project("examples", FOLDER / "evolved")
    examples = "".join(f"- `{call(facts)}` gives `{truth(facts)}`\n" for *_, facts in REVEALED)
    (root / SKETCH).write_text(f"{(SAMPLE / SKETCH).read_text()}\nIt gives these results:\n\n{examples}")
    return score(root, [step("examples", lambda: patch(root, "sketch", "rebuild", "settle"))])


def incremental():
    root, steps = project("incremental"), []
    for n, it in enumerate(REVEALED):
        steps.append(step(f"approve-{n}", lambda it=it: approve(root, *it)))
        steps.append(step(f"repair-{n}", lambda: patch(root, "repair", steps[-1]["file"])))
    return score(root, steps)


if __name__ == "__main__":
    for name in ("steps", "config/regreen"):
        (FOLDER / name).mkdir(parents=True, exist_ok=True)
    (FOLDER / "config/regreen/config.toml").write_text("candidates = 1\n")
    for way in (from_the_sketch, from_the_examples, incremental):
        try:
            print(way.__name__, json.dumps(way()))
        except Unanswered as prompts:
            print(way.__name__, "awaits", *prompts.args)
