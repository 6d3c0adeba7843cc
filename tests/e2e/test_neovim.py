"""The main job in real Neovim."""

from pathlib import Path

import pytest
from harness import FIXED_CART, REGREEN, TOOLS, python

HERE = Path(__file__).parent


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_bug_in_an_unsaved_buffer_is_repaired(cart, answer):
    cart.write({"cart.py": FIXED_CART})
    cart.env["PATH"] += f":{Path(REGREEN).parent}"
    script = [HERE / "neovim_repair.lua", HERE.parents[1] / "editors/nvim", answer]
    done = cart.sh(TOOLS / "programs/bin/nvim", "--headless", "--clean", "-n", "-l", *script, check=False, text=True)
    assert done.returncode == 0, done.stderr
    assert cart.read("cart.py") == FIXED_CART.replace("0.9", "0.9  # 10% off")
    assert b"3 passed" in cart.sh(python("3.12"), "-m", "pytest").stdout
