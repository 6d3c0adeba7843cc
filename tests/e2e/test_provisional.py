"""A slow suite: the patch is shown once the affected tests pass, and then confirmed or taken back."""

import json

import pytest
from harness import BULK, CART, FIXED_CART, gate, wait_until
from lsp_client import Client

TESTS, IN_BULK = "tests/test_cart.py", 8
SUMMARY = "Replace `>` with `>=` in total"
# It waits for the test to let it go, and the graph cannot see what it calls.
HELD = """
    import importlib
    import pathlib
    import time

    def test_held():
        while not pathlib.Path({release!r}).exists():
            time.sleep(0.02)
        assert getattr(importlib.import_module("ca" + "rt"), "to" + "tal")([5] * 10) {claim}
    """


def hold(cart, claim="> 0"):
    """Gives the file that lets the suite finish."""
    release = cart.folder / "signals" / "go"
    release.parent.mkdir()
    held = HELD.format(release=str(release), claim=claim)
    # The held test must outlast any wait for an editor.
    settings = "hang-timeout = 300\ntest-timeout = 300\njobs = 2\nbudget = 3\n"
    cart.write({"tests/far/test_held.py": held, "regreen.toml": settings})
    return release


@pytest.fixture
def client(cart):
    made = Client(cart)
    made.open(TESTS)
    made.open("cart.py")
    yield made
    made.close()


def offered(client):
    client.run(client.actions(TESTS, IN_BULK)["Repair failing test"])
    assert "not finished yet; the targets " in client.wait_for_message("not yet fully verified")["message"]
    assert not client.sent("workspace/applyEdit")
    actions = client.actions(TESTS, IN_BULK)
    assert not [title for title in actions if title.startswith("Apply repair")]
    return actions[f"Apply provisional repair: {SUMMARY}"]


def take(client, action):
    client.run(action)
    client.wait_for("workspace/applyEdit")
    client.change("cart.py", 2, {"text": FIXED_CART})
    client.actions(TESTS, IN_BULK)


def read_until(running, words):
    told = ""
    while words not in told:
        line = running.stderr.readline().decode()
        assert line, told
        told += line
    return told


def test_the_terminal_gets_the_patch_early_and_nothing_is_written_before_the_suite_ends(cart):
    release = hold(cart)
    running = cart.start("repair", BULK, "--apply", "--json")
    assert "Provisional, not yet fully verified" in read_until(running, "+    if len(prices) >= 10:")
    assert running.poll() is None and cart.read("cart.py") == CART
    release.touch()
    answer = json.loads(running.communicate()[0])
    assert answer["outcome"] == "repaired" and cart.read("cart.py") == FIXED_CART
    assert 0 < answer["stats"]["seconds_to_provisional_patch"] < answer["stats"]["seconds_to_first_patch"]


def test_a_provisional_patch_that_the_suite_rejects_is_withdrawn_and_never_the_outcome(cart):
    release = hold(cart, "== 50")
    running = cart.start("repair", BULK, "--apply", "--json")
    read_until(running, "Provisional")
    release.touch()
    out, told = running.communicate()
    assert b"withdrawn. It failed the gate `suite`: tests/far/test_held.py::test_held failed" in told
    answer = json.loads(out)
    assert (answer["outcome"], answer["patch"], answer["guesses"]) == ("not_repaired", None, [])
    assert answer["rejected"][0]["summary"] == SUMMARY and cart.read("cart.py") == CART


def test_the_editors_provisional_offer_becomes_the_verified_edit(cart, client):
    release = hold(cart)
    offered(client)
    client.wait_for("$/progress", lambda it: it["value"].get("message", "").endswith("of 4 tests"))
    release.touch()
    client.wait_for("workspace/applyEdit")
    titles = list(client.actions(TESTS, IN_BULK))
    assert f"Apply repair: {SUMMARY}" in titles and not [title for title in titles if "provisional" in title]


def test_a_patch_that_was_taken_early_is_confirmed(cart, client):
    release = hold(cart)
    take(client, offered(client))
    release.touch()
    client.wait_for_message("The patch that you applied has passed every gate. Suite: 4 tests passed")
    assert len(client.sent("workspace/applyEdit")) == 1


def test_a_patch_that_was_taken_early_and_is_wrong_is_an_error(cart, client):
    release = hold(cart, "== 50")
    take(client, offered(client))
    release.touch()
    said = client.wait_for_message("The provisional patch that you applied is wrong")
    assert said["type"] == 1 and "test_held" in said["message"]
    wait_until(lambda: client.sent("$/progress")[-1]["value"]["kind"] == "end", "the end of the job")


def big_suite(cart, test):
    """Its collection takes so long that the unpatched run stands aside for the search."""
    # Many more lines are slow to index, and longer ones count as minified.
    far = "import time\nimport cart\ntime.sleep(3)\n" + ("# filler" * 50 + "\n") * 675 + test
    return cart.write({"tests/far/test_far.py": far, "regreen.toml": "jobs = 2\nbudget = 3\n"})


def test_a_big_suite_still_tells_what_was_red_from_what_a_patch_breaks(cart):
    answer = big_suite(cart, "def test_red():\n    assert False\n").repair(BULK)
    assert "red with and without the patch: tests/far/test_far.py::test_red" in gate(answer, "suite")["detail"]
    big_suite(cart, "def test_full_price():\n    assert vars(cart)['to' + 'tal']([5] * 10) == 50\n")
    assert "test_full_price failed" in str(cart.repair(BULK, outcome="not_repaired")["rejected"])


def test_a_target_that_passes_only_in_a_big_suite_is_not_patched(cart):
    big_suite(cart, "cart.total = lambda prices: 90 if len(prices) == 20 else 45\n").repair(BULK, outcome="flaky")
