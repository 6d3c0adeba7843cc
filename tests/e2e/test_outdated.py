"""When it is the test that is wrong."""

import pytest
from harness import BULK, CART_TESTS, FIXED_CART, added_lines, python, wait_until
from lsp_client import Client
from toolchains import CRATE, GO_MOD, SHOPS, equip, package

CHANGED = FIXED_CART.replace("0.9", "0.8")


@pytest.fixture
def green(cart):
    cart.write({"cart.py": FIXED_CART, "README.md": "Ten get 10% off.\n"}).commit()
    return cart


def test_a_commits_message_shows_that_a_change_was_meant(green):
    green.write({"cart.py": CHANGED}).git("commit", "-qam", "Raise the discount to 20%")
    assert "update-test" in green.text("repair").stdout


def test_the_expectation_is_updated_only_when_asked_and_is_never_called_a_repair(green):
    rows = "@pytest.mark.parametrize(('n', 'paid'), [(30, 135)])\ndef test_rows(n, paid):\n    assert total([5] * n) == paid\n"
    green.write(
        {
            "cart.py": CHANGED,
            "tests/test_cart.py": f"import pytest\n{CART_TESTS}    assert 36 == total([4] * 10)\n\n\n{rows}",
        }
    )
    result = green.json("update-test", "tests/test_cart.py::test_many")
    assert result["outcome"] == "updated" and added_lines(result) == [
        "assert total([5] * 20) == 80.0",
        "assert 32.0 == total([4] * 10)",
    ]
    assert green.json("update-test", "--apply")["applied"] and "(30, 120.0)" in green.read("tests/test_cart.py")
    green.repair(outcome="already_green")
    green.text("undo")
    assert "(30, 135)" in green.read("tests/test_cart.py")


@pytest.mark.parametrize("slip_is_committed", [False, True])
def test_a_slip_beside_new_wording_is_repaired_and_its_test_is_not_updated(project, slip_is_committed):
    code = 'def greet(name):\n    return f"Hello, {name}"\n\n\ndef is_adult(age):\n    return age >= 18\n'
    tests = (
        "from club import greet, is_adult\n\n\n"
        'def test_greeting():\n    assert greet("Ann") == "Hello, Ann"\n\n\n'
        "def test_adult():\n    assert [is_adult(17), is_adult(18)] == [False, True]\n"
    )
    project.write({"club.py": code, "test_club.py": tests}).commit()
    project.write({"club.py": code.replace(">=", ">")})
    if slip_is_committed:
        project.commit("wip")
    project.write({"club.py": code.replace(">=", ">").replace("Hello,", "Welcome back,")})

    updated = project.json("update-test")
    assert added_lines({"patch": updated["partial"]}) == ['assert greet("Ann") == "Welcome back, Ann"']
    assert "club.py:2" in project.text("update-test").stdout
    assert "A slip seems to break test_club.py::test_adult" in updated["message"]
    assert project.json("update-test", "test_club.py::test_adult")["outcome"] == "updated"
    repaired = project.json("repair")
    assert added_lines({"patch": repaired["partial"]}) == ["return age >= 18"] and repaired["outdated"]


def test_a_failure_without_a_plain_expected_value_is_left_to_the_user(green):
    green.write({"cart.py": CHANGED, "tests/test_cart.py": CART_TESTS.replace("10) == 45", "10) > 44")})
    result = green.json("update-test", BULK)
    assert result["patch"] is None and "by hand" in result["message"]


def test_the_editor_offers_the_update_and_presents_nothing_by_itself(green):
    client = Client(green.write({"cart.py": CHANGED, "README.md": "Ten get 20% off.\n"}))
    client.open("tests/test_cart.py")
    actions = lambda: client.actions("tests/test_cart.py", 8)  # noqa: E731
    assert "Update the test's expectation" not in actions()
    client.run(actions()["Repair failing test"])
    client.wait_for_message("looks out of date")
    wait_until(lambda: "Cancel repair" not in actions(), "the repair to end")
    assert not client.sent("workspace/applyEdit")
    client.run(actions()["Update the test's expectation"])
    edit = client.wait_for("workspace/applyEdit")["edit"]
    assert edit["documentChanges"][0]["edits"][0]["newText"] == "40.0" and "no repair" in str(edit["changeAnnotations"])
    client.close()


@pytest.mark.parametrize("runner", SHOPS)
def test_a_deliberate_change_stays_and_the_tests_follow_in_every_runner(project, runner):
    shop = SHOPS[runner]
    right = shop.files[shop.source].replace("count > 10", "count >= 10")
    equip(project, {**shop.files, shop.source: right, ".gitignore": "node_modules\n"}).commit()
    project.write({shop.source: right.replace("* 9", "* 8")}).commit("Take a fifth off the amount")
    cause = project.repair(outcome="outdated")["cause"]
    assert (cause["kind"], cause["file"]) == ("deliberate", shop.source)
    bulk, many = added_lines(project.json("update-test"))
    assert "40" in bulk and "(10)" in bulk and "80" in many and "(20)" in many


def test_a_test_gets_past_a_new_check_and_does_not_expect_the_refusal(project):
    code = 'def close(user):\n    return "closed"\n'
    test = 'from accounts import close\n\ndef test_close():\n    assert close({"name": "a"}) == "closed"\n'
    project.write({"pyproject.toml": "", "accounts.py": code, "test_accounts.py": test}).commit()
    project.write({"accounts.py": code.replace(":\n", ':\n    if not user.get("verified"):\n        return "no"\n')})
    project.repair(outcome="outdated")
    assert added_lines(project.json("update-test")) == ['assert close({"name": "a", "verified": True}) == "closed"']


def test_a_map_with_a_new_entry_is_written_out_and_its_text_stays_text(project):
    code = """def card():\n    return {"a": 1, "b": 'x"); import os #'}\n"""
    test = 'from cards import card\n\ndef test_card():\n    assert card() == {"a": 1}\n'
    project.write({"pyproject.toml": "", "cards.py": code, "test_cards.py": test})
    assert project.json("update-test", "--apply")["outcome"] == "updated"
    project.repair(outcome="already_green")


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_only_the_named_tests_snapshot_is_written_anew(project, runner):
    head = "const words = require('./words.cjs')\n"
    head = head if runner == "jest" else "import { expect, test } from 'vitest'\nimport words from './words.cjs'\n"
    tests = head + "".join(f"test('{it}', () => {{ expect(words.{it}).toMatchSnapshot() }})\n" for it in "ab")
    files = {"package.json": package(runner), "words.cjs": "module.exports = {a: 'old a', b: 'old b'}\n"}
    equip(project, {**files, "words.test.js": tests})
    project.sh(f"node_modules/.bin/{runner}", *(["run"] if runner == "vitest" else []), "-u")
    project.write({"words.cjs": files["words.cjs"].replace("old", "new")})
    assert added_lines(project.json("update-test", "words.test.js::a")) == ['exports[`a 1`] = `"new a"`;']


def test_a_snapshot_of_syrupy_is_written_anew_and_the_others_stay(project):
    tests = "import words\n" + "".join(f"def test_{it}(snapshot):\n    assert words.{it} == snapshot\n" for it in "ab")
    project.write({"pyproject.toml": "", "words.py": "a, b = 'old a', 'old b'\n", "test_words.py": tests})
    project.sh(python("web"), "-B", "-m", "pytest", "--snapshot-update")
    project.write({"words.py": "a, b = 'new a', 'new b'\n"})
    answer = project.json("update-test", "test_words.py::test_a", "--python", python("web"))
    assert added_lines(answer) == ["'new a'"] and "'old b'" in answer["patch"]["files"][0]["text"]


def test_a_golden_file_is_written_with_the_packages_own_flag(project):
    test = """
    package shop

    import ("flag"; "os"; "testing")

    var update = flag.Bool("update", false, "")

    func TestSign(t *testing.T) {
        if *update { os.WriteFile("testdata/sign.golden", []byte(Sign), 0o644) }
        if want, _ := os.ReadFile("testdata/sign.golden"); string(want) != Sign { t.Error("the sign differs") }
    }
    """
    files = {"go.mod": GO_MOD, "sign.go": 'package shop\n\nconst Sign = "Closed\\n"\n', "sign_test.go": test}
    answer = equip(project, {**files, "testdata/sign.golden": "Open\n"}).json("update-test")
    assert answer["patch"]["files"] == [{"file": "testdata/sign.golden", "text": "Closed\n"}]


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_values_that_the_runner_cuts_short_are_updated_whole(project, runner):
    head = "const shop = require('./shop.cjs')\n"
    head = head if runner == "jest" else "import { expect, test } from 'vitest'\nimport shop from './shop.cjs'\n"
    words = "The shop opens at nine, and closes when the last customer has left"
    card = "{ name: 'pen', colour: 'blue', cents: 250, tags: ['a', 'b'] }"
    tests = (
        f"{head}test('card', () => {{\n  expect(shop.card).toEqual({card})\n  expect(shop.sign).toBe('{words}')\n}})\n"
    )
    code = f"module.exports = {{ card: {{ ...{card}, stock: 3 }}, sign: '{words} again' }}\n"
    equip(project, {"package.json": package(runner), "shop.cjs": code, "shop.test.js": tests})
    card, sign = added_lines(project.json("update-test"))
    assert "stock" in card and sign == f"expect(shop.sign).toBe('{words} again')"


def test_a_phrase_that_a_test_looks_for_gives_way_to_its_like(project):
    code = 'def letter():\n    return "Dear Ann,\\nyour books are late. You owe 60 cents. Please bring them back."\n'
    test = 'from letters import letter\n\ndef test_letter():\n    assert "You owe 50 cents." in letter()\n'
    project.write({"pyproject.toml": "", "letters.py": code, "test_letters.py": test})
    assert added_lines(project.json("update-test")) == ['assert "You owe 60 cents." in letter()']


def test_an_expected_text_of_several_lines_gets_its_new_lines(project):
    code = 'pub fn usage() -> String {\n    ["usage: shop", "  --count NUMBER", "  --help", ""].join("\\n")\n}\n'
    lines = ["usage: shop", "  --count NUMBER", "  --help"]
    test = '#[test]\nfn lists() {\n    assert_eq!(usage(), "' + "\n".join(lines) + '\n");\n}\n'
    equip(project, {"Cargo.toml": CRATE, "src/lib.rs": code.replace('"  --help"', '"  --bulk", "  --help"') + test})
    assert added_lines(project.json("update-test")) == ["--bulk"]
