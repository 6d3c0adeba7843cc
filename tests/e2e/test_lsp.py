"""The language server, seen from a plain client."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from subprocess import TimeoutExpired

import pytest
from harness import CART, CART_TESTS, FIXED_CART, wait_until
from lsp_client import CONFIRMING, Client

TESTS, IN_BULK = "tests/test_cart.py", 8
REPAIR, APPLY = "Repair failing test", "Apply repair: Replace `>` with `>=` in total"
SLOW = {"tests/test_wait.py": "import time\ndef test_wait():\n    time.sleep(1.5)\n"}


@pytest.fixture
def connect(cart):
    clients = []

    def connect(*arguments, **options):
        clients.append(Client(cart, *arguments, **options))
        clients[-1].open(TESTS)
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def repair(client):
    client.run(client.actions(TESTS, IN_BULK)[REPAIR])


def change_of(client):
    return client.wait_for("workspace/applyEdit")["edit"]["documentChanges"][0]


def test_actions_and_lenses_are_on_tests_only_and_run_nothing(cart, connect):
    client = connect()
    actions = client.actions(TESTS, IN_BULK)
    assert [(a["kind"], a["command"]["command"]) for a in actions.values()] == [
        ("quickfix", "regreen.repair"),
        ("quickfix", "regreen.runTest"),
        ("quickfix", "regreen.inferSpec"),
    ]
    assert client.actions(TESTS, 0) == client.actions("cart.py", 1) == {}
    lenses = client.request("textDocument/codeLens", {"textDocument": {"uri": client.uri(TESTS)}})["result"]
    assert [lens["range"]["start"]["line"] for lens in lenses if lens["command"]["title"] == REPAIR] == [3, 7, 11]
    assert not (cart.folder / "cache").exists()


def test_the_winner_is_a_versioned_edit_to_confirm_and_survivors_stay_on_offer(cart, connect):
    client = connect()
    client.open("cart.py")
    repair(client)
    change = change_of(client)
    assert change["textDocument"] == {"uri": client.uri("cart.py"), "version": 1}
    assert [(edit["newText"], edit["annotationId"]) for edit in change["edits"]] == [(">=", "regreen")]
    assert client.sent("workspace/applyEdit")[0]["edit"]["changeAnnotations"]["regreen"]["needsConfirmation"]
    client.wait_for("$/progress", lambda progress: progress["value"]["kind"] == "end")
    assert {progress["value"]["kind"] for progress in client.sent("$/progress")} == {"begin", "report", "end"}
    offers = [title for title in client.actions(TESTS, IN_BULK) if title.startswith("Apply repair: ")]
    assert offers[0] == APPLY and len(offers) > 1 and cart.read("cart.py") == CART

    assert client.sent("textDocument/publishDiagnostics")[-1]["diagnostics"]
    client.change("cart.py", 2, {"range": change["edits"][0]["range"], "text": ">="})
    client.wait_for("textDocument/publishDiagnostics", lambda params: not params["diagnostics"])
    assert APPLY not in client.actions(TESTS, IN_BULK)


def test_vs_code_gets_plain_edits_beside_an_empty_annotated_one(connect):
    client = connect(name="Visual Studio Code")
    repair(client)
    assert [(e["newText"], "annotationId" in e) for e in change_of(client)["edits"]] == [("", True), (">=", False)]


def test_a_client_that_cannot_confirm_gets_a_diff_and_an_action(connect):
    client = connect({})
    repair(client)
    shown = client.wait_for("window/showDocument")["uri"]
    assert "+    if len(prices) >= 10:" in Path(shown.removeprefix("file://")).read_text()
    assert client.sent("workspace/applyEdit") == []
    client.run(client.actions("cart.py", 2)[APPLY])
    assert change_of(client)["textDocument"]["version"] is None


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 30), ("utf-16", 28), ("utf-32", 27)])
def test_columns_after_an_emoji(connect, encoding, column):
    client = connect({**CONFIRMING, "general": {"positionEncodings": [encoding]}})
    assert client.capabilities["positionEncoding"] == encoding
    client.open("cart.py", CART.replace("if len", "if '🎉' and len"))
    repair(client)
    assert change_of(client)["edits"][0]["range"]["start"] == {"line": 2, "character": column}


def test_a_uri_spelt_differently_is_one_document(cart, connect):
    client = connect()
    spelled = client.uri("cart.py").replace("cart.py", "%63art%2Epy")
    cart.write({"cart.py": FIXED_CART})
    client.open("cart.py", CART, uri=spelled)
    repair(client)
    assert change_of(client)["textDocument"] == {"uri": spelled, "version": 1}


def test_a_test_file_that_was_never_saved(cart, connect):
    client = connect()
    client.open("tests/test_new é#.py", CART_TESTS)
    client.run(client.actions("tests/test_new é#.py", IN_BULK)[REPAIR])
    assert change_of(client)["edits"][0]["newText"] == ">="


def test_run_test_marks_a_red_test_and_clears_a_green_one(connect):
    client = connect()
    client.run(client.actions(TESTS, IN_BULK)["Run test"])
    [diagnostic] = client.wait_for("textDocument/publishDiagnostics")["diagnostics"]
    assert diagnostic["range"]["start"] == {"line": 7, "character": 4} and "50 == 45" in diagnostic["message"]
    client.change(TESTS, 2, {"text": "\n" + CART_TESTS})
    moved = client.wait_for("textDocument/publishDiagnostics", lambda params: params.get("version") == 2)
    assert moved["diagnostics"][0]["range"]["start"]["line"] == 8
    client.open("cart.py", FIXED_CART)
    client.run(client.actions(TESTS, IN_BULK)["Run test"])
    client.wait_for_message("test_bulk passed")
    assert client.sent("textDocument/publishDiagnostics")[-1]["diagnostics"] == []


def test_typing_during_a_repair_gets_a_patch_for_the_new_text(cart, connect):
    client = connect()
    cart.write(SLOW)
    client.open("cart.py")
    repair(client)
    cart.wait_for_a_test_process()
    client.change("cart.py", 2, {"text": "# typed\n" + CART})
    change = change_of(client)
    assert change["textDocument"]["version"] == 2 and change["edits"][0]["range"]["start"]["line"] == 3


def test_a_stale_offer_is_refused(connect):
    client = connect({})
    client.open("cart.py")
    repair(client)
    client.wait_for("window/showDocument")
    action = client.actions(TESTS, IN_BULK)[APPLY]
    client.change("cart.py", 2, {"text": "# typed\n" + CART})
    client.run(action)
    client.wait_for_message("has changed")
    assert client.sent("workspace/applyEdit") == []


@pytest.mark.parametrize("how", ["action", "progress"])
def test_cancel(cart, connect, how):
    client = connect()
    cart.write({"tests/test_wait.py": "import time\ndef test_wait():\n    time.sleep(50)\n"})
    repair(client)
    cart.wait_for_a_test_process()
    if how == "action":
        client.run(client.actions(TESTS, 0)["Cancel repair"])
    else:
        client.notify("window/workDoneProgress/cancel", client.wait_for("window/workDoneProgress/create"))
    client.wait_for_message("Cancelled")
    wait_until(lambda: len(cart.processes()) == 1, "only the server to be left")
    assert client.sent("workspace/applyEdit") == [] and "Cancel repair" not in client.actions(TESTS, 0)


def test_changes_are_applied_in_order(connect):
    client = connect()
    client.open("tests/test_new.py", "")
    for version, letter in enumerate("def test_typed(): pass", 2):
        at = {"line": 0, "character": version - 2}
        client.change("tests/test_new.py", version, {"range": {"start": at, "end": at}, "text": letter})
    assert client.actions("tests/test_new.py", 0)[REPAIR]["command"]["arguments"][0]["test"] == ["test_typed"]


def test_requests_left_open_block_nothing_and_may_be_answered_after_a_cancel(connect):
    client = connect()
    client.unanswered.add("window/workDoneProgress/create")
    for line in (4, 8, 12):
        for action in list(client.actions(TESTS, line).values())[:2]:
            client.run(action)
    wait_until(lambda: len(client.sent("window/workDoneProgress/create")) == 6, "six open requests")
    client.run({"command": {"command": "regreen.cancel"}})
    for message in [m for m in client.received if m.get("method") in client.unanswered]:
        client.send({"id": message["id"], "result": None})
    wait_until(lambda: len(client.sent("window/showMessage")) == 6, "six cancellations")
    assert REPAIR in client.actions(TESTS, IN_BULK)


def test_bad_commands_are_errors_and_the_server_lives(connect):
    client = connect()
    nowhere = {"uri": client.uri(TESTS), "position": {"line": 0, "character": 0}}
    for arguments in ([], [7], [nowhere], [{"uri": "untitled:1", "test": ["a"]}]):
        assert "error" in client.request(
            "workspace/executeCommand", {"command": "regreen.repair", "arguments": arguments}
        )
    client.run(
        {"command": {"command": "regreen.repair", "arguments": [{**nowhere, "position": {"line": 4, "character": 0}}]}}
    )
    client.wait_for_message("already passes")


def test_exit_ends_the_server_while_its_input_is_open(connect):
    client = connect()
    client.request("shutdown")
    client.notify("exit")
    assert client.process.wait(timeout=30) == 0


@pytest.mark.parametrize("way", ["exit", "end of input", "vanishing"])
def test_a_patch_that_is_taken_just_before_the_editor_quits_is_in_the_history(cart, connect, way):
    client = connect()
    client.open("cart.py")
    repair(client)
    change_of(client)
    [history] = Path(cart.env["XDG_STATE_HOME"]).rglob("*.sqlite")
    with closing(sqlite3.connect(history)) as another_writer:
        another_writer.execute("BEGIN IMMEDIATE")
        client.change("cart.py", 2, {"text": FIXED_CART})
        if way == "exit":
            client.request("shutdown")
            client.notify("exit")
        elif way == "vanishing":
            client.send({"id": "last", "method": "shutdown"})
            client.vanish()
        else:
            client.process.stdin.close()
        with suppress(TimeoutExpired):
            client.process.wait(timeout=0.5)
    assert client.process.wait(timeout=30) == 0
    assert [run["fate"] for run in cart.json("history")["runs"]] == ["taken"]


def test_the_end_of_input_during_a_repair_leaves_no_process(cart, connect):
    client = connect()
    cart.write(SLOW)
    repair(client)
    cart.wait_for_a_test_process()
    assert client.close() == 0
    cart.assert_no_process_is_left()


def test_each_workspace_folder_is_its_own_project(project):
    for name in ("api", "web"):
        project.write({f"{name}/pyproject.toml": "", f"{name}/cart.py": CART, f"{name}/{TESTS}": CART_TESTS})
    client = Client(project, has_root=False)
    folders = [{"uri": client.uri(name), "name": name} for name in ("api", "web")]
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": folders, "removed": []}})
    client.open(f"web/{TESTS}")
    client.run(client.actions(f"web/{TESTS}", IN_BULK)[REPAIR])
    assert change_of(client)["textDocument"]["uri"] == client.uri("web/cart.py")
    client.close()
