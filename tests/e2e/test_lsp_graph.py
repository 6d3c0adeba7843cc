"""The live graph in the language server."""

import shutil

import pytest
from harness import wait_until
from lsp_client import CONFIRMING, Client

TESTS = "tests/test_cart.py"
WATCHING = {**CONFIRMING, "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}


@pytest.fixture
def connect(cart):
    clients = []

    def connect(*arguments):
        clients.append(Client(cart, *arguments))
        clients[-1].wait_for("window/logMessage", lambda params: params["message"].startswith("Indexed"))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def ask(client, command="regreen.graph", **argument):
    return client.request("workspace/executeCommand", {"command": command, "arguments": [argument]})


def places(client, query, name):
    return [(row["file"], row["line"]) for row in ask(client, query=query, name=name)["result"]["results"]]


def becomes(client, name, files):
    wait_until(lambda: [file for file, _ in places(client, "definitions", name)] == files, f"{name} in {files}")


def test_a_keystroke_is_in_the_very_next_answer(connect):
    client = connect()
    client.open("cart.py")
    start = {"line": 0, "character": 4}
    client.change("cart.py", 2, {"range": {"start": start, "end": start}, "text": "sub"})
    assert places(client, "definitions", "subtotal") == [("cart.py", 1)]
    assert places(client, "references", "subtotal") == places(client, "references", "total") == []
    client.notify("textDocument/didClose", {"textDocument": {"uri": client.uri("cart.py")}})
    becomes(client, "total", ["cart.py"])
    assert len(places(client, "references", "total")) == 4


def test_a_position_follows_the_negotiated_encoding(connect):
    client = connect()
    client.open("use.py", "from cart import total\nprint('🎉🎉🎉🎉🎉🎉', total)\n")
    found = ask(client, query="definitions", uri=client.uri("use.py"), position={"line": 1, "character": 26})
    assert [row["uri"] for row in found["result"]["results"]] == [client.uri("cart.py")]
    assert "give a name" in ask(client, query="references")["error"]["message"]


def test_its_own_watcher_follows_a_checkout(cart, connect):
    cart.commit()
    cart.git("mv", "cart.py", "basket.py")
    cart.commit()
    client = connect()
    assert client.sent("client/registerCapability") == []
    cart.git("checkout", "-q", "HEAD~")
    becomes(client, "total", ["cart.py"])


def test_the_clients_watcher_reports_a_deleted_folder(cart, connect):
    client = connect(WATCHING)
    assert (
        client.sent("client/registerCapability")[0]["registrations"][0]["method"] == "workspace/didChangeWatchedFiles"
    )
    shutil.rmtree(cart.root / "tests")
    cart.write({"new.go": "package p\nfunc test_bulk() {}\n"})
    changes = [{"uri": client.uri("tests"), "type": 3}, {"uri": client.uri("new.go"), "type": 1}]
    client.notify("workspace/didChangeWatchedFiles", {"changes": changes})
    becomes(client, "test_bulk", ["new.go"])


def test_a_client_without_a_folder_gets_the_project_around_its_file(connect):
    client = connect(CONFIRMING, "test", False)
    client.open(TESTS)
    becomes(client, "total", ["cart.py"])


def test_workspace_folders_come_and_go(cart, connect):
    client, other = connect(), cart.folder / "other"
    other.mkdir()
    (other / "lib.rs").write_text("fn total() {}")
    folder = {"uri": other.as_uri(), "name": "other"}
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [folder], "removed": []}})
    becomes(client, "total", ["lib.rs", "cart.py"])
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": [folder]}})
    becomes(client, "total", ["cart.py"])


def test_the_test_under_the_cursor_is_known_in_other_languages_too(connect):
    client = connect()
    client.open("a.test.ts", "describe('a', () => {\n  it('b', () => {\n  })\n})\n")
    found = ask(client, "regreen.tests", uri=client.uri("a.test.ts"), position={"line": 2, "character": 0})
    assert [test["id"] for test in found["result"]["tests"]] == ["a.test.ts::a::b"]
    assert "Repair failing test" in client.actions("a.test.ts", 2)


def test_a_class_that_only_inherits_its_tests_can_be_repaired(cart, connect):
    cart.write(
        {
            "tests/base.py": "import unittest, cart\nclass Case(unittest.TestCase):\n    pass\nclass Shared:\n    def test_bulk(self):\n        assert cart.total([5] * 10) == 45\n",
            "tests/test_kinds.py": "import base\n\nclass Plain(base.Shared, base.Case):\n    size = 10\n",
        }
    )
    client = connect()
    client.open("tests/test_kinds.py")
    lenses = client.request("textDocument/codeLens", {"textDocument": {"uri": client.uri("tests/test_kinds.py")}})
    assert {lens["range"]["start"]["line"] for lens in lenses["result"]} == {2}
    client.run(client.actions("tests/test_kinds.py", 3)["Repair failing test"])
    assert client.wait_for("workspace/applyEdit")["edit"]["documentChanges"][0]["edits"][0]["newText"] == ">="


def test_a_red_run_gets_its_suspects_and_an_unsaved_edit_is_the_first(cart, connect):
    cart.write({"cart.py": cart.read("cart.py").replace("> 10", ">= 10")})
    client = connect()
    client.open("cart.py", cart.read("cart.py").replace("sum(", "max("))
    client.open(TESTS)
    client.run(client.actions(TESTS, 8)["Run test"])
    published = client.wait_for("textDocument/publishDiagnostics", lambda params: "Suspect" in str(params))
    first = published["diagnostics"][0]["relatedInformation"][0]
    assert (first["location"]["uri"], first["location"]["range"]["start"]["line"]) == (client.uri("cart.py"), 1)
    assert "changed in an unsaved edit" in first["message"]
    wait_until(lambda: "confirmed" in str(ask(client, query="references", name="total")), "a confirmed call")
