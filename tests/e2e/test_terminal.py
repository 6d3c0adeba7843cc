"""One screen, and one key."""

import os
import pty
import re
import signal
import termios

import pytest
from harness import CART, FIXED_CART
from test_vote import SIZES, TESTS

SCREEN = 24
CHANGED = FIXED_CART.replace("        amount *= 0.9", "        amount *= 0.8")


class Terminal:
    def __init__(self, project, *arguments, typed_ahead=b""):
        self.ours, self.theirs = pty.openpty()
        os.write(self.ours, typed_ahead)
        self.process, self.shown = project.start(*arguments, stdin=self.theirs, stdout=self.theirs), ""

    def read_until(self, words):
        while words not in self.shown:
            self.shown += os.read(self.ours, 4096).decode(errors="replace")
        self.shown = self.shown.partition(words)[2]
        return self

    def press(self, key):
        os.write(self.ours, key.encode())
        return self

    def end(self):
        status = self.process.wait(60)
        assert termios.tcgetattr(self.theirs)[3] & termios.ECHO
        return status


def test_the_demo_fits_one_screen_and_verbose_has_the_rest(project):
    shown = project.text("demo").stdout
    assert len(shown.splitlines()) <= SCREEN
    assert re.findall(r"^(\w+):", shown, re.M) == ["failure", "cause", "evidence", "next"]
    assert "shop/cart.py:12" in shown and "+    if len(prices) >= BULK_SIZE:" in shown
    assert not re.search("overfit|grounding|sandwich|Suspects|Also verified", shown)
    assert re.search(r"Suspects\n.* shop/cart.py:12", project.text("demo", "--verbose").stdout)


def test_guesses_and_their_question_fit_one_screen(project):
    shown = project.write({"pyproject.toml": "", "sizes.py": SIZES, "test_sizes.py": TESTS}).text("repair").stdout
    assert len(shown.splitlines()) <= SCREEN
    assert re.search(r"\[2\] \d+  guess 2: Replace `-` with `\*`", shown) and "regreen answer q1" in shown


@pytest.mark.parametrize(("key", "text"), [("y", FIXED_CART), ("n", CART), ("\n", CART)])
def test_one_key_applies_the_patch_and_none_that_was_typed_ahead(cart, key, text):
    terminal = Terminal(cart, "repair", typed_ahead=b"yarn\n").read_until("Apply this patch?")
    assert terminal.press(key).end() == 0 and cart.read("cart.py") == text


def test_an_interrupt_at_the_question_leaves_the_terminal_as_it_was(cart):
    terminal = Terminal(cart, "repair").read_until("Apply this patch?")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.end() == 130 and cart.read("cart.py") == CART


@pytest.mark.parametrize("keys", ["2y", "s2"])
def test_the_question_is_answered_or_a_guess_taken_in_the_same_run(project, keys):
    project.write({"pyproject.toml": "", "sizes.py": SIZES, "test_sizes.py": TESTS})
    terminal = Terminal(project, "repair").read_until("Your answer").press(keys[0])
    terminal.read_until("N]").press(keys[1]).end()
    assert project.read("sizes.py") == SIZES.replace("-", "*")
    assert (project.root / ".regreen").exists() == (keys == "2y")


def test_a_test_that_is_out_of_date_is_updated_in_the_same_run(cart):
    cart.write({"cart.py": FIXED_CART}).commit()
    cart.write({"cart.py": CHANGED}).commit("Take a fifth off the amount")
    terminal = Terminal(cart, "repair").read_until("Update the test?").press("y")
    terminal.read_until("Write this update?").press("y").end()
    assert cart.read("cart.py") == CHANGED and "== 40" in cart.read("tests/test_cart.py")


def test_beside_a_slip_only_the_outdated_test_is_named_for_an_update(project):
    code = 'def status():\n    return "sold out"\n\n\ndef packs(count):\n    return count - 1\n'
    tests = 'from stock import *\ndef test_status():\n    assert status() == "sold out"\n'
    tests += "def test_packs():\n    assert packs(7) == 6\n"
    project.write({"pyproject.toml": "", "stock.py": code, "test_stock.py": tests}).commit()
    code = code.replace("sold out", "currently unavailable")
    project.write({"stock.py": code}).commit()
    project.write({"stock.py": code.replace("- 1", "+ 1")})
    said = project.text("repair").stdout
    assert "`regreen update-test test_stock.py::test_status`" in said, said
    assert "`regreen repair test_stock.py::test_packs --apply`" in said
