"""Naming the test, and what green, flaky and not found mean."""

from itertools import islice

import pytest
from harness import BULK, CART, CART_TESTS, FIXED_CART, TOOLS, gate, python

FIX = ["if len(prices) >= 10:"]


def test_the_root_comes_from_the_nearest_manifest(project):
    project.write({"api/pyproject.toml": "", "api/cart.py": CART, "api/tests/test_cart.py": CART_TESTS}).commit()
    assert project.repair("api/tests/test_cart.py:9")["patch"]["diff"].startswith("--- a/cart.py")
    assert project.repair("test_cart.py:9", cwd=project.root / "api/tests")["targets"] == [BULK]


def test_every_instance_counts_and_odd_ids_stay_text(cart):
    tests = """
        import pytest
        from cart import total

        @pytest.mark.parametrize("n,cost", [(9, 45), (10, 45), (20, 90)], ids=["a.b (v2)", "$(touch x); a::b", "é *"])
        def test_cost(n, cost):
            assert total([5] * n) == cost

        def test_cost_too():
            assert False
        """
    cart.write({"tests/test_cart.py": tests})
    answer = cart.repair("tests/test_cart.py:4")
    assert answer["targets"] == ["tests/test_cart.py::test_cost[$(touch x); a::b]"]
    assert gate(answer, "target")["detail"].startswith("3 tests passed")
    assert cart.added(answer["targets"][0]) == FIX


def test_the_cursor_in_a_base_class_names_the_tests_that_inherit_it(cart):
    tests = """
        from cart import total

        class Checks:
            def test_it(self):
                assert total([5] * self.count) == 45

        class TestNine(Checks):
            count = 9

        class TestTen(Checks):
            count = 10
        """
    answer = cart.write({"tests/test_cart.py": tests}).offer("tests/test_cart.py:5")
    assert answer["targets"] == ["tests/test_cart.py::TestTen::test_it"]


def test_what_did_not_run_is_never_green(cart):
    more = "import pytest\n@pytest.mark.skip(reason='later')\ndef test_skip(): pass\n@pytest.mark.xfail\ndef test_x(): 1/0\n"
    cart.write({"tests/test_more.py": more, "tests/test_empty.py": ""})
    assert "skipped (later)" in cart.refusal("tests/test_more.py::test_skip")
    assert "expected to fail" in cart.refusal("tests/test_more.py::test_x")
    assert f"The nearest is {BULK}" in cart.refusal(BULK + "s")
    assert "found no test" in cart.refusal("tests/test_empty.py")
    assert "no test at" in cart.refusal("tests/test_cart.py:1")
    assert "deselect" in cart.write({"pytest.ini": "[pytest]\naddopts = -k few"}).refusal(BULK)


def test_a_project_with_no_tests_is_not_green(project):
    assert "ran no test" in project.write({"cart.py": CART}).refusal()


def test_a_test_that_exits_the_process_is_not_green(cart):
    cart.write({"tests/test_exit.py": "import os\ndef test_exit():\n    os._exit(0)\n"})
    cart.repair("tests/test_exit.py", outcome="not_repaired")


@pytest.mark.parametrize(("code", "outcome"), [(FIXED_CART, "already_green"), (CART, "repaired")])
def test_a_slow_test_is_not_taken_for_one_that_hangs(cart, code, outcome):
    slow = "import time\n" + code.replace("    amount = ", "    time.sleep(1.2 * (len(prices) == 10))\n    amount = ")
    answer = cart.write({"cart.py": slow, "regreen.toml": "hang-timeout = 0.5"}).repair(BULK, outcome=outcome)
    assert outcome == "already_green" or answer["failure"] == "AssertionError: assert 50 == 45"


def test_addopts_that_would_break_a_targeted_run_are_neutralised(cart):
    options = "-x --lf -n 2 --cov=cart --cov-fail-under=100 -p randomly -W error --color=yes --pdb"
    cart.write({"pytest.ini": f"[pytest]\naddopts = {options}\n"})
    answer = cart.repair(BULK, "--python", TOOLS / "checks/bin/python")
    assert answer["suspects"] and answer["notes"] == []


def test_a_flaky_test_is_not_patched(cart):
    tests = """
        import pathlib
        from cart import total
        RUNS = []

        def test_coin():
            marker = pathlib.Path("ran")
            first = not marker.exists()
            marker.touch()
            assert total([1]) == 1 and not first
        """
    assert "flaky" in cart.write({"tests/test_cart.py": tests}).repair(outcome="flaky")["message"]


@pytest.mark.parametrize("flags", [[], ["--cold"]])
def test_a_random_test_is_never_called_repaired(cart, flags):
    tests = "import random\nfrom cart import total\ndef test_coin():\n    assert total([1]) == random.randint(1, 2)\n"
    cart.write({"tests/test_cart.py": tests})
    answers = (cart.json("repair", "tests/test_cart.py", "--budget", "5", *flags) for _ in range(40))
    # The coin decides whether a run sees the test fail at all.
    first, second = islice((it for it in answers if it["outcome"] != "already_green"), 2)
    for answer in (first, second):
        assert (answer["outcome"], answer["patch"], answer["guesses"]) == ("flaky", None, [])
        assert "tests/test_cart.py::test_coin" in answer["message"]


def test_a_test_that_fails_in_every_fresh_process_and_wavers_in_forks_is_flaky(cart):
    tests = """
        import os
        import random
        from cart import total
        IMPORTER = os.getpid()

        def test_coin():
            assert total([1]) == 2 or (os.getpid() != IMPORTER and random.random() < 0.6)
        """
    cart.write({"tests/test_cart.py": tests})
    assert {cart.json("repair", "--budget", "5")["outcome"] for _ in range(3)} == {"flaky"}


@pytest.mark.parametrize(("expected", "words"), [(1, "fails on its own"), (0, "passes on its own")])
def test_a_test_that_depends_on_order_is_not_patched(project, expected, words):
    code = "ITEMS = []\ndef add():\n    ITEMS.append(1)\ndef count():\n    return len(ITEMS)\n"
    tests = f"import shelf\ndef test_a():\n    shelf.add()\ndef test_b():\n    assert shelf.count() == {expected}\n"
    project.write({"shelf.py": code, "test_shelf.py": tests})
    assert words in project.repair("test_shelf.py::test_b", outcome="flaky")["message"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"cart.py": "import not_installed_anywhere\n" + CART}, "not_installed_anywhere is not installed"),
        ({"cart.py": CART.replace("    amount = sum", "    import gone_pkg\n    amount = sum")}, "gone_pkg is not"),
        ({"cart.py": CART.replace("10:", "10")}, "syntax error at cart.py:3"),
        ({"tests/conftest.py": "import gone_plugin\n"}, "gone_plugin is not installed"),
        ({"tests/test_cart.py": "def test_bulk(database): pass\n"}, "fixture database"),
        ({"pytest.ini": "[pytest]\naddopts = --no-such-option\n"}, "--no-such-option"),
    ],
)
def test_a_broken_environment_is_named_and_nothing_is_bent(cart, files, cause):
    assert cause in cart.write(files).refusal(BULK)


def test_a_function_that_does_not_exist_yet_is_still_a_target(cart):
    cart.write({"tests/test_new.py": "from cart import shipping\ndef test_it():\n    assert shipping() == 4\n"})
    assert "`shipping`" in cart.repair("tests/test_new.py::test_it", outcome="not_repaired")["message"]
    cart.write({"cart.py": FIXED_CART + "\n\ndef shiping():\n    return 4\n"})
    assert cart.added("tests/test_new.py::test_it") == ["def shipping():"]


def test_a_doctest_is_a_target_and_is_not_edited(project):
    code = 'def double(n):\n    """\n    >>> double(3)\n    6\n    >>> double(5)\n    10\n    """\n    return n + 2\n'
    project.write({"twice.py": code, "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"})
    assert project.added("--python", python("3.13")) == ["return n * 2"]


@pytest.mark.parametrize("name", ["tests/bulk.txt::", "tests/bulk.txt", "tests/bulk.txt:1", "tests"])
def test_a_test_that_a_collector_makes_of_a_data_file(cart, name):
    collector = """
        import pytest
        from cart import total

        class Example(pytest.Item):
            def runtest(self):
                *prices, cost = map(int, self.path.read_text().split())
                assert total(prices) == cost

        class Examples(pytest.File):
            def collect(self):
                yield Example.from_parent(self, name="")

        def pytest_collect_file(file_path, parent):
            if file_path.suffix == ".txt":
                return Examples.from_parent(parent, path=file_path)
        """
    cart.write({"tests/conftest.py": collector, "tests/bulk.txt": "5 " * 10 + "45", "tests/few.txt": "5 " * 9 + "45"})
    assert cart.added(name) == FIX
