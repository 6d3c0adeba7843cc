"""Specs in the language server, seen from a plain client."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from features import feature
from harness import BULK, CART, TOOLS, wait_until
from lsp_client import Client
from test_spec_repair import BDD_FILES, SPEC

TESTS, ON_BULK, ON_TOTAL = "tests/test_cart.py", (7, 6), (0, 5)


@pytest.fixture
def client(cart):
    made = Client(cart)
    made.open(TESTS)
    yield made
    made.close()


def hover(client, name, at):
    place = {"textDocument": {"uri": client.uri(name)}, "position": {"line": at[0], "character": at[1]}}
    found = client.request("textDocument/hover", place)["result"]
    return found and found["contents"]["value"]


def infer(client):
    client.run(client.actions(TESTS, 8)["Infer spec"])
    client.wait_for_message("The spec is observed")


def marks(client, name, version):
    is_it = lambda params: params["uri"] == client.uri(name) and params.get("version") == version  # noqa: E731
    found = client.wait_for("textDocument/publishDiagnostics", is_it)["diagnostics"]
    return [(mark["range"]["start"]["line"] + 1, mark["message"]) for mark in found]


def test_hover_shows_the_spec_on_the_test_and_the_suspect_and_runs_nothing(cart, client):
    assert hover(client, TESTS, ON_BULK) is None and not (cart.folder / "cache").exists()
    infer(client)
    text = hover(client, TESTS, ON_BULK)
    assert "**Spec: observed**" in text and "```gherkin\nFeature: " in text
    assert (
        "✗ `total([5] * 10) returns 45` fails: `it returns 50`" in text
        and "✓ `total([5] * 9) returns 45` passes" in text
    )
    assert hover(client, "cart.py", ON_TOTAL) == text
    assert hover(client, TESTS, (3, 6)) is hover(client, "cart.py", (1, 6)) is None


def test_a_spec_from_the_command_line_is_stale_while_its_code_differs(cart, client):
    cart.repair(BULK)
    client.open("cart.py", "# a new first line\n" + CART)
    assert "passes with the patch" in hover(client, TESTS, ON_BULK) and "stale" not in hover(client, TESTS, ON_BULK)
    client.change("cart.py", 2, {"text": CART.replace("0.9", "0.8")})
    assert "**Spec: stale** (a draft). `total` has changed" in hover(client, TESTS, ON_BULK)
    client.change("cart.py", 3, {"text": CART})
    assert "**Spec: observed**" in hover(client, TESTS, ON_BULK)


def test_a_draft_is_opened_edited_approved_and_exported(cart, client):
    infer(client)
    client.run(client.actions(TESTS, 8)["Open spec"])
    draft = unquote(client.wait_for("window/showDocument")["uri"].removeprefix("file://"))
    edited = (
        Path(draft).read_text().replace("[5] * 10)`\n    Then it returns `45", "[2] * 10)`\n    Then it returns `18")
    )
    client.open(draft, edited)
    assert "`the spec` has changed" in hover(client, TESTS, ON_BULK) and not (cart.root / ".regreen").exists()
    assert list(client.actions(draft, 0)) == ["Check spec", "Approve spec", "Export spec as a test"]
    client.run(client.actions(draft, 0)["Check spec"])
    client.wait_for_message("The spec is unverified")
    client.run(client.actions(draft, 0)["Approve spec"])
    client.wait_for_message("Approved.")
    assert cart.read(".regreen/specs/bulk.feature") == edited and "**Spec: approved**" in hover(client, TESTS, ON_BULK)
    assert "Approve spec" not in client.actions(TESTS, 8)
    client.run(client.actions("cart.py", 0)["Export spec as a test"])
    client.wait_for_message("Wrote ")
    assert "total([2] * 10)" in cart.read("tests/test_bulk_spec.py")


def test_commands_take_a_position_and_say_when_there_is_no_spec(cart, client):
    def command(name):
        at = {"uri": client.uri(TESTS), "position": {"line": 8, "character": 0}}
        return client.request("workspace/executeCommand", {"command": name, "arguments": [at]})

    assert "infer one first" in command("regreen.approveSpec")["error"]["message"]
    command("regreen.inferSpec")
    client.wait_for_message("The spec is observed")
    command("regreen.approveSpec")
    client.wait_for_message("Approved.")
    assert hover(client, TESTS, ON_BULK).count("**Spec: ") == 1


def test_a_teammates_spec_shows_before_it_has_run(cart, client):
    cart.write({SPEC: feature(("total([5] * 10)", 45)).replace("Row 1", "``` [x](command:y)")})
    text = hover(client, "cart.py", ON_TOTAL)
    assert "has not run on this machine" in text and "````gherkin\n" in text


def test_mistakes_in_our_features_are_marked_with_their_lines(cart, client):
    good = feature(("total([])", 0))
    cart.write({SPEC: good, "other.feature": "Feature: F\n  Scenario: S\n    Given anything\n"})
    client.open("other.feature")
    client.open(SPEC, good + "    And it sparkles\n")
    assert [(line, said[:12]) for line, said in marks(client, SPEC, 1)] == [(8, "Unknown step")]
    client.change(SPEC, 2, {"text": good + "    Examples:\n      | a |\n      | 1 | 2 |\n"})
    assert [(line, "ragged" in said) for line, said in marks(client, SPEC, 2)] == [(10, True)]
    client.change(SPEC, 3, {"text": good.replace("[])", "[)")})
    assert marks(client, SPEC, 3) == [(6, "This step's code is not valid Python.")]
    client.change(SPEC, 4, {"text": good})
    assert marks(client, SPEC, 4) == []
    assert all("other" not in params["uri"] for params in client.sent("textDocument/publishDiagnostics"))


def test_a_pytest_bdd_scenario_has_the_actions_in_its_feature(cart, client):
    cart.write({**BDD_FILES, "regreen.toml": f"python = '{TOOLS}/checks/bin/python'"})
    client.notify("textDocument/didClose", {"textDocument": {"uri": client.uri(TESTS)}})
    client.open(name := "features/cart.feature")
    assert client.actions(name, 0) == {} and list(client.actions(name, 11)) == ["Repair failing test", "Run test"]
    client.run(client.actions(name, 11)["Run test"])
    client.wait_for_message("Many items failed. 1 of 2 failed")
    assert [line for line, _ in marks(client, name, 1)] == [6]
    client.run(client.actions(name, 11)["Repair failing test"])
    offers = wait_until(lambda: [it for title, it in client.actions(name, 11).items() if "Apply" in title], "a patch")
    client.run(offers[0])
    (change,) = client.wait_for("workspace/applyEdit")["edit"]["documentChanges"]
    assert [edit["newText"] for edit in change["edits"]] == [">="]


def test_a_row_is_accepted_or_corrected_and_then_gates_the_patch(cart):
    client = Client(cart, {}, shows=["links"])
    client.open(TESTS)
    client.run(client.actions(TESTS, 8)["Repair failing test"])
    client.wait_for("window/showDocument")
    client.run(client.actions(TESTS, 8)["Approve spec"])
    client.wait_for_message("Approved.")
    wait_until(lambda: len(client.sent("window/showDocument")) == 3, "the patch, judged again")
    assert "mends it" not in cart.read(".regreen/specs/bulk.feature")

    def settle(row, **more):
        client.run({"command": {"command": "regreen.settleRow", "arguments": [{**row, **more}]}})

    links = re.findall(r"\[Accept\]\(command:regreen.settleRow\?([^)]+)\)", hover(client, TESTS, ON_BULK))
    changing, *_, staying = [json.loads(unquote(it))[0] for it in links]
    assert changing["changes"] and not staying["changes"]
    settle(staying, result="[1")
    client.wait_for_message("`[1` is no result")
    settle(staying)
    client.wait_for_message(f"{staying['row']}. Every patch must agree")
    wait_until(lambda: len(client.sent("window/showDocument")) == 4, "the patch, judged again")
    settle(changing, result="1")
    client.wait_for_message("No patch was found")
    assert not [title for title in client.actions(TESTS, 8) if "Apply" in title]
    client.close()
