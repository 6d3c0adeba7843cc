"""Input at and past the limits that docs/reference/safety.md states."""

import os

from harness import BULK, CART, CART_TESTS
from lsp_client import Client

TESTS, IN_BULK = "tests/test_cart.py", 8
FIX = ["if len(prices) >= 10:"]


def test_a_project_that_is_too_large_is_refused_before_it_is_copied(cart):
    (cart.root / "data").mkdir()
    with open(cart.root / "data/dump", "wb") as sparse:
        os.truncate(sparse.fileno(), 5 << 30)
    assert "more than 4 GB" in cart.text("repair").stderr
    assert not list((cart.folder / "cache").rglob("dump"))
    assert cart.write({"regreen.toml": 'exclude = ["data"]'}).text("repair").returncode == 0


def test_a_source_that_is_too_large_is_named(cart):
    answer = cart.write({"cart.py": CART + "# filler\n" * 300_000}).repair(BULK, outcome="not_repaired")
    assert "cart.py cannot be patched: it is over 2 MB" in " ".join(answer["notes"])


def test_code_that_nests_far_deeper_than_people_write_disturbs_nothing(cart):
    deep = "[" * 50_000 + "]" * 50_000
    files = {f"deep.{ending}": f"x = {deep}\n" for ending in ("py", "js", "ts")}
    files["deep.rs"] = f"fn f() {{ {deep}; }}\n"
    chain = "def tax(x):\n    return " + " + ".join(["x"] * 400) + "\n"
    cart.write({**files, "cart.py": CART.replace("return amount", "return amount + tax(0)") + chain})
    assert cart.added(BULK) == FIX
    assert cart.json("graph", "definitions", "total")["results"][0]["file"] == "cart.py"


def test_a_test_that_prints_a_great_deal_is_repaired(cart):
    noisy = CART_TESTS + "\n\ndef test_noise():\n    for _ in range(200):\n        print('x' * 100_000)\n"
    assert cart.write({"tests/test_cart.py": noisy, "regreen.toml": 'test-args = ["-s"]'}).added(BULK) == FIX


def test_thousands_of_red_tests_are_one_repair(cart):
    many = "import pytest\nfrom cart import total\n@pytest.mark.parametrize('n', range(1, 2001))\n"
    many += "def test_ten(n):\n    assert total([10 * n] * 10) == pytest.approx(90 * n)\n"
    answer = cart.write({"tests/test_many.py": many}).repair()
    assert len(answer["targets"]) == 2001 and ">= 10" in answer["patch"]["diff"]


def test_a_message_that_is_too_large_too_deep_or_not_json_is_refused_and_the_server_lives(cart):
    client = Client(cart)
    client.open(TESTS)
    client.open("dump.py", "x" * (65 << 20))
    client.wait_for_message("it is over 64 MB")
    for body, words in [(b"[" * 10_000, "recursion limit"), (b"{]", "key must be a string"), (b"[]", "not JSON-RPC")]:
        client.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        client.process.stdin.flush()
        client.wait_for_message(words)
    assert "Repair failing test" in client.actions(TESTS, IN_BULK)
    assert client.close() == 0
