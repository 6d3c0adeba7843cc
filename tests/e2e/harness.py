"""Small projects on disk, and the real regreen binary run on them. `tests/run` sets the two variables."""

import json
import os
import subprocess
import textwrap
import time
import uuid
from pathlib import Path

REGREEN = os.environ["REGREEN"]
TOOLS = Path(os.environ["REGREEN_TOOLS"])

CART = """\
def total(prices):
    amount = sum(prices)
    if len(prices) > 10:
        amount *= 0.9
    return amount
"""
FIXED_CART = CART.replace("> 10", ">= 10")
UNCLEAR_CART = FIXED_CART.replace("    return amount", "    if amount > 40:\n        amount -= 2\n    return amount")
"""A change to the fixed cart that may or may not be meant."""
CART_TESTS = """\
from cart import total


def test_few():
    assert total([5] * 9) == 45


def test_bulk():
    assert total([5] * 10) == 45


def test_many():
    assert total([5] * 20) == 90
"""
BULK = "tests/test_cart.py::test_bulk"
STATUSES = {"error": 2, "not_repaired": 1, "unconfirmed": 1, "outdated": 1, "flaky": 1, "rejected": 1}


def python(version):
    return TOOLS / version / "bin" / "python"


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "project"
        self.home = folder / "home"
        self.root.mkdir()
        self.home.mkdir()
        self.env = {
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "XDG_STATE_HOME": str(folder / "state"),
            "PATH": f"{TOOLS}/programs/bin:{TOOLS}/3.12/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            # Every process that regreen starts inherits this, which is how strays are found.
            "TEST_MARK": uuid.uuid4().hex,
        }

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def with_cart(self):
        return self.write({"pyproject.toml": "", "cart.py": CART, "tests/test_cart.py": CART_TESTS})

    def configure(self, settings):
        """Writes the user's own settings."""
        path = self.home / ".config/regreen/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(settings if isinstance(settings, bytes) else textwrap.dedent(settings).encode())

    def read(self, name):
        return (self.root / name).read_text()

    def contents(self):
        files = (p for p in self.root.rglob("*") if p.is_file() and not {".git", ".venv"} & set(p.parts))
        return {path: path.read_bytes() for path in files}

    def sh(self, *command, **options):
        options = {"cwd": self.root, "env": self.env, "capture_output": True, "check": True, **options}
        return subprocess.run([str(word) for word in command], timeout=240, **options)

    def git(self, *arguments, **options):
        return self.sh("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments, **options)

    def commit(self, message="Change"):
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def venv(self, name=".venv"):
        """An environment that sees pytest and setuptools."""
        self.sh(python("3.12"), "-m", "venv", "--system-site-packages", "--without-pip", name)
        return self.root / name / "bin" / "python"

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([REGREEN, *map(str, arguments)], cwd=self.root, env=self.env, **{**pipes, **options})

    def text(self, *arguments, **options):
        return self.sh(REGREEN, *arguments, check=False, text=True, **options)

    def json(self, *arguments, **options):
        """Also checks that the exit status fits the outcome, and that nothing changed without --apply."""
        before = self.contents()
        done = self.text(*arguments, "--json", **options)
        answer = json.loads(done.stdout)
        assert answer["schema"] == 1
        if "outcome" in answer:
            assert done.returncode == STATUSES.get(answer["outcome"], 0)
        assert "--apply" in arguments or self.contents() == before
        return answer

    def repair(self, *arguments, outcome="repaired", **options):
        answer = self.json("repair", *arguments, **options)
        assert answer["outcome"] == outcome, json.dumps(answer, indent=1)
        assert_consistent(answer)
        return answer

    def offer(self, *arguments, **options):
        """For tests of which patch comes first, where the examples are too thin to confirm it.

        If there are only guesses, the best one takes the place of `patch`.
        """
        answer = self.json("repair", *arguments, **options)
        is_thin = any(words in str(answer["confidence"]) for words in ("behave", "accident", "no failing test asks"))
        assert answer["outcome"] == "repaired" or is_thin, json.dumps(answer, indent=1)
        assert_consistent(answer)
        return {**answer, "patch": answer["patch"] or answer["guesses"][0]}

    def refusal(self, *arguments, **options):
        return self.repair(*arguments, outcome="error", **options)["message"]

    def added(self, *arguments, **options):
        return added_lines(self.offer(*arguments, **options))

    def processes(self):
        mark, found = f"TEST_MARK={self.env['TEST_MARK']}".encode(), []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if mark in (entry / "environ").read_bytes():
                    found.append((entry / "cmdline").read_bytes().decode())
            except OSError:
                continue
        return found

    def wait_for_a_test_process(self):
        wait_until(lambda: any("-m\0_regreen" in command for command in self.processes()), "a test process")

    def assert_no_process_is_left(self):
        wait_until(lambda: not self.processes(), "every process to end", seconds=10)


def assert_consistent(answer):
    assert (answer["patch"] is not None) == (answer["outcome"] == "repaired")
    assert bool(answer["guesses"]) == (answer["outcome"] == "unconfirmed") and len(answer["guesses"]) <= 3
    assert all(guess["doubt"] for guess in answer["guesses"])
    if answer["patch"] or answer["guesses"]:
        statuses = {gate["name"]: gate["status"] for gate in answer["gates"]}
        assert "failed" not in (statuses.pop("spec", 0), statuses.pop("sketch", 0), statuses.pop("regression-set"))
        if "Node.js" in answer["runner"]:
            statuses["grounding"] = statuses["grounding"].replace("skipped", "passed")
        assert set(statuses.values()) == {"passed"} and len(statuses) == 9


def added_lines(answer):
    lines = answer["patch"]["diff"].splitlines()
    return [line[1:].strip() for line in lines if line.startswith("+") and not line.startswith("+++")]


def gate(answer, name):
    return next(gate for gate in answer["gates"] if gate["name"] == name)
