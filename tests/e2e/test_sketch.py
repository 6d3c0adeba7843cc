"""The sketch: its gate, its anchors, its judge, its prompt files, and writing code afresh from it."""

import shlex

import pytest
from harness import BULK, CART, FIXED_CART, added_lines, gate
from models import NAMES, RIGHT, Raw, Server, fix, replace
from rules import SKETCH, approve, case, command, verdict

NO_FLOATS = """\
# Our rules

## money: Prices stay exact

- Scope: `total`
- Forbid: `float($X)`
- Permit: `float("inf")`
- Forbid paths: `made/`

Use decimals.
"""
KINDLY = "## wording: Initials\n- Scope: `names.py`\n\nEvery word gives a letter, however many there are.\n"


def test_a_forbidden_shape_or_path_is_rejected_however_the_sketch_is_saved(cart):
    cart.write({"made/rates.py": "RATE = 1\n"})
    resaved = "\ufeff" + NO_FLOATS.replace("money", "MONEY").replace("Forbid", "FORBID").replace("\n", "\r\n\r\n")
    for text in (NO_FLOATS, resaved):
        cart.write({SKETCH: text.encode()})
        found = verdict(cart, "sketch", "len(prices) > 10", "float(len(prices)) >= 10")
        assert found["status"] == "failed" and "cart.py:3 has `float($X)`, which the clause `money`" in found["detail"]
    assert verdict(cart, "sketch", "len(prices) > 10", "10 <= len(prices) < float('inf')")["status"] == "passed"
    assert verdict(cart, "sketch", "1", "2", path="made/rates.py")["status"] == "failed"


def test_a_forbidden_path_that_is_nowhere_gets_a_note(cart):
    paths = "`mdae/`, `made`, `*.sql`"
    cart.write({SKETCH: NO_FLOATS.replace("`made/`", paths), "shop/made/a.sql": "", ".gitignore": "made/\n"})
    (doubt,) = [note for note in cart.repair(BULK)["notes"] if "names nothing" in note]
    assert "forbidden path `mdae/` of `money`" in doubt


def test_the_search_passes_over_what_is_forbidden(cart):
    cart.write({SKETCH: "## strict: Thresholds are strict\n- Forbid: `$A >= $B`\n", "regreen.toml": "exclude = ['.*']"})
    result = cart.repair(BULK)
    assert added_lines(result) == ["if len(prices) > 9:"] and gate(result, "sketch")["status"] == "passed"


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (NO_FLOATS.replace("- Forbid:", "<<<<<<< HEAD\n- Forbid:"), ":6: "),
        (NO_FLOATS.replace("Permit", "Permt"), ":7: "),
    ],
)
def test_a_sketch_that_cannot_be_read_stops_every_verdict(cart, text, place):
    cart.write({SKETCH: text})
    assert SKETCH + place in cart.refusal() and SKETCH + place in cart.json("sketch", "show")["message"]
    patch = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1,2 @@\n+A = 1\n def total(prices):\n"
    assert cart.json("gate", "--patch", "-", input=patch)["outcome"] == "error"


def test_a_sketch_behind_a_link_out_of_the_project_is_neither_read_nor_written(cart):
    (cart.home / "notes.md").write_text(NO_FLOATS)
    (cart.root / ".regreen").mkdir()
    (cart.root / SKETCH).symlink_to(cart.home / "notes.md")
    (cart.folder / "a.feature").write_text(case("total([])", 0))
    assert "leaves the project" in cart.refusal()
    assert "leaves the project" in cart.json("case", "add", "../a.feature")["message"]


def test_an_anchor_is_used_imported_shown_and_kept(project):
    # No template rounds like this, or its quicker candidate could end the search first.
    money = "def cents(amount):\n    return round(amount * 20) / 20\n"
    tests = "from tax import gross\n\n\ndef test_gross():\n    assert [gross(0.99), gross(3.0)] == [1.2, 3.55]\n"
    project.write({"pyproject.toml": "", "money.py": money, "tax.py": "def gross(net):\n    return net * 1.19\n"})
    project.write(
        {"test_tax.py": tests, SKETCH: "## money: Cents\n- Scope: `tax.py`, `gone`\n- Anchors: `cents`, `pence`\n"}
    )
    result = project.repair()
    assert [it for it in added_lines(result) if it] == ["from money import cents", "return cents(net * 1.19)"]
    assert [name for name in ("`gone`", "`pence`", "`cents`") if name in " ".join(result["notes"])] == [
        "`gone`",
        "`pence`",
    ]
    assert money.strip() in project.json("repair", "--show-prompts")["prompts"][-1]["text"]
    assert "removes the anchor" in verdict(project, "sketch", "cents", "other", path="money.py")["detail"]


def test_show_prints_each_clause_with_its_cases(cart):
    cart.write({SKETCH: NO_FLOATS, "other.py": "def other(): ...\n"})
    kept = approve(cart, case("total([5] * 11)", 49.5, rule="The discount has no upper limit."))
    clauses = cart.json("sketch", "show", "total")["clauses"]
    assert [(it["id"], it["checks"], [c["id"] for c in it["cases"]]) for it in clauses] == [
        ("bulk", ["cases"], [kept["id"]]),
        ("money", ["shapes", "paths"], []),
    ]
    assert kept["id"] in cart.text("sketch", "show").stdout
    assert cart.json("sketch", "show", "other")["clauses"] == []


def test_a_narrative_clause_is_judged_by_a_model_and_skipped_without_one(server):
    project = server.project.write({SKETCH: KINDLY + "\n## other: Elsewhere\n- Scope: `tests`\n\nNot this.\n"})
    edit = ("return name[0].upper()", RIGHT)
    unjudged = verdict(project, "sketch", *edit, path="names.py")
    assert unjudged["status"] == "skipped" and "wording" in unjudged["detail"] and not server.asked

    narrow = RIGHT.replace("split()", "split()[:2]")
    judge = lambda asked: "wording: BROKEN, it drops a third word" if "[:2]" in asked.text else "**wording**: KEPT"  # noqa: E731
    project.configure("candidates = 1")
    result = server.script(fixer=[fix(narrow), fix()], judge=judge).repair()
    assert added_lines(result) == [RIGHT] and "judge-1" in gate(result, "sketch")["detail"]
    assert "it drops a third word" in server.of("fixer")[1].text and result["stats"]["model_calls"] == 4
    assert all("Every word" in it.text and "Not this" not in it.text for it in server.asked)

    for reply in ("Looks fine to me.", Raw(401, {})):
        server.script(judge=reply)
        assert verdict(project, "sketch", *edit, "--model", "openai/m", path="names.py")["status"] == "skipped"


def test_once_a_judge_has_vetoed_no_patch_wins_by_going_unjudged(cart):
    cart.write({SKETCH: "## never: Leave the threshold\nIt is set by law.\n"})
    cart.configure("max-calls = 1")
    server = Server(cart).script(judge="never: BROKEN, it moves the threshold")
    result = cart.repair(BULK, "--model", "openai/m", "--no-spec", outcome="not_repaired")
    server.close()
    assert "`sketch` is required" in result["message"]


@pytest.fixture
def triage(project):
    code = "from pathlib import Path\n\n\ndef prompt(text):\n    return Path('triage.md').read_text() + text\n"
    tests = "from triage import prompt\n\n\ndef test_refunds():\n    assert 'Refunds go to billing' in prompt('')\n"
    return project.write(
        {
            "pyproject.toml": "",
            "triage.py": code,
            "test_triage.py": tests,
            "triage.md": b"# Sort it\r\nRefunds go to sales.\r\n",
        }
    )


def test_a_prompt_file_is_revised_only_if_the_sketch_names_it(triage):
    server = Server(triage).script(fixer=replace("Refunds go to sales.", "Refunds go to billing.", "triage.md"))
    server.failure()
    triage.write({SKETCH: "## triage: Routing\n- Scope: `triage.py`\n- Prompts: `triage.md`\n"})
    agent = triage.repair("--engine", "agent", "--agent", "sed -i s/sales/billing/ triage.md")
    result = server.repair("--apply")
    server.close()
    assert "Refunds go to sales." in server.asked[-1].text and agent["patch"]["diff"] == result["patch"]["diff"]
    assert (triage.root / "triage.md").read_bytes() == b"# Sort it\r\nRefunds go to billing.\r\n"


def body(threshold):
    return f"def total(prices):\n    return sum(prices) * (0.9 if len(prices) >= {threshold} else 1)\n"


def test_rebuild_sees_only_the_sketch_and_hears_of_one_failed_case(cart):
    cart.write(
        {
            "cart.py": FIXED_CART.replace(":\n", ':\n    """What is paid."""\n', 1),
            "tests/test_red.py": "def test_red():\n    assert 0\n",
        }
    )
    for size in (12, 13):
        approve(
            cart, case(f"total([10] * {size})", 9 * size, rule="Ten items or more get a tenth off."), name=f"of{size}"
        )
    assert "Pass --model" in cart.json("sketch", "rebuild", "total")["message"]
    wrong = body(10).replace(">= 10", "in (10, 20)")
    server = Server(cart).script(rebuild=[f"```python\n{it}```" for it in (wrong, body(10))])
    assert "no function" in cart.json("sketch", "rebuild", "test_few", "--model", "openai/m")["message"]
    result = command(cart, "sketch", "rebuild", "total", "--model", "openai/m", "--apply")
    server.close()
    first, second = (it.text for it in server.asked)
    assert "Ten items or more" in first and not any(word in first for word in ("amount", "total([", "What is paid"))
    assert second.count("Scenario:") == 1
    assert cart.read("cart.py") == body(10).replace(":\n", ':\n    """What is paid."""\n', 1)
    assert gate(result, "regression-set")["status"] == "passed" and "test_red" in gate(result, "suite")["detail"]


def test_an_agent_rebuilds_without_the_old_body_the_tests_or_the_cases(cart):
    approve(cart, case("total([10] * 12)", 108, rule="Ten items or more get a tenth off."))
    blind = f"! grep -q amount cart.py && test ! -e tests/test_cart.py && test -z \"$(find .regreen -name '*.feature')\" && test -e {SKETCH}"
    result = cart.json(
        "sketch", "rebuild", "total", "--agent", f"{blind} && printf %s {shlex.quote(body(10))} > cart.py"
    )
    assert result["patch"]["files"] == [{"file": "cart.py", "text": body(10)}] and cart.read("cart.py") == CART


def test_a_method_is_rebuilt_alone(server):
    source = (
        "class Name:\n    def initials(self, name):\n        return 0\n\n    def size(self):\n        return 1\n\n\n"
    )
    project = server.project.write({"names.py": source + NAMES, SKETCH: KINDLY + "- Judge: no\n"})
    assert "several places" in project.json("sketch", "rebuild", "initials", "--model", "openai/m")["message"]
    server.script(rebuild=f"```python\ndef initials(self, name):\n    {RIGHT}\n```")
    assert "any body would pass" in project.json("sketch", "rebuild", "Name.initials", "--model", "openai/m")["message"]
    approve(project, case("Name().initials('a b')", "'AB'", imports="from names import Name"))
    result = project.json("sketch", "rebuild", "Name.initials", "--model", "openai/m")
    assert result["patch"]["files"][0]["text"] == source.replace("return 0", RIGHT) + NAMES
