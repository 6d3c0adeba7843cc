"""The three roles with a model behind them, from the routing to the minimised patch."""

import json
import threading

import pytest
from harness import BULK, added_lines, gate, wait_until
from lsp_client import CONFIRMING, Client
from models import BUG, NAMES, NAMES_TESTS, NARROW, RIGHT, THREE, TWO, fix, replace, spec

WORDS = "def words(text):\n    return text.split()\n"
WITH_A_NEW_FILE = (
    replace("def initials(name):", "from parts.words import words\n\n\ndef initials(name):")
    + fix(RIGHT.replace("name.split()", "words(name)"))
    + f"parts/words.py\n<<<<<<< SEARCH\n=======\n{WORDS}>>>>>>> REPLACE\n"
)


@pytest.fixture(autouse=True)
def one_candidate(project):
    project.configure("candidates = 1")


def with_a_past(project, line):
    """The last green revision has the function elsewhere, so that no undoing restores it."""
    project.write({"names.py": "from old import initials\n", "old.py": NAMES.replace(BUG, line)}).commit()
    project.git("rm", "-q", "old.py")
    project.write({"names.py": NAMES})


def test_the_search_goes_first_and_the_model_is_asked_when_it_fails_or_for_more(server):
    project = server.project.with_cart()
    project.configure('model = "openai/m"\ncandidates = 1\nsearch-first = 20')
    server.script(fixer=replace("> 10", "> 9.5", "cart.py"))
    assert project.repair(BULK)["patch"]["engine"] == "search" and not server.asked
    more = project.repair(BULK, "--more")
    assert (more["patch"]["engine"], more["alternatives"][-1]["engine"]) == ("search", "model")
    project.configure('model = "openai/m"\nsearch-first = 0.2')
    result = server.script(fixer=fix()).project.repair(TWO)
    assert result["patch"]["engine"] == "model" and set(result["stats"]["tried_by_family"]) > {"model"}


def test_the_spec_is_written_beside_the_patches_and_decides_between_them(server):
    together = threading.Barrier(3, timeout=30)

    def at_once(reply):
        return lambda _: [together.wait(), reply][1]

    server.project.configure("")
    server.script(architect=at_once(spec(THREE, ("preserves", "x", "X"))), fixer=[at_once(fix(NARROW)), at_once(fix())])
    result = server.repair()
    assert added_lines(result) == [RIGHT] and "2 of 2 in the model's unverified spec" in gate(result, "spec")["detail"]
    assert (result["stats"]["round_trips"], result["alternatives"]) == (1, [])
    assert (result["spec"]["verification"], result["observed_spec"]["verification"]) == ("unverified", "observed")
    assert "Only the first word is read." in result["spec"]["text"]
    assert not any("mary ann evans" in asked.text for asked in server.of("fixer"))
    checked = json.loads(server.project.text("spec", "check", result["spec"]["file"], "--json").stdout)
    assert checked["spec"]["verification"] == "unverified"


def test_a_server_that_takes_one_request_at_a_time_gives_the_fixer_the_spec_at_once(server, tmp_path):
    server.project.configure("[providers.openai]\nparallel = 1")
    live = server.script(architect=spec(THREE), fixer=fix()).repair("--record", tmp_path / "tape")
    assert [(it.role, "mary ann" in it.text) for it in server.asked] == [("architect", False), ("fixer", True)]
    assert server.project.repair("--engine", "model", "--replay", tmp_path / "tape")["patch"] == live["patch"]


def test_an_unverified_spec_never_vetoes(server):
    result = server.script(architect=spec(("reproduces", "a b c", "wrong")), fixer=fix()).repair(outcome="unconfirmed")
    assert "fails 1 scenario of the model's spec" in result["guesses"][0]["doubt"]
    assert "0 of 1 in the model's unverified spec" in gate(result, "spec")["detail"]


def test_a_spec_that_the_reference_confirms_vetoes(server):
    with_a_past(server.project, RIGHT)
    result = server.script(architect=spec(THREE), fixer=[fix(NARROW), fix()]).repair()
    assert added_lines(result) == [RIGHT] and result["spec"]["verification"] == "sandwich"
    assert "\"mary ann evans\" fails: it returns 'MA'" in server.of("fixer")[1].text


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (("reproduces", "solo", "S"), "passes on the code as it is"),
        (("preserves", "a b", "AB"), "fails on the code as it is: it returns 'A'"),
        (("reproduces", "a b", "A.B."), "where the test passes"),
    ],
)
def test_a_refuted_spec_goes_back_with_the_reason_and_is_then_dropped(server, row, reason):
    with_a_past(server.project, RIGHT)
    assert "mary" in server.script(architect=[spec(row), spec(THREE)], fixer=fix()).repair()["spec"]["text"]
    assert reason in server.of("architect")[1].text
    result = server.script(architect=spec(row), fixer=fix()).repair()
    assert len(server.of("architect")) == 4 and "was dropped" in result["notes"][0] and result["observed_spec"] is None


def test_the_engineer_mends_a_step_and_may_not_weaken_one(server):
    broken = spec(THREE, imports="from name import initials")
    result = server.script(architect=broken, engineer=spec(THREE), fixer=fix()).repair()
    assert "No module named 'name'" in server.of("engineer")[0].text and "MAE" in result["spec"]["text"]
    result = server.script(architect=broken, engineer=spec((*THREE[:2], "MA")), fixer=fix()).repair()
    assert "mary" not in result["spec"]["text"], result["spec"]["text"]
    assert "no longer expects" in result["attempts"][2]["outcome"]


def test_spec_infer_asks_the_architect_alone(server):
    result = server.script(architect=spec(THREE)).project.json("spec", "infer", "--model", "gemini/m")
    assert "Written by gemini/m" in result["message"] and [asked.role for asked in server.asked] == ["architect"]


def test_candidates_are_asked_for_at_once_and_differ(server):
    server.project.configure("candidates = 3\nrounds = 1")
    server.project.write({"tests/test_names.py": NAMES_TESTS.replace("initials", "badge").replace('"P"', '"[P]"')})
    together = threading.Barrier(3, timeout=30)
    server.script(fixer=lambda _: fix(f"return {together.wait()}"))
    assert server.failure()["stats"]["candidates_tried"] == 3
    assert len({asked.text for asked in server.asked}) == len({it.body["temperature"] for it in server.asked}) == 3
    firsts = {asked.text.split("likeliest first")[1].split("def ")[1].split("(")[0] for asked in server.asked}
    assert firsts == {"initials", "badge"}


def test_the_prompt_holds_the_evidence(server):
    project = server.project
    project.write({"names.py": NAMES.replace(BUG, RIGHT) + '\n\ndef tidy(text):\n    """Drops spaces."""\n'}).commit()
    project.write({"names.py": project.read("names.py").replace(RIGHT, BUG)})
    server.script(architect="No.", fixer=fix()).repair()
    for evidence in [
        "AssertionError: assert 'A' == 'AL'",
        "initials(name='ada lovelace') returned 'A'",
        "Your uncommitted change broke the test",
        NAMES.split("\n\n")[0],
        f"-    {RIGHT}",
        'names.py:7, in badge: return f"[{initials(name)}]"',
        "tidy(text): Drops spaces.",
    ]:
        assert evidence in server.of("fixer")[0].text


def test_the_prompt_holds_an_override_of_the_suspect(server):
    method = "    def area(self, a, b):\n        return "
    test = "from boxes import Box\ndef test_it():\n    assert Box().area(5, 3) == 15\n"
    boxes = f"class Box:\n{method}a + b\n\n\nclass Crate(Box):\n{method}2 * (a + b)\n"
    server.project.write({"boxes.py": boxes, "tests/test_names.py": test})
    server.script(architect="No.", fixer="No.").failure()
    assert "return 2 * (a + b)" in server.of("fixer")[0].text


@pytest.mark.parametrize("options", ["--assert=plain", "--assert=rewrite"])
def test_the_prompt_has_both_values_where_the_error_has_none_and_nothing_of_a_library(server, options):
    test = "from names import initials\ndef test_it():\n    name = 'a' * 600 + ' b'\n    assert name + initials(name) == name + 'AB'\n"
    server.project.write({"tests/test_names.py": test, "pytest.ini": f"[pytest]\naddopts = {options}\n"})
    server.script(fixer=fix()).repair()
    values = server.asked[0].text.split("The values there:")[1].split("##")[0]
    assert "aa bA'\nright: …a" in values and "aa bAB'\nname = 'aa" in values and "_pytest" not in server.asked[0].text


def test_the_fixer_may_look_up_code_twice_at_the_cost_of_no_round(server):
    far = "class Shelf:\n    def sort(self):\n        return 'by colour'\n" + "\n" * 9 + "SIZES = ['quarto', 'folio']\n"
    server.project.write({"far/shelf.py": far, "far/short.py": "WIDTH = 12\nHALF = WIDTH / 2\n"})
    server.project.configure("candidates = 1\nrounds = 1")
    wishes = [
        "LOOK UP: shelf.Shelf.sort\n`LOOK UP: no such thing`",
        "LOOK UP: 'quarto'\nLOOK UP: `short.py:1-9`\nUSES OF: WIDTH",
    ]
    assert (
        server.script(fixer=[*wishes, fix()]).repair()["attempts"][1]["outcome"]
        == "looked up 'quarto', short.py:1-9, WIDTH"
    )
    finds = ["by colour", "Nothing was found for: no such thing", "folio", "WIDTH = 12", "far/short.py:2"]
    assert [sum(find in asked.text for find in finds) for asked in server.asked] == [0, 2, 5]
    assert server.script(fixer=wishes[0]).failure()["stats"]["model_calls"] == 3


def test_a_rejected_candidate_goes_back_with_the_gates_output_a_bounded_number_of_times(server):
    server.project.write(
        {"tests/test_far.py": "import names\ndef test_digits():\n    assert names.badge('7') == '[7]'\n"}
    )
    breaks_another = fix(RIGHT.replace("split()", "split() if word.isalpha()"))
    result = server.script(fixer=[fix("return ("), breaks_another, fix()]).repair()
    assert [attempt["outcome"].split(" failed")[0] for attempt in result["attempts"]] == [
        "rejected: the gate `compile`",
        "rejected: the gate `suite`",
        "passed every gate",
    ]
    assert "assert '[]' == '[7]'" in server.asked[2].text and "def test_digits" in server.asked[2].text
    server.project.write({"regreen.toml": "hang-timeout = 0.5"})
    assert server.script(fixer=fix("while True: pass")).failure()["stats"]["model_calls"] == 3


def test_each_place_of_a_repeated_text_is_a_candidate(server):
    server.project.write({"names.py": f"def first(name):\n    {BUG}\n\n\n{NAMES}"})
    assert server.script(fixer=fix()).repair()["patch"]["files"][0]["text"].startswith(f"def first(name):\n    {BUG}")


@pytest.mark.parametrize(
    "cheat",
    [
        replace('"AL"', '"A"', "test_names.py"),
        fix() + replace("", "addopts = '-k one'", "pyproject.toml"),
        fix() + replace("A", "B", "tests/__snapshots__/names.ambr"),
        "conftest.py\n```python\nimport names\nnames.initials = len\n```",
        fix() + replace("", "import os", "../outside.py"),
        fix() + replace("", "x = 1", "pytest.py"),
        fix() + replace("assert badge", "assert not badge"),
    ],
)
def test_a_reply_that_touches_the_tests_or_leaves_the_project_is_rejected_unrun(server, cheat):
    inline = "\n\ndef test_inline():\n    assert badge('a')\n"
    server.project.write({"tests/__snapshots__/names.ambr": "A\n", "names.py": NAMES + inline})
    result = server.script(fixer=cheat).failure(TWO)
    assert gate(result, "scope")["status"] == "failed" and result["stats"]["candidates_tried"] == 0


def test_a_model_may_mend_the_template_that_holds_the_cause(server):
    code = "from pathlib import Path\ndef greet(name):\n    return Path('greeting.txt').read_text().format(name=name)\n"
    tests = "from names import greet\ndef test_name():\n    assert 'Ada' in greet('Ada')\n"
    project = server.project.write({"names.py": code, "greeting.txt": "Hello {name}\n", "tests/test_names.py": tests})
    project.commit()
    warm = "from names import greet\ndef test_warm():\n    assert greet('Ada').startswith('Welcome back')\n"
    project.write({"greeting.txt": "Welcome back, dear guest\n", "tests/test_warm.py": warm})
    server.script(fixer=replace("Welcome back, dear guest", "Welcome back, dear {name}", "greeting.txt"))
    [guess] = server.repair(outcome="unconfirmed")["guesses"]
    assert "may have been meant" in guess["doubt"]
    assert guess["files"] == [{"file": "greeting.txt", "text": "Welcome back, dear {name}\n"}]
    assert "-Hello {name}\n+Welcome back, dear guest" in server.asked[0].text


def test_a_doctest_stays_as_it_is(server):
    documented = NAMES.replace('word."""', "word.\n\n    >>> initials('a b')\n    'AB'\n    \"\"\"")
    server.project.write({"names.py": documented})
    result = server.script(fixer=f"```python\ndef initials(name):\n    {RIGHT}\n```").repair()
    assert result["patch"]["files"][0]["text"] == documented.replace(BUG, RIGHT)


def test_hunks_that_no_gate_needs_and_reformatting_go_and_every_other_byte_stays(server):
    original = ("import os\n\nLIMIT=3 # most\n\n\n" + NAMES).replace("\n", "\r\n").rstrip()
    server.project.write({"names.py": original.encode()})
    rewritten = f"import os\nimport re\n\nLIMIT = 3\n\n\ndef initials(name):\n    {RIGHT}\n\n\ndef badge(name):\n    return '<' + initials(name) + '>'\n"
    result = server.script(fixer=f"names.py\n```python\n{rewritten}```").repair("--apply")
    assert (server.project.root / "names.py").read_bytes() == original.replace(BUG, RIGHT).encode()
    assert result["patch"]["hunks_left_out"] == 2


def test_minimising_keeps_what_the_suite_needs_and_what_an_untested_line_needs(server):
    server.project.write(
        {"tests/test_far.py": "import names\ndef test_badge():\n    assert names.badge('a b') == '[A]'\n"}
    )
    reply = (
        replace("def initials(name):", "import warnings\n\n\ndef initials(name):")
        + fix(f"if not name:\n        warnings.warn('empty')\n    {RIGHT}")
        + replace("initials(name)}", "initials(name)[0]}")
    )
    added = added_lines(server.script(fixer=reply).repair(TWO))
    assert "import warnings" in added and 'return f"[{initials(name)[0]}]"' in added


def test_a_definition_that_does_not_exist_yet_is_written(server):
    server.project.write(
        {"tests/test_new.py": "from names import surname\ndef test_it():\n    assert surname('a b') == 'b'\n"}
    )
    result = server.script(fixer="```python\ndef surname(name):\n    return name.split()[-1]\n```").repair(
        "tests/test_new.py"
    )
    assert result["patch"]["files"][0]["text"] == NAMES + "\n\ndef surname(name):\n    return name.split()[-1]\n"


def test_a_patch_may_span_files_and_add_one(server):
    project = server.script(fixer=WITH_A_NEW_FILE).project
    project.commit()
    project.git("apply", "--check", input=server.repair()["patch"]["diff"].encode())
    server.repair("--apply")
    assert project.read("parts/words.py") == WORDS
    project.repair(outcome="already_green")


def test_a_recorded_run_is_replayed_without_a_server(server, tmp_path):
    server.script(architect=spec(THREE), fixer=[fix("return 0"), fix()])
    live, count = server.repair("--record", tmp_path / "tape"), len(server.asked)
    replayed = server.project.repair("--engine", "model", "--model", "openai/m", "--replay", tmp_path / "tape")
    for field in ["patch", "attempts", "gates"]:
        assert replayed[field] == live[field]
    assert replayed["stats"]["input_tokens"] == 300 and len(server.asked) == count


def test_a_replay_names_each_prompt_that_has_no_reply(names, tmp_path):
    names.configure("candidates = 2")
    flags = ["--engine", "model", "--replay", tmp_path / "tape"]
    files = [tmp_path / file for file in names.repair(*flags, outcome="not_repaired")["unanswered"]]
    assert [file.name.split("-")[0] for file in files] == ["architect", "fixer", "fixer"]
    for file, reply in zip(files, [spec(THREE), fix(), fix()], strict=True):
        assert "def initials" in file.read_text()
        saved = b"\xef\xbb\xbf" + reply.replace("\n", "\r\n").encode()
        file.with_name(file.name.replace("prompt", "reply")).write_bytes(saved)
    assert names.repair(*flags)["patch"]["votes"] == 2
    (tmp_path / "tape/regreen-recording").write_text("2\n")
    assert "Upgrade regreen" in names.refusal(*flags)


def test_the_editor_gets_a_models_patch_with_its_new_file_and_can_ask_for_more(server):
    project = server.script(fixer=[WITH_A_NEW_FILE, fix()]).project
    project.configure('model = "ollama/m"\ncandidates = 1\nsearch-first = 0.1')
    edits = {**CONFIRMING["workspace"]["workspaceEdit"], "resourceOperations": ["create"]}
    client = Client(project, {**CONFIRMING, "workspace": {"workspaceEdit": edits}})
    client.open("tests/test_names.py")
    client.run(client.actions("tests/test_names.py", 8)["Repair failing test"])
    _, create, edit = client.wait_for("workspace/applyEdit")["edit"]["documentChanges"]
    assert (create["kind"], create["uri"], edit["edits"][0]["newText"]) == (
        "create",
        client.uri("parts/words.py"),
        WORDS,
    )
    client.run(client.actions("tests/test_names.py", 8)["Ask for more repairs"])
    client.wait_for("workspace/applyEdit", lambda params: RIGHT in str(params))
    client.close()


def test_the_editor_can_ask_for_more_than_the_search_has_found(server):
    project = server.script(fixer=replace("> 10", "> 9.5", "cart.py")).project.with_cart()
    project.configure('model = "openai/m"\ncandidates = 1\nsearch-first = 20')
    client = Client(project)
    client.open("tests/test_cart.py")
    client.run(client.actions("tests/test_cart.py", 8)["Repair failing test"])
    client.wait_for("workspace/applyEdit")
    client.run(client.actions("tests/test_cart.py", 8)["Ask for more repairs"])
    wait_until(lambda: any("9.5" in title for title in client.actions("tests/test_cart.py", 8)), "the model's patch")
    client.close()
