"""The Engineer: the reference, the sandwich, and `regreen spec check`, `approve` and `export`."""

import pytest
from features import feature, spec_command
from harness import BULK, CART, CART_TESTS, FIXED_CART, python

TEN = ("total([5] * 10)", 45)


def head(project, back=0):
    return "commit " + project.git("rev-parse", "--short=7", f"HEAD~{back}", text=True).stdout.strip()


@pytest.fixture
def regressed(cart):
    cart.write({"cart.py": FIXED_CART}).commit()
    return cart.write({"cart.py": CART})


def check(project, text, *arguments, file="my.feature"):
    project.write({file: text})
    answer = project.text("spec", "check", file, *arguments)
    spec = spec_command(project, "check", file, *arguments, status=answer.returncode)["spec"]
    words = spec["verification"].replace("sandwich", f"checked against {spec['reference']}")
    assert answer.returncode == (spec["verification"] == "refuted") and words in answer.stdout
    return spec["verification"], spec["detail"]


def test_the_reference_is_the_newest_revision_on_which_the_test_passes(regressed):
    regressed.write({"cart.py": FIXED_CART + "# newer\n"}).commit()
    for number in range(3):
        regressed.write({"cart.py": CART + f"# {number}\n"}).commit()
        regressed.write({"notes.txt": str(number)}).commit()
    before = regressed.git("status", "--porcelain").stdout, head(regressed)
    spec = spec_command(regressed, "infer", BULK)["spec"]
    assert (spec["verification"], spec["reference"]) == ("sandwich", head(regressed, 6))
    assert all(scenario["on_reference"] == {"status": "passed"} for scenario in spec["scenarios"])
    assert spec_command(regressed, "infer", BULK, "--reference", "HEAD~7")["spec"]["reference"] == head(regressed, 7)
    assert (regressed.git("status", "--porcelain").stdout, head(regressed)) == before


def test_the_search_is_bounded(regressed):
    for number in range(9):
        regressed.write({"cart.py": CART + f"# {number}\n"}).commit()
    assert spec_command(regressed, "infer", BULK)["spec"]["verification"] == "observed"


def test_a_reference_may_have_files_that_are_gone_and_lack_names_that_the_tests_now_import(cart):
    cart.write({"cart.py": "from old.prices import total\n", "old/prices.py": FIXED_CART}).commit()
    cart.git("rm", "-qr", "old")
    cart.write({"cart.py": CART + "SHIPPING = 4\n", "tests/test_cart.py": "from cart import SHIPPING\n" + CART_TESTS})
    assert spec_command(cart, "infer", BULK)["spec"]["verification"] == "sandwich"


def test_a_scenario_about_a_later_change_is_dropped_with_its_reason(regressed):
    changed = CART.replace("    amount =", "    if not prices:\n        return None\n    amount =")
    regressed.write(
        {"cart.py": changed, "tests/test_cart.py": CART_TESTS + "def test_none():\n    assert total([]) is None\n"}
    )
    spec = spec_command(regressed, "infer", BULK)["spec"]
    assert spec["verification"] == "sandwich" and "total([])" not in spec["text"]
    assert ["on the reference, it fails" in why for why in spec["dropped"]] == [True]


def test_a_named_reference_must_exist_and_pass(regressed):
    assert "names no commit" in spec_command(regressed, "infer", "--reference", "nowhere", status=2)["message"]
    assert "names no commit" in regressed.refusal("--reference=--all")
    regressed.commit()
    assert spec_command(regressed, "infer", "--reference", "HEAD", status=1)["spec"]["verification"] == "refuted"


def test_without_git_a_reference_cannot_be_named(cart):
    assert "no git repository" in cart.refusal("--reference", "HEAD")


def test_the_sandwich(regressed):
    assert check(regressed, feature(TEN, ("total([2] * 10)", 18)))[0] == "sandwich"
    level, why = check(regressed, feature(("total([5] * 10)", 44)))
    assert level == "refuted" and "it returns 45.0" in why


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (feature(("total([5] * 10)", 50)), "passes on the code as it is"),
        (feature(("total([5] * 10)", 50), tag=""), "shows no bug"),
        (feature(TEN, tag="@preserves"), "fails on the code as it is"),
        (feature(TEN, module="kart"), "No module named 'kart'"),
        (feature(("totl([5] * 10)", 45)), "NameError"),
    ],
)
def test_a_spec_must_fail_on_the_bug_and_for_its_own_reason(cart, text, why):
    level, detail = check(cart, text)
    assert level == "refuted" and why in detail


def test_with_no_reference_trust_comes_from_the_tests_or_from_a_person(cart):
    inferred = spec_command(cart, "infer", BULK)["spec"]["text"]
    assert check(cart, inferred)[0] == "observed"
    assert check(cart, inferred.replace("`90`", "`90.0`"))[0] == "unverified"
    assert not (cart.root / ".regreen").exists()
    approved = spec_command(cart, "approve", "my.feature")["spec"]
    assert (approved["verification"], approved["file"]) == ("approved", ".regreen/specs/bulk.feature")
    assert cart.read(approved["file"]) == cart.read("my.feature")
    cart.write({"cart.py": FIXED_CART})
    assert spec_command(cart, "check", approved["file"])["spec"]["verification"] == "approved"


def test_a_refuted_spec_is_not_approved(cart):
    cart.write({"my.feature": feature(("total([5] * 10)", 50))})
    assert spec_command(cart, "approve", "my.feature", status=1)["outcome"] == "refuted"
    assert not (cart.root / ".regreen").exists()


def test_approval_overrules_no_reference_and_replaces_no_spec(regressed):
    regressed.write({"my.feature": feature(("total([5] * 10)", 44))})
    assert "new behaviour" in spec_command(regressed, "approve", "my.feature", status=1)["message"]
    spec_command(regressed.write({"my.feature": feature(TEN)}), "approve", "my.feature")
    again = spec_command(regressed.write({"my.feature": feature(TEN, TEN)}), "approve", "my.feature")
    assert again["spec"]["file"] == ".regreen/specs/my_2.feature" and "my.feature gates repairs too" in again["message"]


def test_french_with_an_escaped_pipe_and_doc_strings_of_both_kinds(regressed):
    text = '''
        # language: fr
        Fonctionnalité: Remise
          Contexte:
            Soit un panier
              ```python
              from cart import *
              ```
          Plan du scénario: dix articles
            Quand je paie
              """text/x-python
              prices = [<prix>] * 10
              total(prices)
              """
            Alors it returns `<total>`
            Exemples:
              | prix    | total |
              | 4 \\| 1 | 45    |
    '''
    assert check(regressed, text)[0] == "sandwich"


def test_scenarios_get_the_projects_fixtures_and_an_event_loop(cart):
    conftest = "import pytest\n@pytest.fixture\ndef ten():\n    return [5] * 10\n"
    text = feature(("total(await asyncio.sleep(0, ten))", 45)).replace(
        "    When", "    Given the fixtures `ten`\n    And `import asyncio`\n    When"
    )
    assert check(cart.write({"tests/conftest.py": conftest}), text)[0] == "unverified"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            feature(("total(<a>)", 1)) + "    Examples:\n      | a |\n      | 1 | 2 |\n",
            "my.feature:10: The table is ragged",
        ),
        (feature(TEN) + "    And it sparkles\n", 'my.feature:8: Unknown step "it sparkles"'),
        (feature(("total([5] * 10)", "44) or (True")), "my.feature:7: This step cannot be compiled"),
        (feature(TEN) + "    And `True` holds\n", "my.feature:8: This step cannot be compiled: it checks nothing"),
        (feature(TEN) + "    And the set-up of `tests/test_cart.py::test_gone`\n", "my.feature:8: Unknown step"),
        (feature(TEN).encode("utf-16"), "my.feature:1: This is not UTF-8"),
    ],
)
def test_a_mistake_is_an_error_with_its_line(cart, text, said):
    cart.write({"my.feature": text})
    for command in ("check", "export"):
        answer = spec_command(cart, command, "my.feature", status=2)
        assert answer["error"] == "spec" and answer["message"].startswith(said)


def test_export_keeps_names_as_text_and_replaces_no_file(cart):
    text = feature(TEN).replace("Row 1", '"""); import os # \\').replace("Totals", "'''\"\"\"\\N")
    cart.write({"my.feature": text})
    file = spec_command(cart, "export", "my.feature")["file"]
    assert file == "tests/test_my_spec.py"
    assert "it returns 50" in cart.sh(python("3.12"), "-m", "pytest", file, check=False, text=True).stdout
    cart.write({file: "# mine\n"})
    assert "--output" in spec_command(cart, "export", "my.feature", status=2)["message"]
    assert spec_command(cart, "export", "my.feature", "-o", "more/test_it.py")["file"] == "more/test_it.py"
    assert cart.read(file) == "# mine\n"
