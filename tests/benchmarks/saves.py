"""Saves the slips of `slips.py` under `regreen watch`, and times the patch against cold runs.

    python tests/benchmarks/saves.py REGREEN PROJECTS.json OUT.jsonl [NAME...]
    python tests/benchmarks/saves.py REGREEN PROJECTS.json --endure NAME

Each save comes once the session has gone quiet. A slip is saved twice: first as the only edit since the session began,
and then after a harmless edit to its file. `--endure` makes 500 saves, and gives the memory and the idle CPU.
"""

import json
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from commits import each_project, own_environment, timed
from slips import file_command, time_cold, with_the_slip

Json = dict[str, Any]
QUIET_SECONDS = 2.5
"""A worker that is starting may wait two seconds for a test that hangs in it."""
ROW = "{project}: {outcome}, {verified:.2f} / {cold:.2f} s, shown {shown:.2f} / {cold_file:.2f} s"


class Watch:
    def __init__(self, regreen: str, folder: Path, env: dict[str, str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([regreen, "watch", "--json"], cwd=folder, env=env, stdout=pipe, stderr=pipe)
        self.objects: queue.Queue[Json] = queue.Queue()
        self.shown: list[float] = []
        threading.Thread(target=self._read_objects, daemon=True).start()
        threading.Thread(target=self._read_patches, daemon=True).start()

    def _read_objects(self) -> None:
        for line in self.process.stdout or ():
            self.objects.put(json.loads(line))

    def _read_patches(self) -> None:
        for line in self.process.stderr or ():
            if line.startswith(b"Provisional"):
                self.shown.append(time.monotonic())

    def next(self) -> Json:
        return self.objects.get(timeout=300)

    def family(self) -> list[Path]:
        """The folders under /proc of the session and all below it."""
        found = [Path(f"/proc/{self.process.pid}")]
        for process in found:
            lists = map(read, process.glob("task/*/children"))
            found.extend(Path(f"/proc/{pid}") for children in lists for pid in children.split())
        return found

    def ticks(self) -> int:
        return sum(int(it) for each in self.family() for it in read(each / "stat").rpartition(")")[2].split()[11:15])

    def megabytes(self) -> list[int]:
        """Of the session, and of its workers."""
        lines = [read(each / "smaps_rollup").partition("Pss:")[2].split() or ["0"] for each in self.family()]
        own, *workers = (int(words[0]) for words in lines)
        return [own >> 10, sum(workers) >> 10]

    def wait_until_quiet(self) -> None:
        before = -1
        while (ticks := self.ticks()) != before:
            before = ticks
            time.sleep(QUIET_SECONDS)

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.wait()


def read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""


def time_a_slip(watch: Watch, file: Path, slip: dict[str, str]) -> Json:
    text = file.read_text()
    watch.wait_until_quiet()
    watch.shown.clear()
    try:
        saved = time.monotonic()
        file.write_text(with_the_slip(text, slip))
        answer = watch.next()
        answer = watch.next() if any(it["new"] for it in answer["red"]) else answer
        done = time.monotonic()
    finally:
        file.write_text(text)
    watch.next()
    return {"outcome": answer["outcome"], "verified": done - saved, "shown": min([*watch.shown, done]) - saved}


def time_after_an_edit(watch: Watch, file: Path, slip: dict[str, str]) -> Json:
    text = file.read_text()
    try:
        # No cache knows this text.
        file.write_text(f"{text}\n{'#' if file.suffix == '.py' else '//'} {time.time()}\n")
        watch.next()
        return time_a_slip(watch, file, slip)
    finally:
        file.write_text(text)
        watch.next()


def endure(watch: Watch, file: Path, slip: dict[str, str]) -> None:
    text = file.read_text()
    try:
        for save in range(1, 501):
            is_a_slip = save % 10 == 5
            file.write_text(
                with_the_slip(text, slip) if is_a_slip else text.replace(slip["old"], slip["old"] + " " * save)
            )
            for _ in range(1 + is_a_slip):
                watch.next()
            if save % 100 == 0:
                watch.wait_until_quiet()
                print(f"after {save} saves: {watch.megabytes()} MB", flush=True)
    finally:
        file.write_text(text)
    watch.next()
    watch.wait_until_quiet()
    before = watch.ticks()
    time.sleep(20)
    print(f"idle for 20 s: {watch.ticks() - before} ticks of the processor")


def main(regreen: str, projects: str, out: str, *names: str) -> None:
    top = Path(projects).resolve().parent
    for project, folder, env in each_project(projects, names):
        rows = []
        for slip in project["slips"] if out != "--endure" else ():
            rows.append({"project": project["name"], "language": project["language"]})
            rows[-1] |= {"cold": time_cold(project, slip, project["command"], folder, env)}
            rows[-1] |= {"cold_file": time_cold(project, slip, file_command(project, slip), folder, env)}
        timed(["sh", "-c", project["command"]], folder, env)
        watch = Watch(regreen, folder, own_environment(top, env))
        try:
            watch.next()
            if out == "--endure":
                endure(watch, folder / project["slips"][0]["file"], project["slips"][0])
            for timer in (time_a_slip, time_after_an_edit):
                for cold, slip in zip(rows, project["slips"], strict=False):
                    row = cold | {"after_an_edit": timer is time_after_an_edit}
                    row |= timer(watch, folder / slip["file"], slip)
                    print(ROW.format(**row))
                    with open(out, "a") as results:
                        print(json.dumps(row), file=results)
        finally:
            watch.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
