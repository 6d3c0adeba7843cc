"""The main job in real Helix, in a terminal."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import CART, FIXED_CART, REGREEN, TOOLS, wait_until


class Helix:
    def __init__(self, project):
        self.project = project

    def tmux(self, *words):
        # A socket's path must be short.
        return self.project.sh(TOOLS / "editors/bin/tmux", "-S", "../tmux", *words, text=True, check=False).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, text):
        wait_until(lambda: text in self.screen(), repr(text))

    def choose(self, title):
        """Picks the first code action. Escape is never sent: a busy Helix reads it with the next key, as Alt."""

        def is_offered():
            # Until its server has started, Helix has no actions and does not ask again by itself.
            self.press("Space", "a")
            deadline = time.monotonic() + 5
            while title not in self.screen() and time.monotonic() < deadline:
                time.sleep(0.05)
            return title in self.screen()

        wait_until(is_offered, title)
        self.press("Enter")


@pytest.fixture
def helix(cart):
    (cart.home / ".config/helix").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "editors/helix/languages.toml", cart.home / ".config/helix")
    cart.env["PATH"] += f":{Path(REGREEN).parent}"
    made = Helix(cart)
    made.tmux("new-session", "-d", "-x", "160", "-y", "40", TOOLS / "editors/bin/hx", "tests/test_cart.py:9")
    yield made
    print(made.screen())
    made.tmux("kill-server")


def test_the_diff_is_shown_before_the_patch_is_applied(cart, helix):
    helix.wait_for("def test_bulk")
    helix.choose("Repair failing test")
    helix.wait_for("+    if len(prices) >= 10:")
    assert cart.read("cart.py") == CART and "[+]" not in helix.screen()
    helix.press(":open tests/test_cart.py:9", "Enter")
    helix.choose("Apply repair: ")
    helix.wait_for("patched in its buffer")
    helix.press(":write-all", "Enter")

    def is_saved():
        # Helix moves the file aside while it saves.
        with suppress(FileNotFoundError):
            return cart.read("cart.py") == FIXED_CART

    wait_until(is_saved, "the file")


def test_a_guess_shows_its_doubt_and_is_applied_only_by_its_own_action(cart, helix):
    live = "import cart, socket\ndef test_live():\n    socket.create_connection(('127.0.0.1', 0))\n    cart.total([])\n"
    cart.write({"tests/test_live.py": live})
    helix.wait_for("def test_bulk")
    helix.choose("Repair failing test")
    helix.wait_for("Unconfirmed. tests/test_live.py::test_live could reach the edit")
    assert "[+]" not in helix.screen()
    helix.press(":open tests/test_cart.py:9", "Enter")
    helix.choose("Apply unconfirmed guess: ")
    helix.wait_for("patched in its buffer")
