"""The commands, their output and their exit status."""

import json
import os
import pty
import signal

import pytest
from harness import BULK, CART, FIXED_CART, REGREEN, added_lines, python, wait_until

SLOW_TEST = (
    "import time\nfrom cart import total\ndef test_slow():\n    time.sleep(1)\n    assert total([]) == 'never'\n"
)


def test_demo_needs_only_python(project):
    bare = project.folder / "bare"
    project.sh(python("3.12"), "-m", "venv", "--without-pip", bare)
    project.env["PATH"] = f"{bare}/bin"
    answer = project.json("demo")
    assert answer["outcome"] == "repaired" and answer["runner"].startswith("unittest")
    assert added_lines(answer) == ["if len(prices) >= BULK_SIZE:"]


def test_a_repair_has_every_field_and_a_diff_that_git_takes(cart):
    answer = cart.repair(BULK)
    assert answer["targets"] == [BULK] and answer["question"] is None
    assert answer["spec"]["text"].startswith("Feature: ") and answer["spec"]["verification"] == "observed"
    assert answer["patch"]["engine"] == "search" and answer["patch"]["summary"] == "Replace `>` with `>=` in total"
    assert [gate["name"] for gate in answer["gates"]][:4] == ["scope", "compile", "target", "spec"]
    assert {"file", "line", "symbol", "score"} <= set(answer["suspects"][0])
    assert answer["stats"]["candidates_tried"] > 0 and answer["stats"]["model_calls"] == 0
    cart.git("apply", input=answer["patch"]["diff"].encode())
    assert cart.read("cart.py") == FIXED_CART


def test_alternatives_are_verified_and_distinct(cart):
    answer = cart.repair(BULK, "--alternatives", "2")
    diffs = [patch["diff"] for patch in [answer["patch"], *answer["alternatives"]]]
    assert len(set(diffs)) == 3
    for diff in diffs:
        cart.write({"cart.py": CART})
        cart.git("apply", input=diff.encode())
        cart.sh(python("3.12"), "-B", "-m", "pytest")


def test_apply_writes_the_patch_and_keeps_the_mode(cart):
    (cart.root / "cart.py").chmod(0o750)
    assert cart.repair("--apply")["applied"]
    assert cart.read("cart.py") == FIXED_CART and (cart.root / "cart.py").stat().st_mode & 0o777 == 0o750
    assert cart.repair(BULK, outcome="already_green")["message"] == f"{BULK} already passes."
    assert "3 tests passed" in cart.repair(outcome="already_green")["message"]


def test_apply_refuses_a_file_that_changed_meanwhile(cart):
    cart.write({"tests/test_wait.py": "import time\ndef test_wait():\n    time.sleep(1)\n"})
    running = cart.start("repair", BULK, "--apply", "--json")
    cart.wait_for_a_test_process()
    cart.write({"cart.py": CART + "# typed\n"})
    answer = json.loads(running.communicate()[0])
    assert (running.returncode, answer["outcome"]) == (2, "error") and "changed during the repair" in answer["message"]
    assert answer["patch"] and cart.read("cart.py") == CART + "# typed\n"


def test_the_text_shows_the_diff_and_the_evidence(cart):
    done = cart.text("repair", "--verbose")
    assert done.returncode == 0 and "\x1b" not in done.stdout
    for part in ["+    if len(prices) >= 10:", "passed  suite          3 tests passed", "cart.py:3", "--apply"]:
        assert part in done.stdout


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_progress_bar_and_colour_unless_refused(cart, no_color):
    cart.env.update(TERM="xterm", NO_COLOR=no_color)
    ours, theirs = pty.openpty()
    running = cart.start("repair", stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 4096)
    assert running.wait() == 0
    assert (b"\x1b[32m+    if" in shown) == (not no_color)
    assert no_color or b"Reproducing the failure" in shown


def test_with_no_patch_the_suspects_and_the_attempts_are_shown(cart):
    cart.write({"tests/test_cart.py": "from cart import total\ndef test_it():\n    assert total([1, 2]) == {'a': 3}\n"})
    done = cart.text("repair", "--budget", "3", "--verbose")
    assert done.returncode == 1
    assert "No patch was found" in done.stdout and "cart.py:2" in done.stdout and "operator" in done.stdout


def test_locate_ranks_the_line_that_only_failing_tests_run(project):
    code = "def fee(kind):\n    base = 10\n    if kind == 'vip':\n        base = 7\n    return base\n"
    tests = "from fees import fee\ndef test_plain():\n    assert fee('') == 10\ndef test_vip():\n    assert fee('vip') == 5\n"
    first = project.write({"fees.py": code, "test_fees.py": tests}).json("locate")["suspects"][0]
    assert (first["file"], first["line"], first["symbol"]) == ("fees.py", 4, "fee")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_process_and_no_change(sandboxed, number):
    sandboxed.with_cart().write({"tests/test_slow.py": SLOW_TEST})
    before = sandboxed.contents()
    running = sandboxed.start("repair", "tests/test_slow.py", "--apply")
    sandboxed.wait_for_a_test_process()
    running.send_signal(number)
    assert running.wait() == (-number if number == signal.SIGKILL else 130)
    sandboxed.assert_no_process_is_left()
    assert sandboxed.contents() == before
    assert sandboxed.added(BULK) == ["if len(prices) >= 10:"]


def test_two_repairs_can_run_at_once(cart):
    both = [cart.start("repair", "--json") for _ in range(2)]
    wait_until(lambda: all(running.poll() is not None for running in both), "both repairs")
    assert [json.load(running.stdout)["outcome"] for running in both] == ["repaired"] * 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--budget", "soon"], "number of seconds"),
        (["--jobs", "0"], "--jobs"),
        (["--frobnicate"], "--frobnicate"),
        (["--root", "nowhere"], "nowhere"),
        (["tests/test_gone.py"], "names no file"),
        (["pyproject.toml"], "not in a language that regreen runs"),
    ],
)
def test_bad_usage_is_one_json_error(cart, arguments, expected):
    assert expected in cart.refusal(*arguments)


def test_bad_settings_are_named_with_their_line(cart):
    message = cart.write({"regreen.toml": "budget = 5\nbugdet = 6\n"}).refusal()
    assert "regreen.toml" in message and "line 2" in message and "bugdet" in message


def test_doctor_reports_what_it_found_and_what_is_missing(cart):
    checks = {check["name"]: check for check in cart.json("doctor")["checks"]}
    assert checks["runner"]["detail"] == "pytest" and checks["sandbox"]["detail"].startswith("bubblewrap")
    cart.env["PATH"] = "/nowhere"
    done = cart.text("doctor")
    assert done.returncode == 2 and "No Python was found" in done.stdout and "python = " in done.stdout


def test_eval_tells_correct_from_wrong_and_counts_every_case(cart):
    def case(name, fix, project="project"):
        (cart.folder / name).mkdir()
        (cart.folder / name / "cart.py").write_text(fix)
        return {"name": name, "project": project, "fix": name, "tests": [BULK]}

    cases = [
        case("same", FIXED_CART + "# a comment\n"),
        case("alike", CART.replace("> 10", "> 9")),
        case("unlike", CART.replace("> 10", "in (10, 20)")),
        case("absent", FIXED_CART, project="nowhere"),
    ]
    (cart.folder / "cases.json").write_text(json.dumps({"schema": 1, "cases": cases}))
    answer = json.loads(cart.sh(REGREEN, "eval", "../cases.json", "--json", "--repeats=1", "--agreement=12").stdout)
    assert [case["verdict"] for case in answer["cases"]] == ["correct", "correct", "wrong", "no_patch"]
    total = answer["total"]
    assert (total["cases"], total["plausible"], total["sampled"], total["disagreements"]) == (4, 3, 9, 0)
    assert total["sampled_passing"] > 0 and total["time_in_cold_runs"] > 0
