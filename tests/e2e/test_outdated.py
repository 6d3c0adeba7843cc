"""When it is the test that is wrong."""

import pytest
from harness import BULK, CART_TESTS, FIXED_CART, added_lines, wait_until
from lsp_client import Client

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
