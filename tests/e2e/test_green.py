"""Green is what the user's own test command calls green."""

import json
import socket

import pytest
from harness import BULK, CART, CART_TESTS, TOOLS, added_lines, gate
from rules import diff_of
from toolchains import JS, SHOPS, equip, judged, mended, package

HOURS = """\
exports.isOpen = (stamp) => {
  const hour = new Date(stamp).getHours();
  return hour >= 9 && hour < 17;
};
"""
HOURS_TESTS = """\
const assert = require('assert')
const { isOpen } = require('../hours')
it('keeps the hours of UTC', () => {
  const open = [8, 9, 16, 17].map((hour) => isOpen(Date.UTC(2021, 4, 3, hour)))
  assert.deepStrictEqual(open, [false, true, true, false])
})
"""
BREAKS_TWELVE = ("count > 10", "count >= 10 && count % 6 > 0")
TWELVE = "it('twelve', () => { require('assert').equal(require('../cart').total(12), 54) })\n"


def with_mocha(project, script, more=()):
    return equip(project, {**SHOPS["mocha"].files, "package.json": package(script), **dict(more)})


def test_a_test_that_the_script_runs_in_two_time_zones_must_pass_in_both(project):
    script = "TZ=UTC mocha && TZ=Asia/Tokyo mocha"
    equip(project, {"package.json": package(script), "hours.js": HOURS, "test/hours.js": HOURS_TESTS})
    assert project.json("locate")["targets"] == ["test/hours.js::keeps the hours of UTC"]
    assert judged(project, "hours.js", ".getHours()", ".getHours() - 9")["target"]["status"] == "failed"
    assert judged(project, "hours.js", "getHours", "getUTCHours")["suite"]["status"] == "passed"
    assert "getUTCHours" in project.repair("--apply")["patch"]["diff"]
    project.sh("npm", "test")


@pytest.mark.parametrize("second", ["mocha api", "node api/run.js"])
def test_a_later_part_of_the_script_gates_though_the_first_is_red(project, second):
    files = {"api/twelve.js": TWELVE, "api/run.js": "globalThis.it = (_, body) => body(); require('./twelve')"}
    with_mocha(project, f"mocha && {second}", files if "node" in second else {"api/twelve.js": TWELVE})
    assert judged(project, "cart.js", *BREAKS_TWELVE)["suite"]["status"] == "failed"
    mended(project)


def test_a_test_that_is_red_in_one_run_of_two_may_not_turn_red_in_the_other(project):
    check = "it('twelve', () => { require('assert').equal(require('../cart').total(12), Number(process.env.SUM)) })"
    with_mocha(project, "SUM=54 mocha && SUM=1 mocha", {"test/twelve.js": check})
    assert "more of its runs" in judged(project, "cart.js", *BREAKS_TWELVE, SHOPS["mocha"].target)["suite"]["detail"]


def test_a_linter_rejects_what_it_newly_objects_to_and_keeps_the_command_from_green(project):
    lint = "if (/%/.test(require('fs').readFileSync('cart.js', 'utf8'))) throw new Error('no remainders')"
    scripts = json.dumps({"scripts": {"test": "npm run lint && mocha", "lint": "node style.js"}})
    with_mocha(project, "", {"package.json": scripts, "style.js": lint})
    assert (
        "`node style.js` fails: Error: no remainders" in judged(project, "cart.js", *BREAKS_TWELVE)["suite"]["detail"]
    )
    project.write({"cart.js": project.read("cart.js").replace(*BREAKS_TWELVE)})
    assert "no remainders" in project.repair(outcome="not_repaired")["message"]
    project.repair(SHOPS["mocha"].target, outcome="already_green")


def test_a_linter_that_is_red_already_rejects_a_further_objection(project):
    lint = "for (const it of require('fs').readFileSync('cart.js', 'utf8').match(/let|%/g)) console.log(it); process.exit(1)"
    scripts = json.dumps({"scripts": {"test": "npm run lint && mocha", "lint": "node style.js"}})
    with_mocha(project, "", {"package.json": scripts, "style.js": lint})
    assert "objects to more" in judged(project, "cart.js", *BREAKS_TWELVE)["suite"]["detail"]
    assert "red with and without the patch: `node style.js`" in gate(mended(project), "suite")["detail"]


def test_a_patch_that_stops_the_script_on_its_way_to_the_runner_is_only_rejected(project):
    with_mocha(project, "sh all.sh", {"all.sh": "! grep % cart.js && mocha"})
    assert "`sh all.sh` fails" in judged(project, "cart.js", *BREAKS_TWELVE)["compile"]["detail"]


def test_a_step_that_fails_both_ways_leaves_only_a_guess(project):
    with_mocha(project, "mocha && karma start")
    assert "`karma start` fails" in project.repair(outcome="unconfirmed")["guesses"][0]["doubt"]


def test_a_runner_that_fails_its_coverage_threshold_is_red(project):
    limits = '"jest": {"coverageThreshold": {"global": {"branches": 100}}}, '
    equip(project, {**SHOPS["jest"].files, "package.json": package("jest --coverage", limits)})
    verdict = judged(project, "cart.js", "count > 10", "count >= 10 ? count < 99 || count > 999 : false")["suite"]
    assert verdict["status"] == "failed" and "threshold" in verdict["detail"]
    mended(project)


def test_the_setting_runner_goes_round_a_script_that_cannot_be_read(project):
    assert "`grunt test`" in with_mocha(project, "grunt test").refusal()
    mended(project.write({"regreen.toml": 'runner = "mocha"'}))


def test_nodes_own_runner_gives_a_test_the_time_that_it_needs_to_pass(project):
    shop = SHOPS["node"]
    waits = "async () => { assert.strictEqual(total(10), 45); await new Promise((done) => setTimeout(done, 600)) }"
    tests = shop.files[shop.tests].replace("() => { assert.strictEqual(total(10), 45) }", waits)
    assert "600" in tests
    mended(equip(project, {**shop.files, shop.tests: tests}))


# Several suites in one root


@pytest.fixture
def mixed(cart):
    return with_mocha(cart, "mocha")


def test_the_red_tests_of_every_suite_are_repaired(mixed):
    answer = mixed.repair("--apply")
    assert answer["targets"] == [BULK, SHOPS["mocha"].target]
    assert "6 tests passed" in mixed.repair(outcome="already_green")["message"]


def test_a_suite_that_is_not_the_first_is_repaired_when_it_alone_is_red(mixed):
    answer = mended(mixed.write({"cart.py": CART.replace("> 10", ">= 10")}))
    assert "with pytest, 3 tests passed" in gate(answer, "suite")["detail"]


def test_another_languages_suite_gates_unless_the_settings_leave_it_out(mixed):
    program = "from cart import total; print(total([5] * 10))"
    check = f"require('assert').equal(require('child_process').execFileSync('python', ['-c', '{program}']), '50\\n')"
    mixed.write({"test/cart.js": f"it('asks Python', () => {{ {check} }})"})
    assert "asks Python failed" in judged(mixed, "cart.py", "> 10", ">= 10")["suite"]["detail"]
    mixed.write({"regreen.toml": 'suites = ["python"]'}).repair()


@pytest.mark.parametrize("broken", ["package.json", "packages/till/package.json"])
def test_a_manifest_that_does_not_parse_never_drops_its_suite(mixed, broken):
    mixed.write({"package.json": '{"workspaces": ["packages/*"]}'})
    mixed.write({broken: '{"scripts": {"test": "mocha"},}'})
    assert f"{broken} is not valid JSON: trailing comma at line 1" in mixed.refusal()
    mixed.write({"regreen.toml": 'suites = ["python"]'}).repair()


def test_naming_an_interpreter_changes_nothing_in_a_project_without_python(project):
    mended(equip(project, SHOPS["node"].files), "--python", TOOLS / "3.12/bin/python")


# pytest's own exit status

FAILS_AT_THE_END = "import cart\ndef pytest_sessionfinish(session):\n    if cart.total([5] * 10) == 45:\n        session.exitstatus = 1\n"
LEAKS = """\
import cart

class Till:
    def __del__(self):
        if cart.total([5] * 10) == 45:
            raise OSError("the till was left open")

def test_till():
    till = Till()
    till.own = till
"""


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"conftest.py": FAILS_AT_THE_END}, "pytest_sessionfinish"),
        ({"pytest.ini": "[pytest]\nfilterwarnings = error", "tests/test_till.py": LEAKS}, "left open"),
    ],
)
def test_pytest_that_fails_after_every_test_has_passed_is_red(cart, files, reason):
    verdict = judged(cart.write(files), "cart.py", "> 10", ">= 10")["suite"]
    assert verdict["status"] == "failed" and reason in verdict["detail"]
    cart.write({"cart.py": CART.replace("> 10", ">= 10")})
    assert cart.sh("python", "-B", "-m", "pytest", "-p", "no:cacheprovider", check=False).returncode == 1
    for named in ([], [BULK]):
        assert reason in cart.repair(*named, outcome="not_repaired")["message"]


def test_a_threshold_of_pytest_cov_counts(cart):
    cart.write({"pytest.ini": "[pytest]\naddopts = --cov=cart --cov-fail-under=100"})
    cart.write({"regreen.toml": f'python = "{TOOLS}/checks/bin/python"'})
    unreached = "if len(prices) < 0:\n        amount = 0\n    if len(prices) >= 10"
    assert "below 100" in judged(cart, "cart.py", "if len(prices) > 10", unreached)["suite"]["detail"]


# Tests that the sandbox keeps from running as they do for the user

NEEDS = """\
import os, pathlib, socket
import pytest
import cart

def is_up():
    try:
        socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))).close()
    except OSError:
        return False
    return True
"""
CHECK = "def test_live():\n    assert cart.total([5] * 12) == 54\n"
FROM_HOME = "(pathlib.Path.home() / '.shop').exists()"


@pytest.fixture
def port(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        project.env["PORT"] = str(server.getsockname()[1])
        yield


@pytest.mark.parametrize(
    ("test", "setting", "where"),
    [
        (f"@pytest.mark.skipif(not {FROM_HOME}, reason='no account')\n{CHECK}", 'lend.files = ["~/.shop"]', "user"),
        (f"pytest.skip('no account', allow_module_level=True) if not {FROM_HOME} else 0\n{CHECK}", 'lend.files = ["~/.shop"]', "user"),
        (f"@pytest.mark.skipif('OPENAI_API_KEY' not in os.environ, reason='costs')\n{CHECK}", 'lend.variables = ["OPENAI_API_KEY"]', "user"),
        (f"@pytest.mark.skipif(not is_up(), reason='later')\n{CHECK}", "network = true", "project"),
        (f"{CHECK}    assert is_up()\n", "network = true", "project"),
    ],
    ids=["home", "home-for-a-module", "key", "skipped-without-a-server", "red-without-a-server"],
)  # fmt: skip
def test_a_test_that_the_sandbox_hinders_leaves_a_guess_until_its_setting_is_made(
    sandboxed, port, test, setting, where
):
    project = sandboxed.with_cart().write({"tests/test_live.py": NEEDS + test, "../home/.shop": "account"})
    project.env["OPENAI_API_KEY"] = "a-key-of-no-service"
    assert (
        b"1 failed, 3 passed"
        in project.sh("python", "-B", "-m", "pytest", "-p", "no:cacheprovider", check=False).stdout
    )
    doubt = project.repair(BULK, "--apply", outcome="unconfirmed")["guesses"][0]["doubt"]
    assert "tests/test_live.py" in doubt and f"`{setting}`" in doubt and project.read("cart.py") == CART
    patch = project.json("repair", BULK)["guesses"][0]["diff"]
    assert setting in project.json("gate", "--patch", "-", BULK, input=patch)["message"]

    project.configure(setting) if where == "user" else project.write({"regreen.toml": setting})
    assert "4 tests passed" in gate(project.repair(BULK), "suite")["detail"]


@pytest.mark.parametrize(
    "test",
    [
        f"@pytest.mark.skip(reason='the server is gone')\n{CHECK}",
        f"@pytest.mark.skipif(os.name != 'nt', reason='only on Windows')\n{CHECK}",
        f"@pytest.mark.xfail\n{CHECK}    assert is_up()\n",
        "def test_live():\n    assert is_up()\n",
        f"live = pytest.mark.skipif(not os.environ.get('RUN_LIVE'), reason='needs a server')\n@live\n{CHECK}",
    ],
    ids=["always", "by-platform", "expected-to-fail", "cannot-reach-the-edit", "not-opted-in"],
)
def test_a_test_that_the_user_does_not_run_or_that_is_far_off_raises_no_doubt(cart, port, test):
    assert cart.write({"tests/test_live.py": NEEDS + test}).added(BULK) == ["if len(prices) >= 10:"]


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_live.py": f"{NEEDS}@pytest.mark.skipif(not {FROM_HOME}, reason='no account')\n{CHECK}"},
        {
            "tests/test_live.py": f"import cart\n{CHECK}",
            "tests/conftest.py": f"import pathlib\ncollect_ignore = [] if {FROM_HOME} else ['test_live.py']\n",
        },
    ],
    ids=["skipped", "not-collected"],
)
def test_a_suite_is_not_called_green_while_the_sandbox_keeps_a_test_from_running(cart, files):
    cart.write({**files, "cart.py": CART.replace("> 10", ">= 10"), "../home/.shop": "account"})
    assert 'lend.files = ["~/.shop"]' in cart.repair(outcome="not_repaired")["message"]
    assert len(files) > 1 or "lend.files" in cart.refusal("tests/test_live.py")
    patch = diff_of(cart, "cart.py", ">= 10", "in (10, 20)")
    assert cart.json("gate", "--patch", "-", input=patch)["outcome"] == "rejected"
    (cart.home / ".shop").unlink()
    cart.repair(outcome="already_green")


def test_the_same_doubt_in_javascript(project):
    check = "(process.env.OPENAI_API_KEY ? it : it.skip)" + TWELVE.removeprefix("it")
    with_mocha(project, "mocha", {"test/live.js": check}).env["OPENAI_API_KEY"] = "a-key-of-no-service"
    assert "test/live.js::twelve" in project.repair(outcome="unconfirmed")["guesses"][0]["doubt"]


def test_a_project_cannot_ask_for_the_users_files(cart):
    assert "config.toml" in cart.write({"regreen.toml": 'lend.files = ["~/.ssh"]'}).refusal()


def test_under_landlock_a_test_can_open_a_terminal(cart):
    cart.env["REGREEN_SANDBOX"] = "landlock"
    cart.write({"tests/test_cart.py": CART_TESTS + "\n\ndef test_terminal():\n    __import__('os').openpty()\n"})
    assert gate(cart.repair(), "suite")["detail"] == "4 tests passed"


# Right patches, and true reasons


def test_a_test_beside_its_code_stays_as_it_is_on_the_reference(project):
    shop = SHOPS["node"]
    good, tests = "export " + JS.replace("> 10", ">= 10"), shop.files[shop.tests]
    older = "".join(line for line in tests.splitlines(keepends=True) if "bulk" not in line)
    equip(project, {**shop.files, shop.source: good, shop.tests: older, ".gitignore": "node_modules"}).commit()
    answer = mended(project.write(shop.files), "--reference", "HEAD")
    assert answer["spec"]["verification"] == "sandwich"


def test_only_the_flaky_one_of_two_names_alike_is_remembered(project):
    tests = "import random\ndef test_a():\n    assert False\ndef test_a_coin():\n    assert random.SystemRandom().random() < 0.5\n"
    project.write({"pyproject.toml": "", "test_coin.py": tests})
    # Only about one run in ten sees the coin fall both ways.
    assert any(project.json("repair", "--budget", "1")["outcome"] == "flaky" for _ in range(200))
    assert project.json("history")["facts"]["flaky_tests"] == ["test_coin.py::test_a_coin"]


def reasons(project):
    return {it["line"]: " ".join(it["reasons"]) for it in project.json("locate")["suspects"]}


def test_nothing_is_said_to_have_changed_since_a_pass_that_was_undone(cart):
    cart.write({"cart.py": CART.replace("> 10", "> 11")}).commit()
    cart.write({"cart.py": CART}).commit()
    cart.repair("--apply")
    cart.repair(outcome="already_green")
    cart.text("undo", "--keep")
    assert "changed in commit" in reasons(cart)[3] and "last passed" not in str(reasons(cart))


def test_a_commit_from_before_the_last_pass_is_not_said_to_come_after_it(cart):
    cart.write({"cart.py": CART.replace("> 10", "> 11")}).commit()
    cart.write({"cart.py": CART}).commit()
    cart.write({"cart.py": CART.replace("> 10", ">= 10").replace("    return", "    amount += 0\n    return")})
    cart.repair(outcome="already_green")
    said = reasons(cart.write({"cart.py": CART}))
    assert said[3].startswith("changed since the test last passed") and [
        at for at in said if "changed" in said[at]
    ] == [3]


@pytest.mark.parametrize("tags", [["a", "b"], ["a", "b", "c", "d", "e", "f"]])
def test_hash_order_is_named_and_mended_by_sorting(project, tags):
    code = "def tags(words):\n    return list({word.lower() for word in words})\n"
    tests = f"from tags import tags\ndef test_tags():\n    assert tags({[it.upper() for it in tags[::-1]] + ['a']}) == {tags}\n"
    answer = project.write({"pyproject.toml": "", "tags.py": code, "test_tags.py": tests}).json(
        "repair", "test_tags.py"
    )
    assert "hash order" in answer["message"] + str(answer["notes"])
    assert "sorted(" in (answer["patch"] or answer["guesses"][0])["diff"]
    assert project.json("history")["facts"]["flaky_tests"] == []


@pytest.mark.parametrize("named", [[], ["tests/test_cart.py:6"], ["tests/test_cart.py::test_sum[4f1c-10-45]"]])
def test_parameters_whose_ids_are_new_in_each_run(cart, named):
    rows = "[(uuid.uuid4().hex, *row) for row in [(9, 45), (10, 45), (11, 49.5), (20, 90)]]"
    head = f"import uuid\nimport pytest\nfrom cart import total\n\n@pytest.mark.parametrize('order, count, paid', {rows})\n"
    tests = head + "def test_sum(order, count, paid):\n    assert total([5] * count) == paid\n"
    answer = cart.write({"tests/test_cart.py": tests}).repair(*named)
    assert (answer["targets"], added_lines(answer)) == (["tests/test_cart.py::test_sum[2]"], ["if len(prices) >= 10:"])


@pytest.mark.parametrize("command", ["'till.py'", "'-m', 'till'"])
def test_code_that_runs_in_a_child_process(cart, command):
    till = "import sys\nfrom cart import total\nprint(float(total([5] * int(sys.argv[1]))))\n"
    run = (
        f"def total(prices):\n    return float(subprocess.check_output([sys.executable, {command}, str(len(prices))]))"
    )
    tests = CART_TESTS.replace("from cart import total", f"import subprocess, sys\n{run}")
    assert cart.write({"till.py": till, "tests/test_cart.py": tests}).added() == ["if len(prices) >= 10:"]


def test_the_same_in_javascript(project):
    shop = SHOPS["node"]
    till = "import { total } from './cart.mjs'\nconsole.log(total(Number(process.argv[2])))\n"
    run = "import { execFileSync } from 'node:child_process'\nconst total = (count) => Number(execFileSync('node', ['till.mjs', count]))"
    tests = shop.files[shop.tests].replace("import { total } from './cart.mjs'", run)
    mended(equip(project, {**shop.files, "till.mjs": till, shop.tests: tests}))


def test_no_further_run_of_a_slow_suite_begins_after_the_budget(cart):
    slow = "import time, cart\ndef test_slow():\n    time.sleep(3)\n    assert getattr(cart, 'tot' + 'al')([5] * 10) == 50\n"
    answer = cart.write({"slow/test_slow.py": slow}).repair(BULK, "--budget", "2", outcome="not_repaired")
    assert len(answer["rejected"]) == 1 and "waited for the whole suite" in str(answer["notes"])
