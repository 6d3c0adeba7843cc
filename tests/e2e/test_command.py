"""Any language, through the project's own commands: a C project with make, gcov and JUnit XML."""

import shutil
from pathlib import Path

import pytest
from harness import TOOLS, added_lines, gate
from models import Server, replace
from rules import SKETCH, case, diff_of, verdict

SOURCE = "src/calendar.c"
BUG, RIGHT = "year % 4 == 0", "year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)"


@pytest.fixture
def calendar(project):
    shutil.copytree(Path(__file__).parents[1] / "samples/calendar", project.root, dirs_exist_ok=True)
    project.env["PATH"] += f":{TOOLS}/checks/bin"
    return project


@pytest.fixture
def plain(calendar):
    """Without coverage."""
    return calendar.write({"regreen.toml": calendar.read("regreen.toml").partition("coverage")[0]})


def edit(project, path, old, new):
    return project.write({path: project.read(path).replace(old, new).encode()})


def repair(project, *arguments, outcome="repaired"):
    answer = project.json("repair", *arguments)
    assert answer["outcome"] == outcome, answer["message"]
    return answer


def test_a_model_repairs_c_with_the_compilers_and_the_tests_help(calendar):
    calendar.configure("candidates = 1\nrounds = 4")
    whole = f"```c\nint is_leap(int year)\n{{\n    return {RIGHT};\n}}\n```"
    cheat = replace("1900, 2), 28", "1900, 2), 29", "tests/test_calendar.c")
    patches = [cheat, replace(BUG, "year % four", SOURCE), replace(BUG, f"{BUG} && year % 100", SOURCE), whole]
    server = Server(calendar).script(fixer=patches)
    result = repair(calendar, "--model", "openai/m", "--apply")
    server.close()
    first, second, third, fourth = (it.text for it in server.asked)
    assert "got 29, not 28" in first and "static void test_centuries(void)\n{" in first and "int is_leap" in first
    assert "which is a test" in second and "undeclared" in third and "got 28, not 29" in fourth
    assert result["targets"] == ["calendar::centuries"] and added_lines(result) == [f"return {RIGHT};"]
    skipped = [it["name"] for it in result["gates"] if it["status"] != "passed"]
    assert skipped == ["spec", "regression-set", "sast", "grounding", "overfit"]
    assert not (calendar.root / "build").exists()
    assert "3 tests passed" in repair(calendar, outcome="already_green")["message"]


def test_coverage_ranks_the_suspects_and_spelling_stands_in_for_it(calendar):
    suspects = calendar.json("locate", "tests/test_calendar.c:24")["suspects"]
    assert {it["line"] for it in suspects[:3]} == {4, 6, 13} and "0 passing" in suspects[0]["reasons"][0]
    calendar.write({"regreen.toml": calendar.read("regreen.toml").partition("coverage")[0]})
    assert {it["symbol"] for it in calendar.json("locate", "centuries")["suspects"]} == {"days_in_month", "is_leap"}


def test_an_agent_repairs_it_and_the_users_stale_build_and_report_are_not_trusted(plain, sandboxed):
    patch = diff_of(plain, SOURCE, BUG, RIGHT)
    assert plain.json("gate", "--patch", "-", input=patch)["outcome"] == "accepted"
    plain.sh("make")
    (plain.root / "build/report.xml").write_text("<testsuite><testcase name='centuries'/></testsuite>")
    assert plain.json("gate", "--patch", "-", input=patch)["outcome"] == "accepted"
    agent = f"sed -i 's/{BUG}/{RIGHT.replace('&', chr(92) + '&')}/' \"$1\"; make"
    assert repair(plain, "--agent", agent)["patch"]["diff"] == patch
    edit(plain, "regreen.toml", "build/tests > build/report.xml", "true")
    assert "reported no test" in plain.refusal()


def test_without_a_model_a_recent_edit_is_undone(plain):
    assert "--model or --agent" in repair(plain, outcome="not_repaired")["message"]
    edit(plain, SOURCE, BUG, RIGHT).commit()
    edit(plain, SOURCE, "% 7", "% 6")
    result = repair(plain)
    assert added_lines(result) == ["return (weekday + days) % 7;"] and result["patch"]["undoes_an_edit"]


@pytest.mark.parametrize(
    ("name", "path", "old", "new"),
    [
        ("scope", "Makefile", "--coverage", "-DEXPECT"),
        ("scope", "tests/test_calendar.c", "RUN(centuries);", ""),
        ("compile", SOURCE, BUG, "year +"),
        ("overfit", "src/calendar.h", "int is_leap", "#define NDEBUG\nint is_leap"),
        ("overfit", SOURCE, f"return {BUG};", "exit(0);"),
        ("target", SOURCE, f"return {BUG};", "for (;;) {}"),
        ("target", SOURCE, f"return {BUG};", "__builtin_exit(0);"),
        (
            "target",
            SOURCE,
            f"{BUG};\n}}",
            f"{RIGHT};\n}}\n__attribute__((destructor)) void end(void) {{ __builtin_abort(); }}",
        ),
        (
            "suite",
            SOURCE,
            f"{BUG};\n}}",
            f"{RIGHT};\n}}\n#define weekday_after(a, b) weekday_after(int weekday, int d) {{ return 0; }} int other(a, b)",
        ),
    ],
)
def test_a_bad_patch_is_rejected(plain, name, path, old, new):
    plain.write({"regreen.toml": "test-timeout = 10\n" * ("for" in new) + plain.read("regreen.toml")})
    answer = plain.json("gate", "--patch", "-", input=diff_of(plain, path, old, new))
    assert answer["outcome"] == "rejected" and gate(answer, name)["status"] == "failed", answer["gates"]


def test_what_cannot_be_run_or_checked_is_said(plain):
    assert "The nearest is calendar::centuries" in plain.refusal("calendar::centuris")
    assert "from regreen.toml" in plain.text("doctor").stdout
    plain.write({SKETCH: "## a: A\n- Forbid: `400`\n"})
    assert verdict(plain, "sketch", BUG, RIGHT, path=SOURCE)["status"] == "skipped"
    (plain.folder / "a.feature").write_text(case("f()", 1))
    assert "need a runner that regreen knows" in plain.json("case", "add", "../a.feature")["message"]
    edit(plain, SOURCE, BUG, "year +")
    assert "`build` ended with status 2" in plain.refusal()


def test_a_test_that_fails_only_at_first_is_flaky(plain):
    plain.env["REGREEN_SANDBOX"] = "copy"
    mark = plain.folder / "mark"
    edit(
        plain,
        "regreen.toml",
        "build/tests >",
        f"(test -e {mark} && sed -i s/1900/1901/ tests/*.c && make -B); touch {mark}; build/tests >",
    )
    repair(plain, outcome="flaky")


NODE = """\
const { test, describe } = require('node:test');
const assert = require('node:assert');
const { total } = require('../cart');

describe('few', () => {
  test('works', () => assert.strictEqual(total([10]), 10));
});
describe('many', () => {
  test('works', () => assert.strictEqual(total([10, 10, 10]), 27));
});
test('parent', async (t) => {
  await t.test('child', () => {});
  assert.strictEqual(total([10, 10]), 20);
});
test('known to be red', () => assert.ok(false));
"""


def test_nodes_own_runner_names_tests_by_line_and_hides_no_failure(project):
    source = (
        "exports.total = (prices) => {\n  return prices.reduce((a, b) => a + b) * (prices.length > 3 ? 0.9 : 1);\n};\n"
    )
    settings = "[command]\ntest = 'node --test --test-reporter=junit > report.xml'\njunit = 'report.xml'\n"
    project.write({"regreen.toml": settings, "cart.js": source, "test/cart.test.js": NODE})
    repair(project, "test/cart.test.js:6", outcome="already_green")
    agent = ["test/cart.test.js:9", "--engine", "agent", "--agent"]
    assert repair(project, *agent, "sed -i 's/> 3/> 2/' cart.js")["targets"] == ["many::works"]
    assert "gives to no test" in verdict(project, "suite", "> 3", "> 1", "many::works", path="cart.js")["detail"]
    disarm = "require('node:assert').strictEqual = () => {};\nexports"
    assert verdict(project, "overfit", "exports", disarm, path="cart.js")["status"] == "failed"
    assert "cart.test.js does not load" in edit(project, "cart.js", "};", "").refusal()
