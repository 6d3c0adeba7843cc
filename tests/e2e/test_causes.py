"""Several failures at once, and their shards."""

import pytest
from harness import CART, FIXED_CART, added_lines
from models import NAMES, NAMES_TESTS

TAX = "def tax(amount):\n    return amount // 100 + 20\n"
TAX_TESTS = "from cart import tax\n\n\ndef test_tax():\n    assert [tax(100), tax(300), tax(700)] == [20, 60, 140]\n"


@pytest.fixture
def shop(cart):
    return cart.write({"cart.py": f"{CART}\n\n{TAX}", "tests/test_tax.py": TAX_TESTS})


def test_unrelated_failures_get_one_patch_that_can_be_applied_and_undone(shop):
    answer = shop.repair("--apply", "--report", shop.folder / "report.md")
    assert [cause["targets"] for cause in answer["causes"]] == [
        ["tests/test_cart.py::test_bulk"],
        ["tests/test_tax.py::test_tax"],
    ]
    assert shop.read("cart.py") == f"{FIXED_CART}\n\n{TAX.replace('+', '*')}"
    assert "### The causes" in (shop.folder / "report.md").read_text()
    shop.repair(outcome="already_green")
    assert shop.text("undo").returncode == 0 and shop.read("cart.py") == f"{CART}\n\n{TAX}"


def test_a_cause_that_stays_red_is_never_called_repaired(cart):
    cart.write({"names.py": NAMES, "tests/test_names.py": NAMES_TESTS})
    answer = cart.repair("--apply", "--budget", "4", outcome="not_repaired")
    assert [cause["outcome"] for cause in answer["causes"]] == ["repaired", "not_repaired"]
    assert added_lines({"patch": answer["partial"]}) == ["if len(prices) >= 10:"]
    assert "test_two" in answer["message"] and cart.read("cart.py") == CART


def test_a_shard_is_named_on_the_command_line(shop):
    assert shop.added("--shard", "2/3") == ["return amount // 100 * 20"]
    shop.repair("--shard", "3/3", outcome="skipped")
    assert all("from 1 to N" in shop.refusal("--shard", bad) for bad in ["0/2", "3/2", "two"])
