"""What is remembered, and undoing."""

import json
import signal
import sqlite3

from harness import BULK, CART, FIXED_CART, gate


def undo(project, *flags):
    return json.loads(project.text("undo", "--json", *flags).stdout)


def test_runs_are_listed_with_their_gates_and_what_became_of_the_patch(cart):
    assert cart.json("history")["runs"] == []
    offered, taken = cart.repair(), cart.repair("--apply")
    history = cart.json("history")
    assert [(run["id"], run["fate"]) for run in history["runs"]] == [(taken["run"], "taken"), (offered["run"], None)]
    assert history["facts"]["test_command"].endswith("-m pytest -q")
    assert history["facts"]["taken_by_family"] == {taken["patch"]["family"]: 1}
    [run] = cart.json("history", taken["run"])["runs"]
    assert (run["gates"], run["patch"]["diff"]) == (taken["gates"], taken["patch"]["diff"])
    assert (
        ">= 10" in cart.text("history", taken["run"]).stdout and "has no run 99" in cart.json("history", 99)["message"]
    )


def test_undo_restores_every_byte_and_the_patch_is_not_offered_again(cart):
    cart.write({"cart.py": b"\xef\xbb\xbf" + CART.replace("\n", "\r\n").encode()})
    before, first = cart.contents(), cart.repair("--apply")
    assert undo(cart)["outcome"] == "undone" and cart.contents() == before
    assert "nothing to undo" in undo(cart)["message"]
    second = cart.json("repair", "--budget", "3")
    assert first["patch"]["diff"] not in [it["diff"] for it in filter(None, [second["patch"], *second["alternatives"]])]
    assert f"history {first['run']} --forgive" in " ".join(second["notes"])
    assert "may be offered again" in cart.text("history", first["run"], "--forgive").stdout
    assert cart.repair("--apply")["patch"]["diff"] == first["patch"]["diff"]
    undo(cart, "--keep")
    assert cart.repair()["patch"]["diff"] == first["patch"]["diff"]


def test_undo_keeps_later_edits_and_refuses_where_they_clash(cart):
    cart.repair("--apply")
    cart.write({"cart.py": FIXED_CART.replace(">= 10", ">= TEN")})
    assert "nothing was undone" in undo(cart)["message"] and ">= TEN" in cart.read("cart.py")
    cart.write({"cart.py": FIXED_CART + "\n\nTEN = 10\n"})
    undo(cart)
    assert cart.read("cart.py") == CART + "\n\nTEN = 10\n"


def test_a_test_that_was_flaky_gets_a_second_run_before_it_rejects_a_patch(cart):
    cart.write({"tests/test_luck.py": "import os\n\n\ndef test_luck():\n    assert os.urandom(1)[0] % 2\n"})
    for _ in range(20):
        if cart.json("repair", "tests/test_luck.py", "--budget", "1")["outcome"] == "flaky":
            break
    assert cart.json("history")["facts"]["flaky_tests"] == ["tests/test_luck.py::test_luck"]
    # It now fails in the first run that has a patch, and in no other.
    cart.env["REGREEN_SANDBOX"] = "copy"
    once = (
        f"if total([5] * 10) == 45:\n        assert os.path.exists('{cart.home}/seen') or os.mkdir('{cart.home}/seen')"
    )
    cart.write({"tests/test_luck.py": f"import os\nfrom cart import total\n\n\ndef test_luck():\n    {once}\n"})
    patch = "--- a/cart.py\n+++ b/cart.py\n@@ -3 +3 @@\n-    if len(prices) > 10:\n+    if len(prices) >= 10:\n"
    assert gate(cart.json("gate", "--patch", "-", BULK, input=patch), "suite")["status"] == "passed"
    assert (cart.home / "seen").exists()


def test_processes_share_the_store_and_a_kill_loses_no_finished_run(cart):
    together = [cart.start("repair", "--json") for _ in range(3)]
    ids = {json.loads(process.communicate()[0])["run"] for process in together}
    with cart.start("repair") as killed:
        cart.wait_for_a_test_process()
        killed.send_signal(signal.SIGKILL)
    assert len(ids) == 3 and ids <= {run["id"] for run in cart.json("history")["runs"]}


def test_a_history_that_cannot_be_used_costs_a_note_and_is_left_as_it_is(cart):
    file = cart.folder / "state/regreen/history.sqlite"
    file.parent.mkdir(parents=True)
    file.write_text("not a database" * 100)
    assert "Move it away" in " ".join(cart.repair()["notes"]) and file.read_text() == "not a database" * 100
    file.unlink()
    sqlite3.connect(file).execute("PRAGMA user_version = 99").connection.close()
    before = file.read_bytes()
    assert "Upgrade regreen" in cart.json("history")["message"] and cart.repair()["run"] is None
    assert file.read_bytes() == before
