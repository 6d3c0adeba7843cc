"""The language server's idle CPU, and its answers' p95 while it repairs against while it is idle.

Run it with the variables that `tests/run` sets, and REGREEN naming a release build.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
from harness import Project
from models import NAMES, NAMES_TESTS

FILE, SAMPLES, ROUNDS = "tests/test_names.py", 300, 5


class Client:
    """It reads in the thread that asks, so that no polling is timed."""

    def __init__(self, project):
        self.process, self.ids = project.start("lsp", stdin=subprocess.PIPE), 0

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method, params):
        self.ids += 1
        began = time.perf_counter()
        self.send(id=self.ids, method=method, params=params)
        while True:
            header, _ = self.process.stdout.readline(), self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(int(header.split(b":")[1])))
            if "method" not in message:
                return time.perf_counter() - began, message["result"]

    def ticks(self):
        return sum(map(int, Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]))


def p95(client, questions):
    times = {method: [] for method in questions}
    for _ in range(SAMPLES):
        for method, params in questions.items():
            time.sleep(0.005)
            times[method].append(client.ask(f"textDocument/{method}", params)[0])
    return {method: statistics.quantiles(all_of, n=20)[-1] for method, all_of in times.items()}


def main(project):
    # The search does not mend this one, and so keeps every core busy.
    padding = "".join(f"    name = name[{at}:] if len(name) > {at} + 99 else name\n" for at in range(20))
    project.write(
        {
            "pyproject.toml": "",
            "names.py": NAMES.replace("    return name[0]", padding + "    return name[0]"),
            FILE: NAMES_TESTS,
        }
    )
    client, uri, at = Client(project), (project.root / FILE).as_uri(), {"line": 7, "character": 6}
    client.ask("initialize", {"capabilities": {}, "rootUri": project.root.as_uri()})
    client.send(method="initialized", params={})
    client.send(
        method="textDocument/didOpen",
        params={"textDocument": {"uri": uri, "languageId": "python", "version": 1, "text": NAMES_TESTS}},
    )
    place = {"textDocument": {"uri": uri}}
    questions = {
        "hover": {**place, "position": at},
        "codeAction": {**place, "range": {"start": at, "end": at}, "context": {"diagnostics": []}},
    }

    def run(command, *arguments):
        client.ask("workspace/executeCommand", {"command": f"regreen.{command}", "arguments": arguments})

    run("inferSpec", {"uri": uri, "position": at})
    time.sleep(5)
    for _ in range(ROUNDS):
        idle = p95(client, questions)
        run("repair", {"uri": uri, "position": at})
        time.sleep(1)
        busy = p95(client, questions)
        assert "Cancel repair" in str(client.ask("textDocument/codeAction", questions["codeAction"])), (
            "the repair ended too soon"
        )
        run("cancel")
        time.sleep(2)
        print(*(f"{it}: {idle[it] * 1e3:.2f} ms idle, {busy[it] / idle[it]:.2f}x busy;" for it in questions))
    before = client.ticks()
    time.sleep(10)
    print(f"CPU in 10 idle seconds: {(client.ticks() - before) / os.sysconf('SC_CLK_TCK')} s")
    client.process.stdin.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Project(Path(folder)))
