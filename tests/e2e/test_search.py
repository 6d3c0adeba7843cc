"""Each family of the search, and the awkward ways in which tests and candidates run."""

import socket

import pytest
from harness import BULK, CART, FIXED_CART, added_lines


def check(project, code, asserts, *arguments):
    tests = "".join(f"def test_{n}():\n    assert {line}\n" for n, line in enumerate(asserts))
    return project.write({"lib.py": code, "test_lib.py": "from lib import *\n" + tests}).offer(*arguments)


def test_a_guard_raises_what_the_test_expects(project):
    tests = """
        import pytest
        from lib import take
        def test_some():
            assert take([1, 2], 1) == [1] and take([1], 0) == []
        def test_negative():
            with pytest.raises(ValueError, match="n must not be negative"):
                take([1, 2], -1)
        """
    project.write({"lib.py": "def take(items, n):\n    return items[:n]\n", "test_lib.py": tests})
    assert project.added() == ["if n < 0:", 'raise ValueError("n must not be negative")']


@pytest.mark.parametrize(
    ("code", "asserts", "added"),
    [
        ("def area(r):\n    return math.pi * r * r\n", ["area(0) == 0"], ["import math", "", ""]),
        (
            "def pad(s, width=3):\n    return s.rjust(width)\n",
            ["pad('a') == '   a'", "pad('a', 2) == ' a'"],
            ["def pad(s, width=4):"],
        ),
        (
            "import re\ndef number(s):\n    return re.search(r'\\d', s).group()\n",
            ["number('a12b') == '12'", "number('7') == '7'"],
            ["return re.search(r'\\d+', s).group()"],
        ),
        ("def hi(name):\n    return f'Helo, {name}!'\n", ["hi('Ada') == 'Hello, Ada!'"], ["return f'Hello, {name}!'"]),
    ],
    ids=["import", "default", "regex", "string"],
)
def test_templates(project, code, asserts, added):
    assert added_lines(check(project, code, asserts)) == added


@pytest.mark.parametrize(
    ("code", "test", "added"),
    [
        ("def hi(name):\n    return 'Hi, {name}!'\n", "hi('Ann') == 'Hi, Ann!'", "return f'Hi, {name}!'"),
        (
            "from datetime import date\ndef iso(day):\n    return day.strftime('%Y-%M-%d')\n",
            "iso(date(2024, 3, 5)) == '2024-03-05'",
            "return day.strftime('%Y-%m-%d')",
        ),
        ("class Order:\n    def due():\n        return 30\n", "Order().due() == 30", "def due(self):"),
        ("class Order:\n    def due(self):\n        return 30\n", "Order().due == 30", "@property"),
        ("from collections import dequ\n", "deque", "from collections import deque"),
    ],
    ids=["f-string", "strftime", "self", "property", "misspelt import"],
)
def test_everyday_slips_with_a_single_example(project, code, test, added):
    assert added_lines(check(project, code, [test])) == [added]


def test_synthesis_builds_an_expression(project):
    cases = [(3, 4, 5), (10, 2, 7), (7, 7, 1), (1, 5, 9), (9, 3, 2), (6, 8, 4)]
    asserts = [f"cost({a}, {b}, {c}) == {a * b - c}" for a, b, c in cases]
    answer = check(project, "def cost(a, b, c):\n    return 0\n", asserts)
    assert answer["patch"]["family"] == "synthesis" and added_lines(answer) == ["return a * b - c"]


def test_synthesis_builds_a_condition(project):
    code = "def fits(a, b, room):\n    if a > b:\n        return 'yes'\n    return 'no'\n"
    cases = [(3, 4, 12), (3, 4, 11), (5, 2, 9), (5, 2, 10), (1, 9, 9), (6, 6, 35), (6, 6, 40), (7, 3, 20), (2, 8, 30)]
    answer = check(project, code, [f"fits({a}, {b}, {c}) == {'yes' if a * b <= c else 'no'!r}" for a, b, c in cases])
    assert answer["patch"]["family"] == "synthesis" and added_lines(answer) == ["if a * b <= room:"]


def test_history_works_where_there_is_no_coverage(cart):
    tests = """
        import subprocess, sys
        def test_cli():
            assert subprocess.check_output([sys.executable, "-c", "import cart; print(cart.total([5] * 10))"]) == b"45.0\\n"
        """
    cart.write({"cart.py": FIXED_CART, "tests/test_cart.py": tests}).commit()
    assert cart.write({"cart.py": CART}).added() == ["if len(prices) >= 10:"]


@pytest.mark.parametrize(
    ("code", "added"),
    [
        ("def count(n):\n    i = 0\n    while n > 0:\n        n += 1\n        i += 1\n    return i\n", "n -= 1"),
        ("def count(n):\n    return 0 if n == 0 else 1 + count(n + 1)\n", "return 0 if n == 0 else 1 + count(n - 1)"),
        (
            "def count(n):\n    xs = []\n    while n > 0:\n        xs.append(' ' * 9999)\n        n += 1\n    return len(xs)\n",
            "n -= 1",
        ),
    ],
    ids=["hangs", "overflows", "allocates"],
)
def test_a_runaway_test_is_localized_and_repaired(project, code, added):
    project.write({"regreen.toml": "hang-timeout = 2\nmemory-mb = 1024"})
    answer = check(project, code, ["count(0) == 0", "count(3) == 3", "count(5) == 5"])
    assert added_lines(answer) == [added] and answer["suspects"][0]["symbol"] == "count"


def test_a_test_that_crashes_the_interpreter_is_localized_and_repaired(project):
    code = "import os\ndef half(n):\n    if n > 0:\n        os.abort()\n    return n // 2\n"
    answer = check(project, code, ["half(4) == 2", "half(0) == 0"])
    assert [it["line"] for it in answer["suspects"][:2]] == [3, 4]
    assert project.json("locate")["suspects"][0]["line"] == 4


def test_candidates_that_loop_flood_or_swallow_the_stop_are_rejected(project):
    code = """
        def drain(n):
            steps = 0
            while n > 0:
                try:
                    print("x" * 1000)
                    n -= 1
                    steps += 1
                except BaseException:
                    pass
            return abs(steps - 10) ** 2
        """
    assert added_lines(check(project, code, ["drain(3) == 7", "drain(15) == 5"])) == ["return abs(steps - 10)"]


@pytest.mark.parametrize(
    "head",
    [
        "import functools\n@functools.cache\n",
        "def memo(f, seen={}):\n    return lambda n: seen[n] if n in seen else seen.setdefault(n, f(n))\n@memo\n",
    ],
    ids=["cache", "closure"],
)
def test_cached_results_do_not_leak_between_candidates(project, head):
    answer = check(project, head + "def double(n):\n    return n + 2\n", ["double(5) == 10", "double(7) == 14"])
    assert added_lines(answer) == ["return n * 2"] and answer["notes"] == []


def test_a_function_that_runs_at_import_is_repaired(project):
    code = "def double(n):\n    return n + 2\nTABLE = [double(n) for n in range(9)]\n"
    answer = check(project, code, ["double(1) > 0 and TABLE[5] == 10", "TABLE[7] == 14"])
    assert added_lines(answer) == ["return n * 2"]


def test_a_check_that_fails_while_the_tests_are_imported(cart):
    tests = "from cart import total\nassert total([5] * 10) == 45 and total([5] * 9) == 45\ndef test_it(): pass\n"
    assert cart.write({"tests/test_cart.py": tests}).added() == ["if len(prices) >= 10:"]


def test_a_closure_made_at_import_is_swapped(project):
    code = "def scaled(f):\n    def wrapper(n):\n        return f(n) + 2\n    return wrapper\n@scaled\ndef same(n):\n    return n\n"
    assert added_lines(check(project, code, ["same(5) == 10", "same(7) == 14"])) == ["return f(n) * 2"]


def test_fixtures_that_need_the_runner(cart):
    tests = """
        import pytest
        from cart import total

        @pytest.fixture
        def prices():
            yield [5] * 9

        class TestCart:
            def test_few(self, prices):
                assert total(prices) == 45

            def test_bulk(self, prices, tmp_path, capsys, monkeypatch):
                assert not hasattr(self, "used")
                self.used = True
                (tmp_path / "once").mkdir()
                print(total([*prices, 5]))
                assert capsys.readouterr().out == "45.0\\n"
        """
    answer = cart.write({"tests/test_cart.py": tests}).offer()
    assert added_lines(answer) == ["if len(prices) >= 10:"] and "fresh process" not in str(answer["notes"])


def test_tests_that_mind_a_fork_get_fresh_processes(cart):
    conftest = """
        import os, pytest
        PID = os.getpid()
        @pytest.fixture(autouse=True)
        def same_process():
            if os.getpid() != PID:
                os.abort()
        """
    answer = cart.write({"tests/conftest.py": conftest}).repair(BULK)
    assert added_lines(answer) == ["if len(prices) >= 10:"] and "fresh processes" in answer["notes"][0]


def test_a_test_that_leaves_files_behind_gets_fresh_processes(cart):
    tests = (
        "import os\nfrom cart import total\ndef test_bulk():\n    os.mkdir('out')\n    assert total([5] * 10) == 45\n"
    )
    answer = cart.write({"tests/test_cart.py": tests}).offer(BULK)
    assert added_lines(answer) == ["if len(prices) >= 10:"] and "fresh processes" in answer["notes"][0]


def test_cold_screening_finds_the_same_patch(cart):
    assert cart.added(BULK, "--cold") == cart.added(BULK, "--jobs", "1", "--seed", "7") == ["if len(prices) >= 10:"]


def test_tests_that_share_a_port_run_one_at_a_time(cart):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    conftest = f"""
        import socket, pytest
        @pytest.fixture(autouse=True)
        def server():
            with socket.create_server(("127.0.0.1", {port})):
                yield
        """
    cart.env["REGREEN_SANDBOX"] = "landlock"
    answer = cart.write({"tests/conftest.py": conftest}).repair(BULK, "--jobs", "2")
    assert answer["stats"]["jobs"] == 1 and f"port {port}" in answer["notes"][0]


LAZY = """
    RATES = {{}}

    def rates():
        if not RATES:
            RATES.update((count, 0.9 if count {set_up} 10 else 1) for count in range(100))
        return RATES

    def total(prices):
        rate = rates()[len(prices)]
        return sum(prices) {use} rate
    """


@pytest.mark.parametrize(("set_up", "use", "mended"), [(">", "*", "count >= 10"), (">=", "+", "sum(prices) * rate")])
def test_a_slip_in_lazy_set_up_or_beside_it_is_mended(cart, set_up, use, mended):
    assert mended in cart.write({"cart.py": LAZY.format(set_up=set_up, use=use)}).added()[0]


def test_a_slip_is_undone_where_the_test_fails_at_once_and_passes_slowly(project):
    code = "def double(number):\n    return 2 * number\n"
    test = """
        import time
        from maths import double

        def test_speed():
            end = time.monotonic() + 2
            while time.monotonic() < end:
                assert double(4) == 8
        """
    project.write({"maths.py": code, "test_maths.py": test}).commit()
    project.write({"maths.py": code.replace("* number", "* nubmer")})
    assert project.repair("test_maths.py", "--budget", "20")["patch"]["undoes_an_edit"]


def test_a_slip_is_undone_in_a_function_that_only_a_child_process_runs(project):
    code = "def main():\n    print(2 * 4)\n"
    test = """
        import subprocess, sys
        import tool

        def test_it():
            assert subprocess.check_output([sys.executable, "-c", "import tool; tool.main()"]) == b"8\\n"
        """
    project.write({"tool.py": code, "test_tool.py": test}).commit()
    project.write({"tool.py": code.replace("*", "+")})
    assert project.added("test_tool.py") == ["print(2 * 4)"]


def test_a_slip_made_twice_is_not_mended_in_a_third_place_that_no_test_asks_for(project):
    code = """\
def price(weight, value, is_home):
    if weight > 20000:
        return None
    if is_home:
        return "free" if value > 5000 else "full"
    return "half" if weight > 100 else "full"
"""
    tests = """\
from ship import price

def test_prices():
    assert price(30000, 1, True) is None
    assert price(1, 4999, True) == price(99, 1, False) == "full"
    assert price(1, 6000, True) == price(1, 5000, True) == "free"
    assert price(200, 1, False) == price(100, 1, False) == "half"
"""
    project.write({"ship.py": code, "test_ship.py": tests})
    diff = project.offer()["patch"]["diff"]
    assert "value >= 5000" in diff and "weight >= 100 " in diff and ">= 20000" not in diff
