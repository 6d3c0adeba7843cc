"""The vote, the question and its answer."""

import json
import os
import pty

import pytest
from harness import added_lines, gate, wait_until
from lsp_client import CONFIRMING, Client
from models import Server, replace
from test_neovim import drive

SIZES = "def span(low, high):\n    return high - low\n"
TESTS = "from sizes import span\n\n\ndef test_span():\n    assert span(2, 2) == 4\n    assert span(0, 0) == 0\n"
"""Both the sum and the product pass."""
ASKING = {**CONFIRMING, "window": {"showMessage": {}}}


@pytest.fixture
def sizes(project):
    return project.write({"pyproject.toml": "", "sizes.py": SIZES, "test_sizes.py": TESTS})


def result_with(text, call):
    namespace = {}
    exec(text, namespace)
    return repr(eval(call, namespace))


def results(question):
    return [choice["result"] for choice in question["choices"]]


def test_survivors_that_differ_are_asked_about_and_the_answer_gates_later_runs(sizes):
    first = sizes.repair(outcome="unconfirmed")
    question, patches = first["question"], first["guesses"]
    assert first["confidence"]["level"] == "low"
    for choice in question["choices"]:
        assert result_with(patches[choice["patches"][0]]["files"][0]["text"], question["input"]) == choice["result"]

    for wrong in ("0", "9", "maybe"):
        assert "Give a number" in sizes.json("answer", question["id"], wrong)["message"]
    assert sizes.json("answer", question["id"], "skip")["case"] is None
    case = json.loads(sizes.text("answer", question["id"], "2", "--json").stdout)["case"]
    assert (case["status"], case["regression"]) == ("approved", True)
    assert f"But not `{results(question)[0]}`" in sizes.read(case["file"])
    assert "no open question" in sizes.json("answer", question["id"], "1")["message"]

    sizes.env["XDG_STATE_HOME"] += "-of-a-teammate"
    for flags in ([], ["--no-spec"]):
        second = sizes.repair(*flags)
        assert result_with(second["patch"]["files"][0]["text"], question["input"]) == results(question)[1]
        assert gate(second, "regression-set")["status"] == "passed"
    assert "`regression-set`" in sizes.text("gate", "--patch", "-", input=patches[0]["diff"]).stdout


def test_none_of_these_is_kept_as_a_case_against_every_choice(sizes):
    question = sizes.offer()["question"]
    assert sizes.text("answer", question["id"], "none").returncode == 0
    [case] = sizes.json("case", "list")["cases"]
    assert case["name"] == f"{question['input']} gives none of {', '.join(results(question))}"


def test_an_edited_case_gates_nothing_until_it_is_approved_again_and_a_broken_one_is_an_error(sizes):
    sizes.text("answer", sizes.offer()["question"]["id"], "2")
    [case] = sizes.json("case", "list")["cases"]
    text = sizes.read(case["file"])
    sizes.write({case["file"]: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()})
    assert gate(sizes.offer(), "regression-set")["status"] == "passed"
    sizes.write({case["file"]: text.replace("a person", "our lead")})
    assert "nobody has approved" in " ".join(sizes.offer()["notes"])
    sizes.text("case", "approve", case["id"])
    assert gate(sizes.offer(), "regression-set")["status"] == "passed"
    sizes.write({case["file"]: text.replace("    When", "<<<<<<< HEAD\n    When")})
    assert case["file"] in sizes.refusal()


def test_no_input_is_generated_without_a_sandbox(sizes):
    sizes.env["REGREEN_SANDBOX"] = "copy"
    result = sizes.repair(outcome="unconfirmed")
    assert result["question"] is None and "without a closed sandbox" in " ".join(result["confidence"]["reasons"])


def test_disagreement_calls_the_model_in_and_its_votes_decide(sizes):
    rival = sizes.offer()["guesses"][1]
    [line] = added_lines({"patch": rival})
    server = Server(sizes).script(fixer=replace("    return high - low", f"    {line}", "sizes.py"))
    result = sizes.offer("--model", "openai/m", "--no-spec")
    server.close()
    assert result["patch"]["diff"] == rival["diff"] and result["outcome"] == "repaired"
    assert "the search and a model came to it independently" in result["confidence"]["reasons"]


def test_a_terminal_is_asked_and_gets_the_patch_of_its_answer(sizes):
    ours, theirs = pty.openpty()
    with sizes.start("repair", "--apply", stdin=theirs, stdout=theirs) as process:
        os.close(theirs)
        seen = b""
        while b"Your answer" not in seen:
            seen += os.read(ours, 4096)
        os.write(ours, b"7\n2\n")
        try:
            while chunk := os.read(ours, 4096):
                seen += chunk
                if chunk.rstrip().endswith(b"skip]:\x1b[0m") and b"is kept in" in seen:
                    os.write(ours, b"skip\n")
        except OSError:
            os.close(ours)
    assert process.returncode == 0 and b"`7` is no choice" in seen, seen
    [case] = sizes.json("case", "list")["cases"]
    call, _, wanted = case["name"].partition(" returns ")
    assert result_with(sizes.read("sizes.py"), call) == wanted


def test_in_an_editor_a_dismissed_question_leaves_the_guesses_on_offer_and_presses_none(sizes):
    client = Client(sizes, ASKING)
    client.open("test_sizes.py")
    client.run(client.actions("test_sizes.py", 4)["Repair failing test"])
    assert "What should `span(" in client.wait_for("window/showMessageRequest")["message"]
    client.wait_for_message("nothing shows that one of them is right. With it `span(")
    guesses = [it for title, it in client.actions("test_sizes.py", 4).items() if "Apply unconfirmed guess" in title]
    assert len(guesses) > 1 and not client.sent("workspace/applyEdit")
    client.run(guesses[1])
    assert client.wait_for("workspace/applyEdit")["edit"]["documentChanges"][0]["edits"][0]["newText"] == "*"
    client.close()
    assert not (sizes.root / ".regreen").exists()


def test_a_code_action_answers_a_question_once(sizes):
    client = Client(sizes, {})
    client.open("test_sizes.py")
    client.run(client.actions("test_sizes.py", 4)["Repair failing test"])

    def answers():
        return [it for title, it in client.actions("test_sizes.py", 4).items() if title.startswith("Answer: span(")]

    chosen = wait_until(answers, "the answers")[1]
    client.run(chosen)
    client.wait_for("window/logMessage", lambda params: "Your answer is kept" in params["message"])
    assert not answers() and "error" in client.request("workspace/executeCommand", chosen["command"])
    client.close()
    [case] = sizes.json("case", "list")["cases"]
    assert chosen["title"] == "Answer: " + case["name"].replace(" returns ", " → ")


@pytest.mark.parametrize(
    "script", [("neovim_question.lua", "2"), ("neovim_plugin.lua", "answer")], ids=["plain", "plugin"]
)
def test_neovim_is_asked_and_gets_the_patch_of_its_answer(sizes, script):
    drive(sizes, *script)
    [case] = sizes.json("case", "list")["cases"]
    call, _, wanted = case["name"].partition(" returns ")
    assert result_with(sizes.read("sizes.py"), call) == wanted
    # Neovim does not wait for its server to end.
    wait_until(lambda: "taken" in [run["fate"] for run in sizes.json("history")["runs"]], "the patch's fate")


def test_neovim_marks_a_guess_and_writes_the_one_that_is_chosen(sizes):
    drive(sizes, "neovim_plugin.lua", "guess")
    assert sizes.read("sizes.py") == SIZES.replace("-", "*")


def test_in_neovim_a_wrong_guess_gets_a_case_whose_diff_waits(sizes):
    drive(sizes, "neovim_plugin.lua", "wrong")
    assert sizes.read("sizes.py") == SIZES.replace("-", "*")
