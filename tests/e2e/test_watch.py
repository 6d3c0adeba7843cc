"""`regreen watch`, and the same in an editor."""

import json
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from harness import BULK, CART, FIXED_CART, added_lines, wait_until
from lsp_client import Client
from toolchains import SHOPS, equip, package


@contextmanager
def watching(project, *arguments, **options):
    """Gives the lines that it prints, as they come."""
    process, lines = project.start("watch", *arguments, text=True, **options), []
    threading.Thread(target=lambda: [lines.append(line) for line in process.stdout], daemon=True).start()
    try:
        yield lines
    finally:
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
        wait_until(lambda: not project.processes(), "its workers to end")


def event(lines, outcome, where=lambda _: True):
    found = lambda: [it for it in map(json.loads, lines) if it["outcome"] == outcome and where(it)]  # noqa: E731
    return wait_until(found, outcome, seconds=200)[-1]


def test_a_slip_is_repaired_after_its_save_and_nothing_is_written(cart):
    cart.write({"cart.py": FIXED_CART})
    with watching(cart) as lines:
        wait_until(lambda: "Ran 3 tests: none is red.\n" in lines, "the first run")
        before = cart.write({"cart.py": CART}).contents()
        wait_until(lambda: "`regreen apply 1` writes the patch.\n" in lines, "a patch")
        assert "+    if len(prices) >= 10:\n" in lines and f"  {BULK}\n" in lines
        assert cart.contents() == before
        assert cart.text("apply", "1").returncode == 0
        wait_until(lambda: f"  Green again: {BULK}\n" in lines, "green")


@pytest.mark.parametrize("runner", ["node", "jest", "go", "cargo", "junit4"])
def test_each_runner_is_watched(project, runner):
    shop = SHOPS[runner]
    slip = equip(project, shop.files).read(shop.source)
    project.write({shop.source: slip.replace("> 10", ">= 10")})
    with watching(project, "--json") as lines:
        assert event(lines, "checked")["red"] == []
        project.write({shop.source: slip})
        assert [it["test"] for it in event(lines, "checked", lambda it: it["changed"])["red"]] == [shop.target]
        assert ">= 10" in added_lines(event(lines, "repaired"))[0]


@contextmanager
def with_a_waiting_worker(project):
    """Each cold run is slow to start, so whatever the worker finds comes first."""
    project.env["REGREEN_LOG"] = "1"
    project.write({"cart.py": FIXED_CART, "conftest.py": "import time\ntime.sleep(1.5)\n"})
    with watching(project, stderr=subprocess.STDOUT) as lines:
        wait_until(lambda: "standby: start" in str(lines), "the worker")
        yield lines


def test_a_slip_is_shown_before_any_cold_run_and_a_harmless_edit_is_kept(cart):
    with with_a_waiting_worker(cart) as lines:
        harmless = FIXED_CART.replace("0.9", "(9 / 10)")
        cart.write({"cart.py": harmless})
        wait_until(lambda: sum("none is red" in it for it in lines) == 2, "the second run")
        cart.write({"cart.py": harmless.replace(">= 10", "> 10")})
        wait_until(lambda: "`regreen apply 1` writes the patch.\n" in lines, "a patch")
    assert [it for it in lines if it.startswith("+ ")] == ["+    if len(prices) >= 10:\n"] * 2
    assert lines.index("+    if len(prices) >= 10:\n") < lines.index(f"  {BULK}\n")
    # The one worker has served both saves, and the repair has needed none.
    assert sum("worker: collect" in it for it in lines) == 1


def test_a_new_check_is_not_shown_as_a_slip(cart):
    with with_a_waiting_worker(cart) as lines:
        check = "    if len(prices) > 9:\n        raise ValueError('too many')\n    if"
        cart.write({"cart.py": FIXED_CART.replace("    if", check, 1)})
        wait_until(lambda: f"  {BULK}\n" in lines, "the red test")
        assert "Provisional" not in str(lines[: lines.index(f"  {BULK}\n")])


def test_a_save_ends_the_run_of_the_last_one_and_broken_settings_end_nothing(cart):
    settings = "hang-timeout = 300\ntest-timeout = 300\n"
    cart.write({"cart.py": FIXED_CART, "regreen.toml": settings})
    with watching(cart, "--json") as lines:
        event(lines, "checked")
        cart.write({"cart.py": "import time\ntime.sleep(250)\n" + FIXED_CART}).wait_for_a_test_process()
        cart.write({"regreen.toml": "jobs = ["})
        assert "regreen.toml" in event(lines, "error")["message"]
        cart.write({"regreen.toml": settings, "cart.py": FIXED_CART})
        wait_until(lambda: json.loads(lines[-1])["outcome"] == "checked", "the all-clear")
        cart.write({"regreen.toml": "", "cart.py": FIXED_CART, "new/folder/test_more.py": "def test_more(): pass"})
        assert event(lines, "checked", lambda it: it["total"] == 4)["red"] == []


def save(client, version, text):
    client.change("cart.py", version, {"text": text})
    client.project.write({"cart.py": text})
    client.notify("textDocument/didSave", {"textDocument": {"uri": client.uri("cart.py")}})


def test_an_editor_runs_nothing_unless_asked_and_then_has_the_patch_ready(cart):
    client = Client(cart.write({"cart.py": FIXED_CART}))
    client.open("cart.py")
    save(client, 2, FIXED_CART)
    client.actions("cart.py", 0)
    time.sleep(0.3)
    assert client.sent("window/workDoneProgress/create") == []

    client.notify("workspace/didChangeConfiguration", {"settings": {"regreen": {"watch": True}}})
    client.wait_for("$/progress", lambda it: it["value"]["kind"] == "end")
    save(client, 3, CART)
    client.wait_for_message("test_bulk turned red")
    test_file = client.uri("tests/test_cart.py")
    client.wait_for("textDocument/publishDiagnostics", lambda it: it["diagnostics"] and it["uri"] == test_file)
    assert client.sent("workspace/applyEdit") == []
    client.run(next(action for title, action in client.actions("cart.py", 2).items() if title.startswith("Apply")))
    assert "=" in str(client.wait_for("workspace/applyEdit"))
    save(client, 4, FIXED_CART)
    wait_until(lambda: client.sent("textDocument/publishDiagnostics")[-1]["diagnostics"] == [], "the mark to go")
    assert client.close() == 0


def test_an_empty_endless_loop_is_a_red_test(project):
    shop = SHOPS["node"]
    text = equip(project, shop.files).read(shop.source).replace("> 10", ">= 10")
    project.write({shop.source: text})
    with watching(project, "--json") as lines:
        event(lines, "checked")
        project.write({shop.source: text.replace("{\n", "{\n  while (true) {}\n", 1)})
        assert "did not finish" in event(lines, "checked", lambda it: it["changed"])["red"][0]["failure"]


def test_a_panic_in_go_ends_the_check_and_the_patch_still_passes_the_later_tests(project):
    shop = SHOPS["go"]
    text = "package shop\n\nfunc First(all []int) int {\n\tif len(all) == 0 {\n\t\treturn 0\n\t}\n\treturn all[0]\n}\n"
    tests = "".join(f"func TestEmpty{it}(t *testing.T) {{ First(nil) }}\n" for it in range(3))
    equip(project, {"go.mod": shop.files["go.mod"], "first.go": text})
    project.write({"first_test.go": f'package shop\n\nimport "testing"\n\n{tests}'})
    with watching(project, "--json") as lines:
        event(lines, "checked")
        project.write({"first.go": text.replace("== 0", "!= 0")})
        check = event(lines, "checked", lambda it: it["changed"])
        assert [it["test"] for it in check["red"]] == ["first_test.go::TestEmpty0"]
        assert (check["total"], check["complete"]) == (3, False)
        assert "3 tests passed" in str(event(lines, "repaired")["gates"])


def first_repair(lines):
    reports = lambda: [it for it in map(json.loads, lines) if it["outcome"] != "checked"]  # noqa: E731
    return wait_until(reports, "a repair", seconds=200)[0]


def test_an_edit_that_follows_a_change_outside_the_project_is_not_undone(project):
    tests = "from pathlib import Path\n\nfrom shop import limit\n\n\ndef test_{}():\n    assert limit() == {}\n"
    project.configure('lend.files = ["~/.shop"]')
    project.write(
        {
            "../home/.shop": "10",
            "shop.py": "def limit():\n    return 10\n",
            "test_fixed.py": tests.format("fixed", 10),
            "test_outside.py": tests.format("outside", "int((Path.home() / '.shop').read_text())"),
        }
    )
    with watching(project, "--json") as lines:
        assert event(lines, "checked")["red"] == []
        project.write({"../home/.shop": "11", "shop.py": "def limit():\n    return 11\n"})
        assert first_repair(lines)["patch"] is None


def test_the_last_green_build_does_not_stand_for_a_project_whose_document_has_changed(project):
    code = "package shop\n\nfunc Limit() int {\n\treturn 10\n}\n"
    tests = """
        package shop

        import ("fmt"; "os"; "testing")

        func TestFixed(t *testing.T) { if Limit() != 10 { t.Error("not 10") } }
        func TestManual(t *testing.T) { if text, _ := os.ReadFile("LIMIT.m" + "d"); string(text) != fmt.Sprint(Limit()) { t.Error("differs") } }
    """
    equip(project, {"go.mod": SHOPS["go"].files["go.mod"], "shop.go": code, "shop_test.go": tests, "LIMIT.md": "10"})
    with watching(project, "--json") as lines:
        assert event(lines, "checked")["red"] == []
        project.write({"LIMIT.md": "11", "shop.go": code.replace("10", "11")})
        assert first_repair(lines)["patch"] is None


def test_a_document_that_the_code_embeds_is_noticed(project):
    tests = """
        package shop

        import (_ "embed"; "testing")

        //go:embed help.md
        var help string

        func TestHelp(t *testing.T) { if help != "Usage" { t.Error(help) } }
    """
    equip(project, {"go.mod": SHOPS["go"].files["go.mod"], "shop_test.go": tests, "help.md": "Usage"})
    with watching(project, "--json") as lines:
        assert event(lines, "checked")["red"] == []
        project.write({"help.md": "Usge"})
        assert len(event(lines, "checked", lambda it: it["changed"])["red"]) == 1


def test_a_save_of_several_files_lists_all_that_it_breaks(project):
    names = "abcd"
    code = {f"{it}.py": "def is_bulk(count):\n    return count >= 10\n" for it in names}
    tests = {f"test_{it}.py": f"from {it} import is_bulk\n\n\ndef test_it():\n    assert is_bulk(10)\n" for it in names}
    with watching(project.write(code | tests), "--json") as lines:
        assert event(lines, "checked")["red"] == []
        project.write({name: text.replace(">=", ">") for name, text in code.items()})
        assert len(event(lines, "checked", lambda it: "d.py" in it["changed"])["red"]) == 4


def test_cargo_takes_a_slip_back_in_the_tree_that_is_still_built_green(project):
    shop, project.env["REGREEN_SANDBOX"] = SHOPS["cargo"], "bubblewrap"
    slip = equip(project, shop.files).read(shop.source)
    project.write({shop.source: slip.replace("> 10", ">= 10"), "regreen.toml": "jobs = 2"})
    programs = "cache/regreen/trees-v1/*/*/kept/target/debug/deps/*"
    built = lambda: {it: it.stat().st_mtime for it in project.folder.glob(programs) if not it.suffix}  # noqa: E731
    with watching(project, "--json") as lines:
        assert event(lines, "checked")["red"] == []
        green = {it: date for it, date in built().items() if "-0/bubblewrap" in str(it)}
        project.write({shop.source: slip})
        assert ">= 10" in added_lines(event(lines, "repaired"))[0]
    assert green and green.items() < built().items()


@pytest.mark.parametrize("runner", ["node", "mocha", "junit4"])
def test_one_worker_holds_many_files_and_finds_the_slip(project, runner):
    shop, more = SHOPS[runner], {}
    if runner != "junit4":
        test_file = shop.target.split("::")[0]
        folder, suffix = test_file.rpartition("/")[0] or ".", test_file.split("/")[-1].partition(".")[2]
        # The same titles in other files, where they check nothing of the amount.
        harmless = shop.files[test_file].replace("total(10)", "45")
        assert harmless != shop.files[test_file]
        more = {f"{folder}/a{it}.{suffix}": harmless for it in range(5)}
    slip = equip(project, shop.files | more).read(shop.source)
    project.write({shop.source: slip.replace("> 10", ">= 10")}).env["REGREEN_LOG"] = "1"
    with watching(project, stderr=subprocess.STDOUT) as lines:
        starts = lambda: sum("standby: start}: close" in it for it in lines)  # noqa: E731
        wait_until(starts, "the worker", seconds=200)
        if runner != "junit4":
            # No worker can take an edit outside a function, and the next one follows a run of only some files.
            slip += "void 0\n"
            project.write({shop.source: slip.replace("> 10", ">= 10")})
            wait_until(lambda: starts() == 2, "the next worker", seconds=200)
        project.write({shop.source: slip})
        wait_until(lambda: "`regreen apply 1` writes the patch.\n" in lines, "a patch", seconds=200)
    assert "passed with it in screening" in str(lines)
    assert sum("start a server" in it and "close" in it for it in lines) == starts()


def test_mocha_reruns_only_the_nearest_file_though_a_switch_stands_before_its_folder(project):
    shop = SHOPS["mocha"]
    more = {"package.json": package("mocha --check-leaks test/"), "test/more.js": "it('more', () => {})"}
    text = equip(project, shop.files | more).read(shop.source).replace("> 10", ">= 10")
    project.write({shop.source: text})
    with watching(project, "--json") as lines:
        assert event(lines, "checked")["ran"] == 4
        project.write({shop.source: text.replace(">= 10", "> 9")})
        assert event(lines, "checked", lambda it: it["changed"])["ran"] == 3
