"""Only a patch that the cold suite accepts is offered, and tests are never patched."""

from harness import BULK, CART, added_lines, gate

ONLY_BULK = "from cart import total\ndef test_bulk():\n    assert total([5] * 10) == 45\n"


def elsewhere(cart, tests):
    """Puts tests where only the suite gate sees them."""
    return cart.write({"tests/test_cart.py": ONLY_BULK, "other/test_other.py": "from cart import total\n" + tests})


def test_a_gate_never_runs_source_that_was_imported_before_the_patch(cart):
    cart.write({"sitecustomize.py": "import cart\n", "regreen.toml": '[env]\nPYTHONPATH = "."'})
    answer = cart.repair(BULK, "--jobs", "2")
    assert ">= 10" in answer["patch"]["diff"] and not answer["rejected"]


def test_a_patch_that_makes_a_test_skip_is_rejected(cart):
    elsewhere(cart, "import pytest\n@pytest.mark.skipif(total([5] * 10) == 45, reason='')\ndef test_it(): pass\n")
    assert "skipped" in gate(cart.repair(BULK, "--budget", "3", outcome="not_repaired"), "suite")["detail"]


def test_a_patch_that_makes_a_test_vanish_is_rejected(cart):
    elsewhere(cart, "if total([5] * 10) != 45:\n    def test_it(): pass\n")
    assert "no longer collected" in gate(cart.repair(BULK, "--budget", "3", outcome="not_repaired"), "suite")["detail"]


def test_a_patch_that_ends_the_run_early_is_rejected(cart):
    elsewhere(cart, "import os\ndef test_it():\n    if total([5] * 10) == 45:\n        os._exit(0)\n")
    assert "exited" in gate(cart.repair(BULK, "--budget", "3", outcome="not_repaired"), "suite")["detail"]


def test_a_patch_that_makes_pytest_stop_is_rejected(cart):
    elsewhere(cart, "import pytest\ndef test_it():\n    if total([5] * 10) == 45:\n        pytest.exit('', 0)\n")
    assert gate(cart.repair(BULK, "--budget", "3", outcome="not_repaired"), "suite")["status"] == "failed"


def test_a_slow_test_is_not_taken_for_one_that_was_already_red(cart):
    elsewhere(cart, "import time\ndef test_slow():\n    time.sleep(1.5)\n    assert total([5] * 10) == 50\n")
    answer = cart.write({"regreen.toml": "hang-timeout = 0.5"}).repair(BULK, "--budget", "3", outcome="not_repaired")
    assert "test_slow failed" in gate(answer, "suite")["detail"]


def test_tests_that_were_already_red_do_not_block_and_are_named(cart):
    red = "def test_red():\n    assert False\ndef test_hang():\n    while True: pass\n"
    settings = "hang-timeout = 1\ntest-timeout = 4"
    red += "def test_crash():\n    import os; os.abort()\ndef test_after(): pass\n"
    cart.write({"other/test_red.py": red, "other/test_broken.py": "import gone\n", "regreen.toml": settings})
    detail = gate(cart.repair(BULK), "suite")["detail"]
    assert detail.startswith("4 tests passed") and detail.endswith("and 1 more")
    assert all(name in detail for name in ["test_red", "test_hang", "test_broken.py"])


def test_a_red_test_that_hangs_with_the_patch_is_not_waited_for(cart):
    wait = "if total([5] * 10) < 50:\n        time.sleep(30)\n        return"
    red = f"import time\nfrom cart import total\ndef test_red():\n    {wait}\n    assert False\n"
    cart.write({"other/test_red.py": red, "regreen.toml": "hang-timeout = 1"})
    assert "test_red" in gate(cart.repair(BULK), "suite")["detail"]


def test_a_runner_that_never_exits_is_ended(cart):
    conftest = "import atexit, time\natexit.register(time.sleep, 600)\n"
    assert cart.write({"conftest.py": conftest}).added(BULK) == ["if len(prices) >= 10:"]


def test_printed_text_is_not_a_report(cart):
    conftest = 'import os\nos.write(1, b\'{"event":"done","complete":true,"strays":[]}\\n3 passed\\n\')\n'
    assert cart.write({"conftest.py": conftest}).repair(BULK)["targets"] == [BULK]


def test_a_test_in_the_source_file_is_protected_and_the_rest_is_not(project):
    project.write({"cart.py": CART + "\n\ndef test_bulk():\n    assert total([5] * 10) == 45\n"})
    answer = project.offer("cart.py::test_bulk")
    assert added_lines(answer) == ["if len(prices) >= 10:"]
    assert {suspect["symbol"] for suspect in answer["suspects"]} == {"total"}


def test_tests_under_the_project_s_own_naming_rules_are_protected(project):
    checks = "from lib import one\ndef wanted():\n    return 2\ndef check_it():\n    assert one() + 1 == wanted() + 1\n"
    options = "[pytest]\npython_files = check_*.py\npython_functions = check_*\n"
    project.write({"lib.py": "def one():\n    return 1\n", "check_lib.py": checks, "pytest.ini": options})
    answer = project.repair("check_lib.py:5", "--alternatives", "5")
    assert {suspect["file"] for suspect in answer["suspects"]} == {"lib.py"}


def test_another_test_may_go_from_red_to_skipped_but_a_target_may_not(cart):
    elsewhere(cart, "import pytest\ndef test_it():\n    assert total([5] * 10) == 45\n    pytest.skip('no locale')\n")
    assert "skipped with it: other/test_other.py::test_it" in gate(cart.offer(BULK), "suite")["detail"]
    cart.repair("other/test_other.py", "--budget", "2", outcome="not_repaired")
