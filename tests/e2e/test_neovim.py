"""The main job, and specs, in real Neovim."""

from pathlib import Path

import pytest
from harness import CART, CART_TESTS, FIXED_CART, REGREEN, TOOLS, UNCLEAR_CART, python

HERE = Path(__file__).parent


def drive(project, script, *arguments):
    project.env["PATH"] += f":{Path(REGREEN).parent}"
    command = [TOOLS / "programs/bin/nvim", "--headless", "--clean", "-n", "-l", HERE / script]
    done = project.sh(*command, HERE.parents[1] / "editors/nvim", *arguments, check=False, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_bug_in_an_unsaved_buffer_is_repaired(cart, answer):
    cart.write({"cart.py": FIXED_CART})
    drive(cart, "neovim_repair.lua", answer)
    assert cart.read("cart.py") == FIXED_CART.replace("0.9", "0.9  # 10% off")
    assert b"3 passed" in cart.sh(python("3.12"), "-m", "pytest").stdout


def test_a_spec_is_inferred_read_edited_and_approved(cart):
    drive(cart, "neovim_spec.lua")
    assert "it returns `90.0`" in cart.read(".regreen/specs/bulk.feature")


@pytest.mark.parametrize(
    ("deed", "seconds", "text"),
    [
        ("accept", 0, FIXED_CART),
        ("undo", 0, CART),
        ("row", 0, CART),
        ("neotest", 0, FIXED_CART),
        ("spec", 0, CART),
        ("type", 3, "# typed\n" + FIXED_CART),
        ("cancel", 50, CART),
        ("quit", 50, CART),
    ],
    ids=["accept", "undo", "row", "neotest", "spec", "type", "cancel", "quit"],
)
def test_the_plugin_leaves_the_text_right(cart, deed, seconds, text):
    cart.write({"tests/test_wait.py": f"import time\ndef test_wait():\n    time.sleep({seconds})\n"})
    drive(cart, "neovim_plugin.lua", deed)
    assert cart.read("cart.py") == text


def test_where_intent_is_unclear_the_test_can_be_updated_instead(cart):
    cart.write({"cart.py": FIXED_CART}).commit()
    drive(cart.write({"cart.py": UNCLEAR_CART}), "neovim_plugin.lua", "choice")
    assert cart.read("cart.py") == UNCLEAR_CART and "== 43" in cart.read("tests/test_cart.py")


def test_the_working_trees_findings_are_marked_and_listed(cart):
    cart.write({"cart.py": FIXED_CART}).commit()
    cart.write({"tests/test_cart.py": CART_TESTS.replace("10) == 45", "10) > 0")})
    drive(cart, "neovim_plugin.lua", "gate")
