"""The outcome `unconfirmed`, and `regreen apply`."""

import asyncio
import json
import os

import pytest
from harness import BULK, CART, FIXED_CART
from test_mcp import connected
from test_vote import SIZES, TESTS


@pytest.fixture
def sizes(project):
    return project.write({"pyproject.toml": "", "sizes.py": SIZES, "test_sizes.py": TESTS})


def run(project, *arguments):
    return json.loads(project.text(*arguments, "--json").stdout)


def test_a_guess_is_shown_with_its_doubt_and_written_by_nothing_but_a_choice(sizes):
    sizes.commit()
    answer = sizes.repair("--apply", "--branch", "fix", "--report", "../report.md", outcome="unconfirmed")
    assert (answer["applied"], answer["branch"], answer["alternatives"]) == (False, None, [])
    assert sizes.read("sizes.py") == SIZES and not sizes.git("branch", "--list", "fix").stdout
    guesses, page = answer["guesses"], (sizes.folder / "report.md").read_text()
    assert 2 <= len(guesses) <= 3 and page.startswith("## Unconfirmed")
    for guess in guesses:
        assert f"`{answer['question']['input']}`" in guess["doubt"] and guess["diff"] in page
    shown = sizes.text("repair").stdout
    assert "Guess 2: " in shown and "doubt: With it `span(" in shown and "regreen apply 2 --guess N" in shown

    assert "choose one with --guess" in sizes.json("apply", answer["run"])["message"]
    for number in (0, 4):
        assert f"no guess {number}" in sizes.json("apply", answer["run"], "--guess", number)["message"]
    applied = run(sizes, "apply", answer["run"], "--guess", "2")
    assert applied["outcome"] == "applied" and sizes.read("sizes.py") == guesses[1]["files"][0]["text"]
    assert "applied already" in sizes.json("apply", answer["run"], "--guess", "1")["message"]
    assert run(sizes, "undo")["run"]["fate"] == "rejected" and sizes.read("sizes.py") == SIZES
    later = sizes.json("repair")
    assert guesses[1]["diff"] not in [it["diff"] for it in [later["patch"], *later["guesses"]] if it]


def test_a_guess_can_be_rejected_unseen(sizes):
    answer = sizes.repair(outcome="unconfirmed")
    [kept] = sizes.json("history", answer["run"], "--reject")["runs"]
    assert (kept["fate"], kept["patch"]["diff"]) == ("rejected", answer["guesses"][0]["diff"])
    assert [it["doubt"] for it in kept["guesses"]] == [it["doubt"] for it in answer["guesses"]]


def test_an_agent_gets_the_guesses_and_no_patch(sizes):
    async def repair():
        async with connected(sizes) as session:
            return await session.call_tool("repair", {})

    result = asyncio.run(repair())
    answer = result.structured_content
    assert (result.is_error, answer["outcome"], answer["patch"]) == (False, "unconfirmed", None)
    assert answer["guesses"][0]["doubt"]


def test_the_last_repairs_patch_is_applied_later_unless_what_it_rests_on_has_changed(cart):
    assert "No repair has run" in cart.json("apply")["message"]
    cart.write({"cart.py": b"# coding: latin-1\r\n# \xe9\r\n" + CART.replace("\n", "\r\n").encode()})
    before, tests = (cart.root / "cart.py").read_bytes(), cart.read("tests/test_cart.py")
    cart.repair()
    assert "Leave --guess out" in cart.json("apply", "--guess", "1")["message"]
    for name, text in (("cart.py", before + b"# more\r\n"), ("tests/test_cart.py", tests + "# more\n")):
        assert f"{name} has changed since run 1" in cart.write({name: text}).json("apply")["message"]
        cart.write({"cart.py": before, "tests/test_cart.py": tests})
    assert run(cart, "apply")["applied"]
    assert (cart.root / "cart.py").read_bytes() == before.replace(b"> 10", b">= 10")


def test_a_file_keeps_its_links_and_its_attributes(cart):
    file, twin = cart.root / "cart.py", cart.folder / "twin.py"
    os.setxattr(file, "user.origin", b"shop")
    cart.repair("--apply")
    assert os.getxattr(file, "user.origin") == b"shop"
    os.link(file, twin)
    cart.text("undo", "--keep")
    assert twin.read_text() == CART
    cart.repair("--apply")
    assert twin.read_text() == FIXED_CART and twin.samefile(file) and os.getxattr(file, "user.origin") == b"shop"


def test_a_file_with_a_secret_is_patched_and_restored_whole_and_the_history_lacks_it(cart):
    secret = "Wd7pQ2xN9vB4kL6z"
    source = CART.replace("    if len", f"    API_TOKEN = '{secret}'\n    if len")
    answer = cart.write({"cart.py": source}).repair(BULK)
    assert secret not in json.dumps(answer) and answer["patch"]["files"][0]["text"] is None
    cart.text("apply")
    assert cart.read("cart.py") == source.replace("> 10", ">= 10")
    assert not any(secret.encode() in it.read_bytes() for it in (cart.folder / "state").rglob("*") if it.is_file())
    cart.text("undo")
    assert cart.read("cart.py") == source


@pytest.mark.parametrize("command", [["locate"], ["gate", "--patch", "/dev/null"], ["repair", "--engine", "search"]])
def test_no_test_runs_while_the_users_settings_cannot_be_read(cart, command):
    cart.configure("[providers.own\nkey-variable = 'SHOP_KEY'")
    assert cart.json(*command)["error"] == "settings"
