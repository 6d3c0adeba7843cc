"""The Architect: what `regreen spec infer` makes of tests as people write them."""

import ast
import random

import pytest
from features import cucumber, spec_command
from harness import BULK, CART, FIXED_CART, python

IMPORT = "`from cart import total`"
DOCUMENTED = CART.replace(
    ":\n", ':\n    """\n    >>> total([1, 2])\n    3\n    >>> total([10] * 30)\n    1\n    """\n', 1
)


def infer(project, *arguments):
    before = project.contents()
    spec = spec_command(project, "infer", *arguments)["spec"]
    assert project.contents() == before
    return spec


def scenarios(project, *arguments):
    return cucumber(infer(project, *arguments)["text"])


def with_test(project, test, cart=CART):
    return project.write({"pyproject.toml": "", "cart.py": cart, "tests/test_cart.py": test})


def assert_it_holds_once_fixed(project, fixed=FIXED_CART, *arguments):
    """The exported spec fails on the bug and passes on the fix, under the plain runner."""
    spec = infer(project, *arguments)
    file = spec_command(project, "export", spec["file"], *arguments)["file"]
    interpreter = arguments[-1] if arguments else python("3.12")
    run = lambda: project.sh(interpreter, "-B", "-m", "pytest", "-q", file, check=False, text=True)  # noqa: E731
    failing = sum(scenario["role"] == "reproduces" for scenario in spec["scenarios"])
    assert f"{failing} failed" in run().stdout, project.read(file)
    project.write({"cart.py": fixed})
    done = run()
    assert done.returncode == 0 and f"{len(spec['scenarios'])} passed" in done.stdout, done.stdout
    return cucumber(spec["text"])


def test_failing_assertions_reproduce_and_passing_ones_preserve(cart):
    spec = infer(cart, BULK)
    assert cucumber(spec["text"]) == [
        ("@reproduces", IMPORT, "I call `total([5] * 10)`", "it returns `45`"),
        ("@preserves", IMPORT, "I call `total([5] * 9)`", "it returns `45`"),
        ("@preserves", IMPORT, "I call `total([5] * 20)`", "it returns `90`"),
    ]
    assert spec["verification"] == "observed" and "but it returns 50" in spec["text"] and "cart.py:" in spec["text"]
    assert [scenario["now"]["status"] for scenario in spec["scenarios"]] == ["failed", "passed", "passed"]


def test_many_rows_are_few_and_become_an_outline(project):
    rows = [([5] * n, 5 * n * (0.9 if n >= 10 else 1)) for n in range(60)] + [([n] * 10, 9 * n) for n in range(1, 30)]
    test = f"import pytest\nfrom cart import total\n@pytest.mark.parametrize('prices, paid', {rows})\ndef test_rows(prices, paid):\n    assert total(prices) == paid\n"
    spec = infer(with_test(project, test))
    assert spec["text"].count("Scenario Outline: total(<arguments>) returns <expected>") == 2
    assert 6 <= len(spec["scenarios"]) <= 12
    said = {(f"I call `total({prices})`", f"it returns `{paid}`") for prices, paid in rows}
    assert all(scenario[2:] in said for scenario in cucumber(spec["text"]))


def test_assertions_after_the_failure_and_in_helpers_and_loops_count(project):
    test = """
        import pytest
        from cart import total

        def check(function, count, paid):
            result = function([5] * count)
            assert result == paid

        def test_all():
            for count, paid in [(10, 45), (3, 15)]:
                check(total, count, paid)
            assert abs(total([1] * 10) - 9) < 1e-9
            with pytest.raises(TypeError, match="unsupported"):
                total(["a"])
    """
    found = [scenario[-2:] for scenario in assert_it_holds_once_fixed(with_test(project, test))]
    assert found == [
        ("I call `total([5] * 10)`", "it returns `45`"),
        ("I call `total([1] * 10)`", "`abs(result - 9) < 1e-09` holds"),
        ("I call `total([5] * 3)`", "it returns `15`"),
        ("it raises `TypeError`", "`re.search('unsupported', str(result))` holds"),
    ]


def test_a_documented_example_preserves_unless_it_fails_today(cart):
    answer = spec_command(cart.write({"cart.py": DOCUMENTED}), "infer", BULK)
    assert ("@preserves", IMPORT, "I call `total([1, 2])`", "it returns `3`") in cucumber(answer["spec"]["text"])
    assert "* 30" not in answer["spec"]["text"] and "total([10] * 30)" in answer["notes"][0]


def test_examples_do_not_run_where_they_could_reach_the_network(cart):
    assert "[1, 2]" not in infer(cart.write({"cart.py": DOCUMENTED, "regreen.toml": "network = true"}), BULK)["text"]


def test_a_documented_exception_preserves(cart):
    example = ">>> total(None)\n    Traceback (most recent call last):\n      ...\n    TypeError: no"
    cart.write({"cart.py": DOCUMENTED.replace(">>> total([1, 2])\n    3", example)})
    assert ("@preserves", IMPORT, "I call `total(None)`", "it raises `TypeError`") in scenarios(cart, BULK)


def test_examples_that_a_test_contradicts_are_out_of_date(cart):
    cart.write({"cart.py": DOCUMENTED.replace("[10] * 30)\n    1", "[5] * 10)\n    50")})
    assert len(scenarios(cart, BULK)) == 3
    assert cart.added(BULK) == ["if len(prices) >= 10:"]


@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_values_that_cannot_be_written_keep_the_tests_set_up(project, version):
    test = """
        from unittest import mock
        import pytest
        import cart

        class Price(int):
            pass

        @pytest.fixture
        def prices(tmp_path):
            (tmp_path / "price").write_text("5")
            return [Price((tmp_path / "price").read_text())] * 10

        class TestCart:
            def setup_method(self):
                self.paid = 45

            @mock.patch("os.getcwd")
            @pytest.mark.parametrize("convert", [list, tuple])
            def test_bulk(self, getcwd, prices, convert):
                assert cart.total(convert(prices)) == pytest.approx(self.paid)

            def test_unrelated(self):
                raise SystemExit
    """
    with_test(project, test.replace("raise SystemExit", "assert cart"))
    found = assert_it_holds_once_fixed(project, FIXED_CART, "--python", python(version))
    assert found[0] == (
        "@reproduces",
        "the set-up of `tests/test_cart.py::TestCart::test_bulk[list]`",
        "I call `cart.total(convert(prices))`",
        "it returns `pytest.approx(self.paid)`",
    )


def test_what_the_code_under_test_made_is_never_written_as_a_value(project):
    buggy = "class Counter:\n    count = 0\n    def next(self):\n        self.count += 0\n        return self.count\ndef fill(items):\n    items.append(0)\n"
    test = """
        from cart import Counter, fill

        def test_state():
            counter, other = Counter(), Counter()
            assert counter.next() == 1
            assert counter.next() == 2
            items = []
            fill(items)
            assert items == [1]
    """
    found = assert_it_holds_once_fixed(
        with_test(project, test, buggy), buggy.replace("+= 0", "+= 1").replace("(0)", "(1)")
    )
    assert found[1][-3:] == ("`counter.next()`", "I call `counter.next()`", "it returns `2`")
    assert found[2][-3:] == ("`items = []`", "I call `fill(items)`", "`items == [1]` holds")


def test_a_scenario_that_differs_on_its_own_is_written_again_with_more_of_its_test(project):
    buggy = "RATE = [1]\ndef configure(rate):\n    RATE[0] = rate\n    return True\ndef total(amount):\n    return amount + RATE[0]\n"
    test = "from cart import configure, total\ndef test_rate():\n    done = configure(3)\n    assert total(5) == 15\n"
    (found,) = assert_it_holds_once_fixed(with_test(project, test, buggy), buggy.replace(" + ", " * "))
    assert "`done = configure(3)`" in found


def test_a_random_input_is_written_as_the_value_that_was_drawn(project):
    test = """
        import random

        def test_random():
            from cart import total
            generator = random.Random(1)
            prices = []
            for _ in range(10):
                prices.append(generator.randint(1, 9))
            assert total(prices) < sum(prices)
    """
    (found,) = assert_it_holds_once_fixed(with_test(project, test))
    assert "`prices = [3, 2, 5, 2, 8, 8, 8, 7, 4, 2]`" in found


def test_a_spec_holds_no_path_of_this_machine(project):
    test = """
        import os
        from cart import total

        DATA = os.path.join(os.path.dirname(__file__), "prices.txt")

        def test_file():
            path = os.path.abspath(DATA)
            assert total([int(word) for word in open(path).read().split()]) == 45
    """
    with_test(project, test).write({"tests/prices.txt": "5 " * 10})
    assert str(project.root) not in str(assert_it_holds_once_fixed(project))


def test_unittest_alone_with_an_asynchronous_test(project):
    test = """
        import unittest
        from cart import total

        async def later(prices):
            return total(prices)

        class CartTest(unittest.IsolatedAsyncioTestCase):
            async def test_bulk(self):
                self.assertEqual(45, await later([5] * 10))

        class PlainTest(unittest.TestCase):
            def test_few(self):
                self.assertRaises(TypeError, total, ["a"])
                self.assertAlmostEqual(total([0.1] * 3), 0.3)
    """
    with_test(project, test).write({"regreen.toml": "runner = 'unittest'", "tests/__init__.py": ""})
    spec = infer(project)
    assert cucumber(spec["text"])[0][-2:] == ("I call `await later([5] * 10)`", "it returns `45`")
    file = spec_command(project, "export", spec["file"])["file"]
    run = project.sh(python("3.12"), "-B", "-m", "unittest", file, check=False, text=True)
    assert "Ran 3 tests" in run.stderr and "failures=1" in run.stderr, run.stderr
    assert project.added() == ["if len(prices) >= 10:"]


@pytest.mark.parametrize(
    ("body", "how"), [("while True: pass", "it does not finish in time"), ("return prices[99]", "it raises IndexError")]
)
def test_a_call_that_hangs_or_crashes_still_gets_its_expectation(project, body, how):
    test = "from cart import total\ndef test_bulk():\n    paid = total([5])\n    assert paid == 5\n"
    with_test(project, test, f"def total(prices):\n    {body}\n").write({"regreen.toml": "hang-timeout = 1"})
    spec = infer(project)
    assert cucumber(spec["text"]) == [("@reproduces", IMPORT, "I call `total([5])`", "it returns `5`")]
    assert spec["scenarios"][0]["now"]["detail"].startswith(how)


def test_any_string_reaches_cucumber_and_the_exported_test_as_it_was(project):
    draw = random.Random(4)
    pieces = ["`", "```", "|", "\\", "\\n", "\n", "\r", "'", '"', '"""', "<expected>", " ", "é", "\u2028", "#", "{x}"]
    texts = ["".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(24)]
    for number in range(0, len(texts), 6):
        mine = texts[number : number + 6]
        test = "from cart import total\ndef test_text():\n" + "".join(
            f"    assert total({t!r}) == {t!r}\n" for t in mine
        )
        with_test(project, test, "def total(text):\n    return None\n")
        (project.root / "tests/test_text_spec.py").unlink(missing_ok=True)
        found = assert_it_holds_once_fixed(project, "def total(text):\n    return text\n")
        assert sorted(ast.literal_eval(scenario[-1][len("it returns `") : -1]) for scenario in found) == sorted(mine)


def test_there_is_no_spec_without_a_failure_that_can_be_stated(cart):
    assert spec_command(cart, "infer", "tests/test_cart.py::test_few")["outcome"] == "already_green"
    cart.write({"tests/test_cart.py": "from cart import shipping\ndef test_new():\n    assert shipping()\n"})
    answer = spec_command(cart, "infer", status=1)
    assert (answer["outcome"], answer["spec"]) == ("not_inferred", None) and "does not import" in answer["message"]


def test_an_edited_draft_is_never_replaced(cart):
    draft = cart.root / infer(cart, BULK)["file"]
    assert infer(cart, BULK)["file"] == str(draft)
    draft.write_text(edited := draft.read_text() + "  # mine\n")
    assert infer(cart, BULK)["file"] != str(draft) and draft.read_text() == edited
