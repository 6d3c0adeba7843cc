"""What an earlier release wrote still opens whole.

`stored/15469bd` was written by the binary of that commit, so never bring it up to date. `said.json` holds what
that binary printed about it. Only paths were changed afterwards, into placeholders such as `@ROOT@`.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from features import spec_command
from harness import TOOLS, gate
from lsp_client import Client
from rules import SKETCH, command, diff_of, verdict

STORED = Path(__file__).parent / "stored/15469bd"
REJECTED, CAUGHT, APPLIED, ASKED, NOT_REPAIRED, BY_A_MODEL = range(1, 7)
"""The runs in the history."""
SPEC, FIVE = ".regreen/specs/third_day.feature", "tests/test_loans.py::test_five"


def stored(project, name):
    text = (STORED / name).read_text()
    return text.replace("@ROOT@", str(project.root.resolve())).replace("@BIN@", f"{TOOLS}/3.12/bin")


@pytest.fixture
def library(project):
    shutil.copytree(STORED / "project", project.root, dirs_exist_ok=True)
    state = project.folder / "state/regreen"
    state.mkdir(parents=True)
    with closing(sqlite3.connect(state / "history.sqlite")) as database:
        database.executescript(stored(project, "history.sql"))
    return project


@pytest.fixture
def said(library):
    return json.loads(stored(library, "said.json"))


def cut_to(old, new):
    """`new` without the fields that later releases have added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new)]
    return new


def run_of(said, number):
    return next(run for run in said["runs"] if run["id"] == number)


def offers(project, *arguments):
    """A repair's answer, and the diffs of its patches whether they are confirmed or not."""
    answer = json.loads(project.text("repair", *arguments, "--json").stdout)
    assert answer["outcome"] in ("repaired", "unconfirmed", "not_repaired"), answer["message"]
    patches = [answer["patch"], *answer["alternatives"], *answer.get("guesses", [])]
    return answer, [patch["diff"] for patch in patches if patch]


def test_the_history_has_every_run_and_every_field(library, said):
    listed = [{key: value for key, value in run.items() if key != "mistakes"} for run in said["runs"]]
    expected = {"runs": listed, "facts": said["facts"]}
    assert len(listed) == 6 and cut_to(expected, library.json("history")) == expected
    for run in said["runs"]:
        assert cut_to([run], library.json("history", run["id"])["runs"]) == [run]
    assert "+    if days_late >= 3:" in library.text("history", APPLIED).stdout
    assert "fine(40)" in library.text("history", CAUGHT).stdout


def test_a_new_run_joins_the_old_ones_and_heeds_a_rejection(library, said):
    rejected = run_of(said, REJECTED)["patch"]["diff"]
    answer, diffs = offers(library, FIVE, "--budget", "5")
    assert rejected not in diffs and f"history {REJECTED} --forgive" in " ".join(answer["notes"])
    new, *old = library.json("history")["runs"]
    assert new["id"] == answer["run"] == BY_A_MODEL + 1
    assert [(run["id"], run["time"]) for run in old] == [(run["id"], run["time"]) for run in said["runs"]]
    library.json("history", REJECTED, "--forgive")
    assert rejected in offers(library, FIVE)[1]


def test_the_applied_patch_is_undone(library):
    before = library.contents()
    undone = command(library, "undo")
    assert (undone["outcome"], undone["run"]["id"]) == ("undone", APPLIED)
    fines = library.root / "fines.py"
    assert library.contents() == before | {fines: before[fines].replace(b">= 3", b"> 3")} != before
    assert library.json("history", APPLIED)["runs"][0]["fate"] == "rejected"


@pytest.mark.parametrize(("choice", "results", "right", "wrong"), [(1, (1, 0), "+", "*"), (2, (0, 1), "*", "+")])
def test_the_open_question_is_answered_and_the_answer_gates(library, choice, results, right, wrong):
    case = command(library, "answer", f"q{ASKED}", choice)["case"]
    steps = "When I call `capacity(0, 1)`\n    Then it returns `{}`\n    But not `{}`".format(*results)
    assert case["status"] == "approved" and steps in library.read(case["file"])
    assert library.json("history", ASKED)["runs"][0]["question"] is None
    for operator, status in ((right, "passed"), (wrong, "failed")):
        edit = ("rows - width", f"rows {operator} width", "tests/test_shelves.py")
        assert verdict(library, "regression-set", *edit, path="shelves.py")["status"] == status


def test_the_approved_spec_is_checked_and_vetoes(library):
    spec = spec_command(library, "check", SPEC)["spec"]
    assert (spec["verification"], spec["text"]) == ("approved", library.read(SPEC))
    assert [(it["role"], it["now"]["status"]) for it in spec["scenarios"]] == [
        ("reproduces", "passed"),
        ("preserves", "passed"),
        ("preserves", "passed"),
    ]
    # With this test gone, only the spec knows about a week.
    library.write({"tests/test_fines.py": library.read("tests/test_fines.py").partition("def test_week")[0]})
    command(library, "undo", "--keep")
    patch = diff_of(library, "fines.py", "> 3", "> 2 and days_late != 7")
    judged = gate(library.json("gate", "--patch", "-", "tests/test_fines.py", input=patch), "spec")
    assert judged["status"] == "failed" and "fine(7)" in judged["detail"]


def test_the_inferred_spec_is_shown_checked_and_approved(library):
    # The names of a draft and its record are digests of paths, so a fresh draft makes the place for the stored one.
    draft = Path(spec_command(library, "infer", FIVE)["spec"]["file"])
    [record] = [it for it in draft.parent.glob("*.json") if json.loads(it.read_text())["file"] == str(draft)]
    draft.write_text(stored(library, "draft.feature"))
    record.write_text(stored(library, "draft.json").replace("@DRAFTS@", str(draft.parent)))

    client = Client(library)
    client.open("tests/test_loans.py")
    at = {"textDocument": {"uri": client.uri("tests/test_loans.py")}, "position": {"line": 7, "character": 6}}
    hover = client.request("textDocument/hover", at)["result"]["contents"]["value"]
    client.close()
    assert "Spec: observed" in hover and "passes with the patch" in hover and "What mends it" in hover

    spec = spec_command(library, "check", draft)["spec"]
    assert spec["verification"] == "observed"
    assert [(it["name"], it["now"]["status"]) for it in spec["scenarios"]] == [
        ("may_borrow(5) is false", "failed"),
        ("may_borrow(4) is true", "passed"),
    ]
    kept = [it for it in stored(library, "draft.feature").splitlines() if "What mends it" not in it]
    assert library.read(spec_command(library, "approve", draft)["spec"]["file"]).splitlines() == kept


def test_the_cases_keep_their_decisions_and_their_revisions(library, said):
    assert cut_to(said["case list"], library.json("case", "list")) == said["case list"]
    ids = {case["status"]: case["id"] for case in said["case list"]["cases"]}
    assert (
        "+A book that is on time costs nothing." in command(library, "case", "approve", ids["pending"])["sketch_diff"]
    )
    command(library, "case", "reject", ids["approved"])
    assert "costs nothing" in library.read(SKETCH) and "no upper limit" not in library.read(SKETCH)


@pytest.mark.parametrize("dropped", ["state", "project/.regreen/wrong"])
def test_the_known_wrong_patch_is_read_from_the_project_and_from_the_history(library, dropped):
    shutil.rmtree(library.folder / dropped)
    expected = {"rejected": 1, "escaped": [], "stale": []}
    assert cut_to(expected, command(library, "case", "curate")["wrong_patches"]) == expected


def test_the_sketch_has_its_clauses_and_gates_with_the_cases(library, said):
    assert cut_to(said["sketch show"], library.json("sketch", "show")) == said["sketch show"]
    command(library, "undo", "--keep")
    for name, condition, status in [
        ("sketch", "days_late >= 3", "passed"),
        ("sketch", "float(days_late) >= 3", "failed"),
        ("regression-set", "days_late >= 3", "passed"),
        ("regression-set", "3 <= days_late < 30", "failed"),
    ]:
        edit = ("days_late > 3", condition, "tests/test_fines.py")
        assert verdict(library, name, *edit, path="fines.py")["status"] == status


def test_the_recording_is_replayed(library, said):
    recording = shutil.copytree(STORED / "recording", library.folder / "recording")
    library.configure("candidates = 1")
    answer = library.repair("tests/test_titles.py", "--engine", "model", "--replay", recording)
    assert answer["patch"]["diff"] == run_of(said, BY_A_MODEL)["patch"]["diff"]
    assert [it["role"] for it in answer["attempts"]] == ["architect", "fixer"] and answer["unanswered"] == []
    assert answer["patch"]["author"] == "openai/m" and "the wind in winter" in answer["spec"]["text"]
