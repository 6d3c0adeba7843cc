"""The packed extension in real VS Code."""

import json
import os
import re

import pytest
from harness import CART, FIXED_CART, UNCLEAR_CART, python, wait_until
from models import RIGHT, fix
from playwright.sync_api import expect
from test_provisional import hold
from test_vote import SIZES, TESTS, result_with
from vscode import Editor

pytestmark = pytest.mark.xdist_group("vscode")

WAITING = (
    "import os, time\ndef test_wait():\n    time.sleep(float(open(os.path.dirname(__file__) + '/seconds').read()))\n"
)
THEME = os.environ.get("REGREEN_THEME", "Dark Modern")


@pytest.fixture
def start(project, request):
    editors = []

    def started(settings=(), **options):
        editors.append(Editor(project, {"workbench.colorTheme": THEME, **dict(settings)}, **options))
        return editors[0].start()

    yield started
    for editor in editors:
        if editor.process.poll() is None:
            editor.shoot(request.node.name[:20])
        editor.close()


def repair(editor, name, line):
    editor.open(name, line)
    expect(editor.find(".codelens-decoration", has_text="Repair failing test").first).to_be_visible()
    editor.keys.press("Control+Alt+r")


def has_test_processes(project):
    return any("-m\0_regreen" in command for command in project.processes())


def test_from_a_red_test_through_a_question_and_a_preview_to_green(project, start):
    marked = SIZES.replace("- low", "- low  # <img src=x>")
    project.write({"pyproject.toml": "", "sizes.py": marked, "test_sizes.py": TESTS})
    editor = start()
    editor.open("test_sizes.py", 5)
    expect(editor.find(".codelens-decoration", has_text="Repair failing test")).to_be_visible()
    expect(editor.quick_fix()).to_contain_text("Repair failing test")
    editor.keys.press("Enter")

    question = editor.evidence.locator(".question")
    expect(question).to_contain_text("What should span(")
    expect(editor.evidence.locator(".heat").first).to_contain_text("<img src=x>")
    assert editor.evidence.locator("img").count() == 0
    editor.shoot("question")

    editor.open("test_sizes.py", 4)
    editor.keys.press("Control+ArrowRight")
    editor.keys.press("Control+ArrowRight")
    editor.command("Show or Focus Hover")
    hover = editor.find(".monaco-hover:not(.hidden)", has_text="Feature")
    expect(hover.locator("span[class^=mtk]:not(.mtk1)", has_text="Feature").first).to_be_visible()
    editor.shoot("hover")
    editor.keys.press("Escape")

    expect(question.locator(".choice").nth(1)).to_contain_text("+ return high * low")
    question.locator("button").nth(1).focus()
    editor.keys.press("Enter")
    expect(editor.preview).to_contain_text("return")
    expect(editor.evidence.locator("#gate-suite")).to_contain_text("passed")
    expect(editor.evidence.locator(".patch.confirmed")).to_contain_text("Confirmed patch")
    expect(editor.evidence.locator("main")).not_to_contain_text("with +")
    expect(editor.find(".pane", has_text="Rules and history")).to_contain_text("What `span` gives")
    assert project.read("sizes.py") == marked
    editor.preview.click()
    editor.find(".editor-actions").get_by_role("button", name=re.compile("Apply repair")).click()
    expect(editor.status).to_contain_text("patch applied")
    editor.shoot("applied")
    editor.evidence.get_by_role("button", name="Undo").click()
    expect(editor.text("sizes.py")).to_contain_text("high - low")
    expect(editor.find(".pane", has_text="Rules and history")).to_contain_text("undone")
    expect(editor.find("[id='status.problems']")).to_have_text(re.compile(r"^\s*1\b"))
    editor.evidence.get_by_role("button", name="Apply", exact=True).click()
    expect(editor.status).to_contain_text("patch applied")
    assert project.read("sizes.py") == marked

    [case] = project.json("case", "list")["cases"]
    call, _, wanted = case["name"].partition(" returns ")
    assert result_with(editor.save("sizes.py"), call) == wanted
    assert b"1 passed" in project.sh(python("3.12"), "-m", "pytest").stdout


def test_declining_typing_cancelling_and_closing_leave_the_text_right_and_no_process(cart, start):
    editor = start()
    repair(editor, "tests/test_cart.py", 9)
    expect(editor.preview).to_contain_text(">= 10")
    expect(editor.evidence.locator(".row[aria-current=true]")).to_contain_text(">=")
    editor.shoot("preview")
    editor.command("Decline repair")
    expect(editor.preview).to_have_count(0)
    expect(editor.evidence.get_by_role("status")).to_contain_text("declined")
    expect(editor.evidence.get_by_role("button", name="Apply")).to_have_count(0)
    assert editor.save("cart.py") == CART

    cart.write({"tests/test_wait.py": WAITING, "tests/seconds": "6"})
    repair(editor, "tests/test_cart.py", 9)
    cart.wait_for_a_test_process()
    editor.open("cart.py", 1)
    editor.keys.insert_text("# typed\n")
    expect(editor.preview).to_contain_text("# typed")
    editor.keys.press("Control+Alt+a")
    expect(editor.status).to_contain_text("patch applied")
    assert editor.save("cart.py") == "# typed\n" + FIXED_CART

    cart.write({"tests/seconds": "50", "cart.py": CART})
    expect(editor.text("cart.py")).not_to_contain_text("typed")
    repair(editor, "tests/test_cart.py", 9)
    cart.wait_for_a_test_process()
    editor.shoot("progress")
    editor.toast("Repairing test_bulk").get_by_role("button", name="Cancel").click()
    wait_until(lambda: not has_test_processes(cart), "the tests to end", seconds=20)

    repair(editor, "tests/test_cart.py", 9)
    cart.wait_for_a_test_process()
    editor.close()
    assert cart.read("cart.py") == CART


def test_a_guess_is_marked_and_applied_only_as_one(project, start):
    project.write({"pyproject.toml": "", "sizes.py": SIZES, "test_sizes.py": TESTS})
    editor = start()
    repair(editor, "test_sizes.py", 5)
    editor.evidence.get_by_role("button", name="Skip").click()
    expect(editor.evidence.locator(".patch.guess")).to_contain_text("Unconfirmed. With it span(")
    expect(editor.status).to_contain_text("only a guess")
    editor.shoot("guess")
    editor.evidence.get_by_role("button", name="Apply this guess").click()
    expect(editor.status).to_contain_text("guess applied")
    assert editor.save("sizes.py") == SIZES.replace("-", "+")


def test_a_provisional_patch_is_marked_until_the_suite_has_passed(cart, start):
    release = hold(cart)
    editor = start()
    repair(editor, "tests/test_cart.py", 9)
    expect(editor.evidence.get_by_role("status")).to_contain_text("provisional, not yet fully verified")
    expect(editor.status).to_contain_text("the whole suite")
    expect(editor.evidence.locator("#gate-suite")).to_contain_text("running")
    editor.shoot("provisional")
    release.touch()
    expect(editor.preview).to_contain_text(">= 10")
    expect(editor.evidence.locator("body")).not_to_contain_text("provisional")
    expect(editor.evidence.locator("#gate-suite")).to_contain_text("passed")


def test_the_test_explorer_the_chosen_interpreter_and_the_editors_own_model(names, start):
    names.write({"tests/conftest.py": "import sys\nassert sys.version_info[:2] == (3, 11)\n"})
    names.env.update(CHOSEN_PYTHON=str(python("3.11")), SCRIPTED_REPLY=fix())
    names.configure("search-first = 0.1\ncandidates = 1")
    editor = start(helpers=["python", "models"])
    editor.open("names.py", 1)
    expect(editor.status).to_be_visible()
    editor.command("Choose a model")
    editor.choose("Scripted One")
    expect(editor.toast("will ask editor/scripted/one")).to_be_visible()
    editor.command("Focus on Test Explorer View")
    editor.find(".test-explorer .monaco-list-row", has_text="test_two").click(button="right")
    editor.page.get_by_role("menuitem", name="Repair failing test").click(delay=300)
    expect(editor.preview).to_contain_text("word[0] for word")
    expect(editor.evidence.locator("main")).to_contain_text("By editor/scripted/one")
    editor.command("Apply repair")
    expect(editor.status).to_contain_text("patch applied")
    assert RIGHT in editor.save("names.py")


def test_a_failure_that_another_extension_reports_offers_the_repair(names, start):
    names.env.update(CHOSEN_PYTHON=str(python("3.12")))
    editor = start({"testing.automaticallyOpenPeekView": "never"}, helpers=["python"])
    editor.open("tests/test_names.py", 1)
    expect(editor.status).to_be_visible()
    editor.command("Test: Run All Tests")
    offer = editor.peek_at_the_failure().get_by_text("Repair failing test")
    expect(offer).to_be_visible()
    editor.shoot("failure")
    offer.click()
    expect(editor.evidence.locator("h1")).to_have_text("test_two")


def test_a_wrong_guess_is_taken_back_and_its_case_waits_as_a_diff(project, start):
    project.write({"pyproject.toml": "", "sizes.py": SIZES, "test_sizes.py": TESTS})
    editor = start()
    repair(editor, "test_sizes.py", 5)
    for name in ("Skip", "Apply this guess"):
        editor.evidence.get_by_role("button", name=name).click()
    expect(editor.status).to_contain_text("guess applied")
    editor.evidence.get_by_role("button", name="It is wrong").click()
    expect(editor.find(".tab.active", has_text=".feature")).to_be_visible()
    [case] = project.root.glob(".regreen/cases/*.feature")
    case.write_text(case.read_text().replace("span(2, 2)", "span(3, 4)").replace("`...`", "`12`"))
    editor.command("File: Revert File")
    expect(editor.text(case.name)).to_contain_text("span(3, 4)")
    expect(editor.quick_fix()).to_contain_text("Approve case")
    editor.keys.press("Enter")
    expect(editor.preview).to_contain_text("span(3, 4) returns 12")
    expect(editor.toast("Reviewing")).to_have_count(0)
    editor.shoot("review")
    editor.evidence.get_by_role("button", name="Approve").click()
    expect(editor.evidence.locator(".patch.confirmed")).to_contain_text("+ return high * low")
    assert editor.save("sizes.py") == SIZES


def test_an_approved_spec_or_a_corrected_row_has_the_patch_judged_again(cart, start):
    editor = start()
    repair(editor, "tests/test_cart.py", 9)
    expect(editor.status).to_contain_text("patch ready")
    editor.evidence.get_by_role("button", name="Open spec").click()
    expect(editor.find(".tab.active", has_text="test_bulk")).to_be_visible()
    editor.keys.press("Control+End")
    editor.keys.insert_text("# read\n")
    expect(editor.quick_fix()).to_contain_text("Check spec")
    editor.keys.press("ArrowDown")
    editor.keys.press("Enter")
    expect(editor.find(".tab", has_text=re.compile("^bulk.feature"))).to_be_visible()
    expect(editor.find(".tab", has_text="test_bulk")).to_have_count(0)
    kept = cart.read(".regreen/specs/bulk.feature")
    assert "mends it" not in kept and kept.endswith("# read\n")
    wait_until(lambda: len(json.loads(cart.text("history", "--json").stdout)["runs"]) == 2, "the second repair")
    expect(editor.status).to_contain_text("patch ready")
    editor.shoot("approved")

    editor.open("tests/test_cart.py", 8)
    editor.text("test_cart.py").get_by_text("test_bulk").hover()
    hover = editor.find(".monaco-hover:not(.hidden)", has_text="What changes")
    expect(hover).to_contain_text("What stays")
    editor.shoot("rows")
    hover.get_by_text("Correct…").first.click()
    editor.find(".quick-input-box input").fill("1")
    editor.keys.press("Enter")
    expect(editor.status).to_contain_text("no patch")
    expect(editor.evidence.get_by_role("button", name="Apply")).to_have_count(0)


def test_the_cause_is_marked_and_the_code_or_the_test_is_the_users_choice(cart, start):
    cart.write({"cart.py": FIXED_CART}).commit()
    cart.write({"cart.py": UNCLEAR_CART})
    editor = start({"git.enabled": True})
    repair(editor, "tests/test_cart.py", 9)
    expect(editor.evidence.get_by_role("button", name="Fix the code")).to_be_visible()
    editor.evidence.locator(".cause").click()
    expect(editor.find(".monaco-editor[data-uri$='/cart.py'] .squiggly-warning").first).to_be_visible()
    editor.shoot("choice")
    editor.evidence.get_by_role("button", name="Update the test").click()
    editor.evidence.get_by_role("button", name="Apply the update").click()
    expect(editor.status).to_contain_text("test updated")
    editor.save("tests/test_cart.py")

    cart.write({"tests/test_cart.py": cart.read("tests/test_cart.py").partition("def test_many")[0]})
    editor.keys.press("Control+Shift+g")
    editor.find(".pane-header", has_text="Changes").hover()
    editor.find(".pane-header").get_by_role("button", name="Check the working tree").first.click()
    verdict = editor.find(".pane", has_text="rejected")
    expect(verdict.locator(".monaco-list-row", has_text="test_many")).to_be_visible()
    editor.shoot("verdict")
    editor.open("cart.py", 1)
    editor.keys.insert_text("# typed\n")
    editor.save("cart.py")
    expect(editor.find(".pane", has_text="Files have changed since this verdict")).to_be_visible()


def test_the_walkthrough_repairs_a_sample_and_a_save_gets_a_patch(cart, start):
    editor = start({"regreen.watch": True})
    editor.command("Welcome: Open Walkthrough")
    editor.choose("Get started with regreen")
    editor.shoot("walkthrough")
    editor.page.get_by_role("button", name="Repair a sample").click()
    expect(editor.find(".editor-instance .view-lines")).to_contain_text(">= BULK_SIZE")

    cart.write({"cart.py": FIXED_CART})
    editor.open("cart.py", 3)
    expect(editor.status).not_to_contain_text("Running")
    wait_until(lambda: has_test_processes(cart), "the waiting worker")
    editor.keys.press("End")
    for key in ["ArrowLeft"] * 4 + ["Backspace", "Control+s"]:
        editor.keys.press(key)
    expect(editor.status).to_have_text(re.compile("regreen: patch ready"))
    expect(editor.preview).to_have_count(0)


def test_nothing_starts_in_a_workspace_that_is_not_trusted(cart, start):
    editor = start({"security.workspace.trust.startupPrompt": "never"}, is_trusted=False)
    expect(editor.find(".statusbar")).to_contain_text("Restricted Mode")
    editor.open("tests/test_cart.py", 9)
    editor.keys.press("F1")
    editor.find(".quick-input-box input").fill(">regreen: Repair failing test")
    expect(editor.find(".quick-input-list .monaco-list-row").first).to_be_visible()
    expect(editor.find(".quick-input-list")).not_to_contain_text("regreen")
    assert not any(command.endswith("regreen\0lsp\0") for command in cart.processes())
