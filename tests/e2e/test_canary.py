"""Secrets that a failing test shows are in nothing that regreen writes or sends, not even in part."""

import asyncio
import json
import textwrap
from dataclasses import dataclass

import pytest
from harness import wait_until
from lsp_client import Client
from models import Server, replace
from rules import case, diff_of
from test_mcp import connected
from toolchains import equip, package

# None has the shape of a known kind of token: only where it lies tells that it is secret.
SECRETS = {
    "environment": "q7Vx2LmZ9cRb4TkW8nHs3JdY6fPa5GuE1oXi0wNt",
    "dotenv": "Zr8Kp3Wq6Ym1Bv9Tc4Hx7D",
    "settings": "m4Jt9Qe2Xw7Ld5Rz1Fy8Nk3Cg6Vs0Ub2Ho7Ia4Pj9Sx5Ew1Mq8Tn3Kr6Yd0B",
}
PIECE = 8


@dataclass
class Shop:
    source: str
    tests: str
    settings: str
    """The untracked file that holds a secret."""
    files: dict

    @property
    def bulk(self):
        return f"{self.tests}::test_bulk"

    @property
    def line(self):
        """That of the test `test_bulk`, from 0."""
        return next(at for at, line in enumerate(self.files[self.tests].splitlines()) if "test_bulk" in line)


PYTHON_SOURCE = """\
def receipt(token, count):
    amount = count * 5
    if count >= 10:
        amount = amount * 9 // 10
    return f"{token} paid {amount}"
"""
PYTHON_HEAD = """\
import os
import pathlib
import unittest

from local_settings import API_TOKEN
from till import receipt

environment = os.environ["SHOP_API_TOKEN"]
dotenv = pathlib.Path(".env").read_text().strip().partition("=")[2]
settings = API_TOKEN

"""
PYTHON_TESTS = """
def test_few():
    assert receipt(dotenv, 9) == dotenv + " paid 45"


def test_bulk():
    assert receipt(environment, 10) == environment + " paid 45"
    assert receipt(dotenv, 10) == dotenv + " paid 45"
    assert receipt(settings, 10) == settings + " paid 45"


def test_bulk_together():
    tokens = [settings, dotenv, environment]
    assert [receipt(token, 10) for token in tokens] == [token + " paid 45" for token in tokens]


def test_many():
    assert receipt(settings, 11) == settings + " paid 49"
    assert receipt(environment, 20) == environment + " paid 90"
"""
PYTHON = Shop("till.py", "tests/test_till.py", "local_settings.py", {
    "pyproject.toml": "",
    "till.py": PYTHON_SOURCE,
    "local_settings.py": f'API_TOKEN = "{SECRETS["settings"]}"\n',
    "tests/test_till.py": PYTHON_HEAD + PYTHON_TESTS,
})  # fmt: skip

NODE_SOURCE = """\
export function receipt(token, count) {
  let amount = count * 5;
  if (count >= 10) {
    amount = (amount * 9) / 10;
  }
  return `${token} paid ${amount}`;
}
"""
NODE_TESTS = """\
import assert from 'node:assert';
import fs from 'node:fs';
import { test } from 'node:test';
import { API_TOKEN } from './local_settings.js';
import { receipt } from './till.js';

const environment = process.env.SHOP_API_TOKEN;
const dotenv = fs.readFileSync('.env', 'utf8').trim().split('=')[1];

test('test_few', () => {
  assert.strictEqual(receipt(dotenv, 9), dotenv + ' paid 45');
});
test('test_bulk', () => {
  const tokens = [environment, dotenv, API_TOKEN].join(' ');
  assert.strictEqual(receipt(tokens, 10), tokens + ' paid 45');
});
test('test_bulk_together', () => {
  const tokens = [API_TOKEN, dotenv, environment];
  assert.deepStrictEqual(tokens.map((token) => receipt(token, 10)), tokens.map((token) => token + ' paid 45'));
});
test('test_many', () => {
  assert.strictEqual(receipt(API_TOKEN, 20), API_TOKEN + ' paid 90');
});
"""
NODE = Shop("till.js", "till.test.js", "local_settings.js", {
    "package.json": package("node --test", '"type": "module", '),
    "till.js": NODE_SOURCE,
    "local_settings.js": f'export const API_TOKEN = "{SECRETS["settings"]}";\n',
    "till.test.js": NODE_TESTS,
})  # fmt: skip
SLIP, MENDED = "count > 10", "count >= 10"


class Canary:
    """A project with the secrets, and all that regreen has put out while it worked there."""

    def __init__(self, project, shop):
        self.project, self.shop, self.seen = project, shop, {}
        planted = {".env": f"SHOP_DB_PASSWORD={SECRETS['dotenv']}\n", ".gitignore": ".env\nnode_modules\n"}
        equip(project, shop.files | planted).env["SHOP_API_TOKEN"] = SECRETS["environment"]
        project.git("init", "-q")
        self.commit()
        self.commit({shop.source: project.read(shop.source).replace(MENDED, SLIP)})

    def commit(self, files=()):
        self.project.write(dict(files)).git("add", "--", ".", f":!{self.shop.settings}")
        self.project.git("commit", "-qm", "Change")

    def see(self, place, output):
        self.seen[place] = self.seen.get(place, b"") + (output if isinstance(output, bytes) else output.encode())

    def text(self, *arguments, **options):
        done = self.project.text(*arguments, env={**self.project.env, "REGREEN_LOG": "1"}, **options)
        name = " ".join(word for word in map(str, arguments[:2]) if word.isalpha())
        form = " --json" * ("--json" in arguments)
        self.see(f"the output of {name}{form}", done.stdout)
        self.see(f"the log of {name}{form}", done.stderr)
        self.see_files()
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def both(self, *arguments, **options):
        assert self.text(*arguments, **options).strip()
        return self.json(*arguments, **options)

    def see_files(self):
        """After each command, since the next may replace them."""
        folder = self.project.folder
        planted = (".env", self.shop.settings)
        for file in folder.rglob("*"):
            place = file.relative_to(folder)
            is_planted = place.parts[0] != "cache" and file.name in planted
            if file.is_file() and ".git" not in place.parts and not is_planted:
                self.see(str(place), file.read_bytes())

    def leaks(self):
        self.see_files()
        self.see("the commits", self.project.git("log", "--all", "--patch", "--text").stdout)
        found = []
        for place, output in self.seen.items():
            # The cache holds a copy of the project, and so of its files' secrets.
            for name in ["environment"] if place.startswith("cache/") else SECRETS:
                secret = SECRETS[name].encode()
                if any(secret[at : at + PIECE] in output for at in range(len(secret) - PIECE + 1)):
                    found.append(f"{'all' if secret in output else 'part'} of the {name} secret is in {place}")
        return found

    def assert_nothing_leaked(self):
        leaks = self.leaks()
        assert not leaks, "\n".join(leaks)


@pytest.fixture
def canary(request, project):
    return Canary(project, getattr(request, "param", PYTHON))


@pytest.fixture
def model(canary):
    server = Server(canary.project)
    canary.project.configure("candidates = 1")
    yield server
    server.close()


in_both_languages = pytest.mark.parametrize("canary", [PYTHON, NODE], ids=["python", "node"], indirect=True)


def diffs(answer):
    """Of the patch, or of the guesses."""
    return "".join(patch["diff"] for patch in [answer["patch"], *answer.get("guesses", [])] if patch)


@in_both_languages
def test_the_runner_shows_every_secret_and_a_piece_of_one_is_noticed(canary):
    assert canary.leaks() == []
    canary.see("a piece", SECRETS["dotenv"][5 : 5 + PIECE])
    assert canary.leaks() == ["part of the dotenv secret is in a piece"]
    command = ["node", "--test"] if canary.shop is NODE else ["python", "-B", "-m", "pytest", "-vv"]
    shown = canary.project.sh(*command, check=False, text=True).stdout
    assert all(secret in shown for secret in SECRETS.values())


# Each shows the secret `token`. Those that are long put it where a shortened value is cut.
FAILURES = {
    "whole": "assert receipt(token, 10).endswith(' paid 45'), token",
    "start-of-a-string": "assert receipt(token + '-' * 300, 10) == token + '-' * 300 + ' paid 45'",
    "end-of-a-string": "assert receipt('-' * 300, 10) + token == '-' * 300 + ' paid 45' + token",
    "all-along-a-string": "assert receipt(' '.join([token] * 200), 10) == ' '.join([token] * 200) + ' paid 45'",
    "list": "assert [token] * 40 + [receipt(token, 10)] == [token] * 40 + [token + ' paid 45']",
    "dict": "assert {token: receipt(token, 10), 'log': [token] * 9} == {token: token + ' paid 45', 'log': [token] * 9}",
    "argument": "assert receipt({'auth': [token] * 9}, 10)[-2:] == '45'",
    "unittest-string": "self.assertEqual(receipt(token * 5, 10), token * 5 + ' paid 45')",
    "unittest-list": "self.assertEqual([token] * 20 + [receipt(token, 10)], [token] * 20 + [token + ' paid 45'])",
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_value_that_is_shortened_leaves_no_piece(canary, failure):
    tests = "".join(
        f"    def test_{name}(self):\n        token = {name}\n        {FAILURES[failure]}\n\n" for name in SECRETS
    )
    is_unittest = failure.startswith("unittest")
    kind = "class TestTill(unittest.TestCase):\n" if is_unittest else "class TestTill:\n"
    canary.commit({PYTHON.tests: PYTHON_HEAD + kind + tests, "regreen.toml": 'runner = "unittest"\n' * is_unittest})
    # Only the first target's failure is reported.
    for name in SECRETS:
        target = f"{PYTHON.tests}::TestTill::test_{name}"
        answer = canary.json("repair", target, "--report", "../report.md")
        assert MENDED in diffs(answer) and answer["failure"] and answer["targets"] == [target]
        assert MENDED in (canary.project.folder / "report.md").read_text()
        assert "def receipt" in canary.text("repair", target, "--show-prompts", "--no-spec")
    canary.assert_nothing_leaked()


@in_both_languages
def test_locating_repairing_gating_and_the_history(canary):
    project, shop = canary.project, canary.shop
    assert canary.both("locate")["suspects"][0]["symbol"] == "receipt"
    for new, outcome in ((MENDED, "accepted"), ("count > 11", "rejected"), ("count > 8", "rejected")):
        patch = diff_of(project, shop.source, SLIP, new)
        assert canary.both("gate", "--patch", "-", input=patch)["outcome"] == outcome
    assert MENDED in canary.text("repair", "--report", "../report.md")
    assert MENDED in (project.folder / "report.md").read_text()
    assert canary.json("repair", "--apply")["applied"] and MENDED in project.read(shop.source)
    runs = canary.both("history")["runs"]
    assert len(runs) == 8
    for run in runs:
        assert canary.both("history", run["id"])["runs"][0]["gates"]
    assert canary.json("undo")["outcome"] == "undone"
    canary.assert_nothing_leaked()


@in_both_languages
@pytest.mark.parametrize("is_ignored", [False, True], ids=["untracked", "ignored"])
def test_a_branch(canary, is_ignored):
    if is_ignored:
        (canary.project.root / ".git/info").mkdir(exist_ok=True)
        (canary.project.root / ".git/info/exclude").write_text(canary.shop.settings)
    answer = canary.json("repair", "--branch", "fix/bulk", "--report", "../report.md")
    canary.assert_nothing_leaked()
    assert answer["branch"], answer["message"]
    assert MENDED in canary.project.git("show", f"fix/bulk:{canary.shop.source}", text=True).stdout


@in_both_languages
def test_specs(canary):
    spec = canary.both("spec", "infer", canary.shop.bulk)["spec"]
    assert "receipt(" in spec["text"] and spec["scenarios"][0]["now"]["status"] == "failed"
    assert canary.both("spec", "check", spec["file"])["spec"]["scenarios"][0]["now"]["status"] == "failed"
    approved = canary.json("spec", "approve", spec["file"])["spec"]["file"]
    assert "receipt(" in canary.project.read(approved)
    assert "receipt(" in canary.project.read(canary.json("spec", "export", approved)["file"])
    canary.assert_nothing_leaked()


def test_a_question_and_its_answer(canary):
    # Both the sum and the product pass, and a question can do without a secret.
    source = 'def receipt(token, rows, width):\n    return f"{token} paid {rows - width}"\n'
    checks = [
        f"assert receipt({token}, {size}, {size}) == {token} + ' paid {2 * size}'\n"
        for token in [*SECRETS, "'guest'"]
        for size in (2, 0)
    ]
    tests = PYTHON_HEAD + "def test_area():\n" + textwrap.indent("".join(checks), "    ")
    canary.commit({PYTHON.source: source, PYTHON.tests: tests})
    answer = canary.both("repair", "--report", "../report.md")
    assert "rows + width" in diffs(answer) and len(answer["question"]["choices"]) > 1
    kept = canary.json("answer", answer["question"]["id"], "2")["case"]
    assert "receipt(" in canary.project.read(kept["file"])
    assert diffs(canary.json("repair"))
    canary.assert_nothing_leaked()


def test_cases_and_the_sketch(canary, model):
    project = canary.project
    draft = canary.json("case", "wrong", canary.json("repair")["run"])["case"]
    assert "receipt" in project.read(draft["file"])
    assert canary.json("case", "reject", draft["id"])["case"]["status"] == "rejected"

    imports = "from till import receipt; from local_settings import API_TOKEN"
    feature = case("receipt(API_TOKEN, 30)", "API_TOKEN + ' paid 135'", rule="No upper limit.", imports=imports)
    (project.folder / "limit.feature").write_text(feature)
    wrong = diff_of(project, PYTHON.source, SLIP, "10 <= count < 25")
    (project.folder / "wrong.diff").write_text(wrong)
    kept = canary.json("case", "add", "../limit.feature", "--wrong", "../wrong.diff")["case"]["id"]
    assert canary.both("case", "show", kept)["case"]["status"] == "pending"
    for action in ("approve", "pin", "unpin"):
        assert canary.json("case", action, kept)["case"]["status"] == "approved"
    assert "regression-set" in canary.both("gate", "--patch", "-", input=wrong)["message"]
    assert canary.both("case", "curate")["wrong_patches"] and len(canary.both("case", "list")["cases"]) == 2
    assert canary.both("sketch", "show")["clauses"]

    project.write({PYTHON.source: PYTHON_SOURCE})
    bodies = [PYTHON_SOURCE.replace(MENDED, it) for it in ("count > 30", "not count < 10")]
    model.script(rebuild=[f"```python\n{body}```" for body in bodies])
    assert "not count < 10" in diffs(canary.json("sketch", "rebuild", "receipt", "--model", "openai/m"))
    assert len(model.of("rebuild")) == 2
    canary.see("the requests", "\n".join(asked.text for asked in model.asked))
    canary.assert_nothing_leaked()


def test_updating_a_test(canary):
    tests = "".join(f"\ndef test_{name}():\n    assert receipt({name}, 1) == 'nobody paid 5'\n" for name in SECRETS)
    tests += "\ndef test_sum():\n    assert receipt(environment + dotenv + settings, 1).split()[-1] == '4'\n"
    canary.commit({PYTHON.tests: PYTHON_HEAD + tests})
    assert "== '5'" in diffs(canary.both("update-test", f"{PYTHON.tests}::test_sum"))
    # What these would have to expect is a secret, so they may well be refused.
    for name in SECRETS:
        assert canary.json("update-test", f"{PYTHON.tests}::test_{name}", "--apply")["message"]
    canary.assert_nothing_leaked()


@in_both_languages
def test_a_model_and_its_recording(canary, model):
    shop, recording = canary.shop, canary.project.folder / "recording"
    look_up = f"LOOK UP: API_TOKEN\nLOOK UP: {shop.settings}\nLOOK UP: .env"
    model.script(fixer=[look_up, replace(SLIP, "count > 11", shop.source), replace(SLIP, MENDED, shop.source)])
    answer = canary.json("repair", "--engine", "model", "--model", "openai/m", "--record", recording)
    assert MENDED in diffs(answer) and len(model.of("fixer")) == 3 and model.of("architect")
    assert any("receipt" in file.read_text() for file in recording.glob("*.prompt.md"))
    assert MENDED in canary.text("repair", "--engine", "model", "--replay", recording)
    canary.see("the requests", "\n".join(f"{asked.headers}{asked.text}" for asked in model.asked))
    canary.assert_nothing_leaked()


@in_both_languages
def test_the_prompts_that_are_only_shown(canary):
    prompts = canary.json("repair", "--show-prompts")
    assert prompts["outcome"] != "error", prompts["message"]
    assert "receipt" in prompts["prompts"][0]["text"] and "receipt" in canary.text("repair", "--show-prompts")
    canary.assert_nothing_leaked()


def test_an_agents_task(canary):
    (canary.project.home / ".helper").mkdir()
    command = f"cat > ~/.helper/task && sed -i 's/{SLIP}/{MENDED}/' till.py"
    canary.project.configure(
        f"agent = 'helper'\n[agents.helper]\ncommand = {json.dumps(command)}\nlogin = ['~/.helper']"
    )
    assert MENDED in diffs(canary.json("repair", "--engine", "agent"))
    assert "test_bulk" in (canary.project.home / ".helper/task").read_text()
    canary.assert_nothing_leaked()


@in_both_languages
def test_the_commands_that_run_no_test(canary):
    assert len(canary.both("tests")["tests"]) == 4 and canary.both("doctor")["ready"]
    for query in ("definitions", "references", "blast-radius"):
        assert canary.both("graph", query, "receipt")["results"]
        canary.both("graph", query, "API_TOKEN")
    assert canary.both("graph", "central")["results"]
    assert "regreen" in canary.text("completions", "bash") and "properties" in canary.text("schema")
    canary.assert_nothing_leaked()


def test_the_demo_and_an_evaluation(canary):
    folder = canary.project.folder
    assert diffs(canary.json("demo"))
    (folder / "fix").mkdir()
    (folder / "fix" / PYTHON.source).write_text(PYTHON_SOURCE)
    bulk = {"name": "bulk", "project": "project", "tests": [PYTHON.tests], "fix": "fix"}
    (folder / "cases.json").write_text(json.dumps({"schema": 1, "cases": [bulk]}))
    assert canary.both("eval", "../cases.json", "--repeats=1")["cases"][0]["verdict"] == "correct"
    assert canary.both("eval", "../cases.json", "--specs")["cases"]
    canary.assert_nothing_leaked()


@in_both_languages
def test_the_replies_of_the_mcp_server(canary):
    async def use():
        async with connected(canary.project) as session:

            async def call(tool, **values):
                result = await session.call_tool(tool, values)
                canary.see(f"the reply to {tool}", result.model_dump_json())
                assert not result.is_error, result
                return result.structured_content

            assert (await call("locate"))["suspects"] and MENDED in diffs(await call("repair"))
            patch = diff_of(canary.project, canary.shop.source, SLIP, "count > 11")
            assert (await call("gate", patch=patch))["outcome"] == "rejected"
            spec = (await call("infer_spec", tests=[canary.shop.bulk]))["spec"]
            assert (await call("check_spec", file=spec["file"]))["spec"]["scenarios"]
            assert (await call("graph", query="references", name="receipt"))["results"]
            assert (await call("propose_case", text=spec["text"]))["case"]["status"] == "pending"

    asyncio.run(use())
    canary.assert_nothing_leaked()


class PlugIn(Client):
    """A client that also takes the reports."""

    def request(self, method, params=None):
        if method == "initialize":
            params["initializationOptions"] = {"shows": ["reports"]}
        return super().request(method, params)


@in_both_languages
def test_the_messages_of_the_language_server(canary, capfd):
    shop = canary.shop
    canary.project.env["REGREEN_LOG"] = "1"
    client = PlugIn(canary.project)

    def ended():
        return sum(progress["value"]["kind"] == "end" for progress in client.sent("$/progress"))

    try:
        client.wait_for("window/logMessage", lambda it: "Indexed" in it["message"])
        client.open(shop.tests)
        for title in ("Run test", "Infer spec", "Repair failing test"):
            before = ended()
            client.run(client.actions(shop.tests, shop.line)[title])
            wait_until(lambda before=before: ended() > before, f"the end of {title}")
        assert MENDED in diffs(client.wait_for("regreen/report", lambda it: it["stage"] == "concluded")["report"])
        assert any(it["diagnostics"] for it in client.sent("textDocument/publishDiagnostics"))
        client.open(shop.source)
        name = {"line": 0, "character": canary.project.read(shop.source).index("receipt")}
        at = {"textDocument": {"uri": client.uri(shop.source)}, "position": name}
        assert "receipt(" in client.request("textDocument/hover", at)["result"]["contents"]["value"]
        client.actions(shop.tests, shop.line)
    finally:
        client.close()
    for message in client.received:
        canary.see(message.get("method", "a response"), json.dumps(message))
    canary.see("the server's log", capfd.readouterr().err)
    canary.assert_nothing_leaked()
