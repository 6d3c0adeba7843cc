"""The Fixer: what specs and the reference do to a repair, and pytest-bdd's scenarios as targets."""

import re

import pytest
from features import cucumber, feature
from harness import BULK, FIXED_CART, TOOLS, added_lines, gate

SPEC = ".regreen/specs/totals.feature"
THIN = "from cart import total\ndef test_one():\n    assert total(2, 2) == 4\n"
BDD = ["--python", TOOLS / "checks/bin/python"]
BDD_FEATURE = """\
Feature: Discounts
  Scenario: A few items
    Given 3 items
    Then I pay 15

  Scenario Outline: Many items
    Given <count> items
    Then I pay <paid>

    Examples:
      | count | paid |
      | 10    | 45   |
      | 20    | 90   |
"""
BDD_FILES = {
    "features/cart.feature": BDD_FEATURE,
    "steps.py": """
        from pytest_bdd import given, parsers, then
        from cart import total

        @given(parsers.parse("{count:d} items"), target_fixture="prices")
        def items(count):
            return [5] * count

        @then(parsers.parse("I pay {paid:d}"))
        def pay(prices, paid):
            assert total(prices) == paid
    """,
    "tests/test_cart.py": "from pytest_bdd import scenarios\nfrom steps import *\nscenarios('../features')\n",
}


def thin(project, body="    return a - b\n"):
    """Both `+` and `*` pass the one test."""
    return project.write({"pyproject.toml": "", "cart.py": "def total(a, b):\n" + body, "tests/test_cart.py": THIN})


def test_a_repair_reports_its_spec_and_writes_nothing_in_the_project(cart):
    answer = cart.repair(BULK)
    assert gate(answer, "spec")["detail"] == "3 scenarios passed" and answer["spec"]["verification"] == "observed"
    scenarios = answer["spec"]["scenarios"]
    assert [scenario["with_patch"]["status"] for scenario in scenarios] == ["passed"] * 9
    generated = [(it["role"], it["now"]["status"]) for it in scenarios if it["generated"]]
    assert generated == [("reproduces", "failed")] * 3 + [("preserves", "passed")] * 3
    assert len(cucumber(answer["spec"]["text"])) == 9 and "Replace `>` with `>=`" in answer["spec"]["text"]


def test_no_spec_turns_it_all_off(cart):
    answer = cart.write({SPEC: "not a feature"}).repair(BULK, "--no-spec")
    assert answer["spec"] is None and "spec" not in [gate["name"] for gate in answer["gates"]]


def test_the_gate_is_skipped_with_its_reason_where_there_is_no_spec(cart):
    cart.write(
        {"tests/test_cart.py": "from cart import total\nassert total([5] * 10) == 45\ndef test_it():\n    pass\n"}
    )
    spec = gate(cart.repair(), "spec")
    assert spec["status"] == "skipped" and "does not import" in spec["detail"]


def test_a_written_spec_chooses_among_patches_that_pass_the_test(project):
    answer = thin(project).write({SPEC: feature(("total(3, 4)", 12))}).offer()
    assert added_lines(answer) == ["return a * b"] and "1 from .regreen/specs" in gate(answer, "spec")["detail"]
    assert answer["written_specs"][0]["scenarios"][0]["with_patch"] == {"status": "passed"}


def test_a_documented_example_vetoes_a_patch_that_breaks_it(project):
    thin(project, '    """\n    >>> total(1, 0.5)\n    0.5\n    """\n    return a - b\n')
    assert project.added() == ["return a * b"]


def test_a_documented_example_that_fails_only_ranks(project):
    assert thin(project, '    """\n    >>> total(3, 4)\n    12\n    """\n    return a - b\n').added() == [
        "return a * b"
    ]
    assert thin(project, '    """\n    >>> total(3, 4)\n    "?"\n    """\n    return a - b\n').added() == [
        "return a + b"
    ]


def test_a_veto_is_explained(cart):
    cart.write({SPEC: feature(("total([5] * 10)", 50), tag="@preserves")})
    answer = cart.repair(BULK, "--budget", "2", outcome="not_repaired")
    assert (
        gate(answer, "spec")["status"] == "failed" and f'"Row 1" ({SPEC}:5) fails: it returns 45' in answer["message"]
    )


def test_a_spec_that_cannot_run_or_be_read_never_passes_in_silence(cart):
    spec = gate(cart.write({SPEC: feature(("total([])", 0), module="gone")}).repair(BULK), "spec")
    assert spec["status"] == "skipped" and "No module named 'gone'" in spec["detail"]
    assert cart.write({SPEC: "Feature: F\n<<<<<<< HEAD\n"}).refusal(BULK).startswith(f"{SPEC}:2: ")


def test_a_spec_may_take_the_set_up_of_a_test_in_another_folder(project):
    other = "import pytest\n@pytest.fixture\ndef pair():\n    return 3, 4\ndef test_pair(pair):\n    assert pair\n"
    text = feature(("total(*pair)", 12)).replace(
        "    When", "    Given the set-up of `more/test_more.py::test_pair`\n    When"
    )
    assert thin(project).write({"more/test_more.py": other, SPEC: text}).added() == ["return a * b"]


def with_state(project, start, statement):
    """The test's second assertion rests on its first, through a global."""
    cart = f"SEEN = {start}\ndef add(item):\n    {statement}\n    return True\ndef count():\n    return SEEN.count(7)\n"
    test = "from cart import add, count\ndef test_none():\n    assert count() == 0\ndef test_count():\n    assert add(7)\n    assert count() == 1\n"
    return project.write({"pyproject.toml": "", "cart.py": cart, "tests/test_cart.py": test})


def test_a_scenario_keeps_the_earlier_calls_where_the_code_has_state(project):
    answer = with_state(project, [], "SEEN.count(item)").offer()
    assert added_lines(answer) == ["SEEN.append(item)"] and "`add(7)`" in cucumber(answer["spec"]["text"])[0]


def test_a_scenario_that_lost_part_of_its_test_is_written_again_or_withdrawn_and_vetoes_nothing(project):
    answer = with_state(project, [0], "SEEN.count(item)").offer()
    assert added_lines(answer) == ["SEEN.append(item)"] and answer["spec"] is None
    with_state(project, [0], "SEEN.append(item)").commit()
    spec = with_state(project, [0], "SEEN.count(item)").repair()["spec"]
    assert "`add(7)`" in cucumber(spec["text"])[0] and spec["verification"] == "sandwich"


@pytest.mark.parametrize(
    ("cart", "test", "fix"),
    [
        (
            "def fill(items):\n    items.count(1)\n    return True\n",
            "items = []\n    assert cart.fill(items)\n    assert items == [1]",
            "items.append(1)",
        ),
        (
            "import os\ndef save():\n    os.environ.get('IT', 'x')\n    return True\ndef load():\n    return os.getenv('IT')\n",
            "assert cart.save() and sum(range(10**5))\n    assert cart.load() == 'x'",
            "os.environ.setdefault('IT', 'x')",
        ),
    ],
)
def test_the_first_screen_never_rejects_a_patch_that_works_through_an_earlier_call(project, cart, test, fix):
    project.write({"pyproject.toml": "", "tests/test_cart.py": f"import cart\ndef test_it():\n    {test}\n"})
    broken = next(line.strip() for line in cart.splitlines() if ".count(" in line or ".get(" in line)
    project.write({"cart.py": cart.replace(broken, fix)}).commit()
    assert project.write({"cart.py": cart}).added() == [fix]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_reference_answers_for_more_inputs(project, jobs):
    thin(project).write(
        {"cart.py": "from old import total\n", "old.py": "def total(x, y):\n    return sum([x] * y)\n"}
    ).commit()
    project.git("rm", "-q", "old.py")
    assert thin(project).added("--no-spec") == ["return a + b"]
    answer = project.offer("--jobs", jobs)
    assert added_lines(answer) == ["return a * b"] and answer["spec"]["verification"] == "sandwich"
    assert "generated inputs" in gate(answer, "spec")["detail"]


def test_a_patch_that_restores_the_reference_matches_it_where_both_raise(cart):
    guarded = "import os\n\n\n" + FIXED_CART.replace(
        "    amount =", "    if len(prices) % 3 == 0:\n        raise ValueError\n    amount ="
    )
    cart.write({"cart.py": guarded}).commit()
    answer = cart.write({"cart.py": guarded.replace(">=", ">")}).repair(BULK)
    assert re.search(r"on (\d+) of \1 generated inputs", gate(answer, "spec")["detail"]) and answer["notes"] == []


@pytest.mark.parametrize(
    "target", ["features/cart.feature:7", "features/cart.feature", "tests/test_cart.py::test_many_items"]
)
def test_a_pytest_bdd_scenario_is_a_target(cart, target):
    answer = cart.write(BDD_FILES).offer(target, *BDD)
    assert added_lines(answer) == ["if len(prices) >= 10:"] and answer["targets"] == [
        "tests/test_cart.py::test_many_items[10-45]"
    ]
    assert {suspect["file"] for suspect in answer["suspects"]} == {"cart.py"}


def test_a_scenario_that_passes_or_has_no_test(cart):
    cart.write(BDD_FILES).repair("features/cart.feature:3", *BDD, outcome="already_green")
    assert "no scenario at" in cart.refusal("features/cart.feature:1", *BDD)
    assert "has no test for" in cart.write({"other.feature": BDD_FEATURE}).refusal("other.feature", *BDD)
