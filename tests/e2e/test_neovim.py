"""The main job, and specs, in real Neovim."""

from pathlib import Path

import pytest
from harness import FIXED_CART, REGREEN, TOOLS, python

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
