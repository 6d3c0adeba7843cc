"""Plants slips in real projects, and times their repair against a cold run of the suite.

    python tests/benchmarks/slips.py REGREEN PROJECTS.json OUT.jsonl [NAME...]

Each project is a clone beside the list, with its dependencies installed. It has a `name`, a `language`, its test
`command`, any `env`, and `slips`. A slip has a `file`, the `old` text, the `new` one, and the `test` that it breaks.
Its `file_command` runs only the test file `{file}`, whose module is `{module}` and whose class is `{stem}`.
A cold run follows the edit, so it includes any rebuilding. A project's first repair begins with an empty cache.
"""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from commits import each_project, own_environment, timed


def with_the_slip(text: str, slip: dict[str, str]) -> str:
    assert text.count(slip["old"]) == 1, slip
    return text.replace(slip["old"], slip["new"])


def file_command(project: dict[str, Any], slip: dict[str, str]) -> str:
    test = Path(slip["test"].partition("::")[0])
    return project["file_command"].format(file=test, module=".".join(test.with_suffix("").parts), stem=test.stem)


def time_cold(project: dict[str, Any], slip: dict[str, str], command: str, folder: Path, env: dict[str, str]) -> float:
    """With the slip just saved. It is then taken out again."""
    file = folder / slip["file"]
    text = file.read_text()
    # Go's cache may know the slip from an earlier run. It does not know it on another line.
    padding = "\n" * random.randrange(1, 2000) if project["language"] == "go" else ""
    # Rust's incremental state may be that of the slip.
    if project["language"] == "rust":
        timed(["sh", "-c", command], folder, env)
    try:
        file.write_text(padding + with_the_slip(text, slip))
        return timed(["sh", "-c", command], folder, env)[0]
    finally:
        file.write_text(text)


def main(regreen: str, projects: str, out: str, *names: str) -> None:
    top = Path(projects).resolve().parent
    for project, folder, env in each_project(projects, names):
        own = own_environment(top, env)
        shutil.rmtree(top / "cache/regreen/trees-v1", ignore_errors=True)
        suite = ["sh", "-c", project["command"]]
        timed(suite, folder, env)
        for number, slip in enumerate(project.get("slips", [])):
            file = folder / slip["file"]
            text = file.read_text()
            cold = time_cold(project, slip, project["command"], folder, env)
            try:
                file.write_text(with_the_slip(text, slip))
                if project["language"] == "go":
                    timed(suite, folder, env)
                repair, said = timed([regreen, "repair", "--json", slip["test"]], folder, own)
                report = json.loads(said)
                diff = (report.get("patch") or {}).get("diff", "")
                subprocess.run(["git", "apply"], input=diff.encode(), cwd=folder, capture_output=True)
                is_exact = file.read_text() == text
            finally:
                file.write_text(text)
            row = {"project": project["name"], "language": project["language"], "slip": number, "exact": is_exact}
            row |= {"cold": cold, "repair": repair, "outcome": report["outcome"], "stats": report.get("stats")}
            print(f"{project['name']} {number}: {row['outcome']}, exact {is_exact}, {repair:.2f} / {cold:.2f} s")
            with open(out, "a") as results:
                print(json.dumps(row), file=results)


if __name__ == "__main__":
    main(*sys.argv[1:])
