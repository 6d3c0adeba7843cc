"""The main job in real Helix, in a terminal."""

import shutil
from pathlib import Path

import pytest
from harness import CART, FIXED_CART, REGREEN, TOOLS, wait_until


@pytest.fixture
def tmux(cart):
    (cart.home / ".config/helix").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "editors/helix/languages.toml", cart.home / ".config/helix")
    cart.env["PATH"] += f":{Path(REGREEN).parent}"

    def run(*words):
        # A socket's path must be short.
        return cart.sh(TOOLS / "editors/bin/tmux", "-S", "../tmux", *words, text=True, check=False).stdout

    run("new-session", "-d", "-x", "160", "-y", "40", TOOLS / "editors/bin/hx", "tests/test_cart.py:9")
    yield run
    run("kill-server")


def test_the_diff_is_shown_before_the_patch_is_applied(cart, tmux):
    def screen():
        return tmux("capture-pane", "-p")

    def choose(title):
        def is_offered():
            tmux("send-keys", "Escape")
            tmux("run-shell", "sleep 0.3")
            tmux("send-keys", "Space", "a")
            tmux("run-shell", "sleep 0.7")
            return title in screen()

        wait_until(is_offered, title)
        tmux("send-keys", "Enter")

    choose("Repair failing test")
    wait_until(lambda: "+    if len(prices) >= 10:" in screen(), "the diff")
    assert cart.read("cart.py") == CART and "[+]" not in screen()
    tmux("send-keys", ":open tests/test_cart.py:9", "Enter")
    choose("Apply repair: ")
    wait_until(lambda: "patched in its buffer" in screen(), "the edit")
    tmux("send-keys", ":write-all", "Enter")
    wait_until(lambda: cart.read("cart.py") == FIXED_CART, "the file")
