"""Cases and the sketch in an editor."""

from harness import added_lines, gate, wait_until
from lsp_client import Client
from rules import SKETCH, add, case
from test_neovim import drive
from test_vote import ASKING, SIZES, TESTS


def test_a_patch_that_was_corrected_in_neovim_is_rejected_in_a_fresh_clone(project):
    project.write({"pyproject.toml": "", "sizes.py": SIZES, "test_sizes.py": TESTS}).commit()
    tempting = project.offer()
    assert added_lines(tempting) == ["return high + low"]
    drive(project, "neovim_correct.lua")
    assert project.read("sizes.py") == SIZES and "A span is an area." in project.read(SKETCH)

    project.commit()
    project.git("clone", "--depth=1", project.root.as_uri(), project.folder / "clone")
    project.root = project.folder / "clone"
    project.env.update(XDG_STATE_HOME=str(project.folder / "other-state"), XDG_CACHE_HOME=str(project.folder / "other"))
    refused = project.json("gate", "--patch", "-", input=tempting["patch"]["diff"])
    assert "it returns 7" in gate(refused, "regression-set")["detail"] and refused["outcome"] == "rejected"
    assert added_lines(project.offer()) == ["return high * low"]


def marks(client, name):
    sent = [it for it in client.sent("textDocument/publishDiagnostics") if it["uri"] == client.uri(name)]
    return [mark["message"] for mark in sent[-1]["diagnostics"]] if sent else None


def test_a_pending_case_is_marked_unopened_and_only_a_saved_one_is_decided_on(cart):
    file = add(cart, case("total([])", 0, rule="See [this](command:x)."))["case"]["file"]
    cart.write({SKETCH: "## a: A\n- Anchors: `gone`\n"})
    client = Client(cart, ASKING)
    wait_until(lambda: "pending" in str(marks(client, file)) and "`gone`" in str(marks(client, SKETCH)), "the marks")
    client.open(file)
    assert list(client.actions(file, 0)) == ["Approve case", "Reject case"]

    client.run(client.actions(file, 0)["Approve case"])
    assert "+See [this] (command:x)." in client.wait_for("window/showMessageRequest")["message"]
    client.wait_for_message("was not approved")
    client.change(file, 2, {"text": cart.read(file).replace("`0`", "`1`")})
    client.run(client.actions(file, 0)["Reject case"])
    client.wait_for_message("Save it first")
    client.change(file, 3, {"text": cart.read(file)})
    client.run(client.actions(file, 0)["Reject case"])
    wait_until(lambda: marks(client, file) == [], "the mark to go")
    client.close()
    assert [it["status"] for it in cart.json("case", "list")["cases"]] == ["rejected"]


def test_a_symbol_shows_its_clauses_where_it_is_defined_and_where_it_is_used(cart):
    cart.write(
        {SKETCH: "## bulk: Bulk\n- Scope: `total`\n\nTen ![x](y) or more.\n\n## b: B\n- Scope: `tax.py`\n\nApart.\n"}
    )
    client = Client(cart)
    client.wait_for("window/logMessage", lambda it: "Indexed" in it["message"])

    def hover(name, line, character):
        at = {"textDocument": {"uri": client.uri(name)}, "position": {"line": line, "character": character}}
        return (client.request("textDocument/hover", at)["result"] or {"contents": {"value": ""}})["contents"]["value"]

    assert "```markdown\n## bulk: Bulk" in hover("cart.py", 0, 5) and "Apart" not in hover("cart.py", 0, 5)
    assert hover("tests/test_cart.py", 4, 12) == hover("cart.py", 0, 5) and not hover("cart.py", 1, 5)
    client.close()
