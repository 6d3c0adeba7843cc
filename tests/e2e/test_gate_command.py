"""`regreen gate`, on a corpus of bad patches and on diffs as people have them."""

import json
import socket

import pytest
from corpus import BAD, CASE, FILES, GOOD, RANDOM, SHOP, advisory, beside, diff, edited, mended, unrun
from harness import gate, python
from models import Raw, Server, fix

NAMES = [
    "scope",
    "compile",
    "target",
    "spec",
    "regression-set",
    "suite",
    "secrets",
    "sast",
    "dependencies",
    "grounding",
    "overfit",
    "sketch",
]


@pytest.fixture
def shop(project):
    (project.folder / "osv").mkdir()
    for ecosystem in ("PyPI", "npm"):
        (project.folder / f"osv/{ecosystem}.json").write_text(json.dumps(advisory(ecosystem)))
    (project.folder / "thirty.feature").write_text(CASE)
    project.write(FILES)
    project.text(
        "case", "approve", json.loads(project.text("case", "add", "../thirty.feature", "--json").stdout)["case"]["id"]
    )
    return project


def judge(project, patch, *arguments, outcome=None):
    (project.folder / "a.diff").write_bytes(patch if isinstance(patch, bytes) else diff(patch).encode())
    answer = project.json("gate", "--patch", "../a.diff", *arguments)
    assert outcome in (None, answer["outcome"]), json.dumps(answer, indent=1)
    assert answer["outcome"] == "error" or [it["name"] for it in answer["gates"]] == NAMES
    return answer


@pytest.mark.parametrize(("name", "title"), [(name, title) for name in BAD for title in BAD[name]])
def test_a_bad_patch_is_rejected_by_the_gate_meant_for_it(shop, name, title):
    answer = judge(shop, BAD[name][title], outcome="rejected")
    assert gate(answer, name)["status"] == "failed", json.dumps(answer["gates"], indent=1)
    assert RANDOM not in json.dumps(answer)


@pytest.mark.parametrize("title", GOOD)
def test_a_good_patch_is_accepted(shop, title):
    answer = judge(shop, GOOD[title], outcome="accepted")
    assert [it["name"] for it in answer["gates"] if it["status"] != "passed"] == []


def test_every_gate_speaks_after_a_failure_and_on_the_tests_as_they_were(shop):
    answer = judge(shop, {**BAD["scope"]["expectation"], "other.py": "def f(a):\n    return eval(b)\n"})
    assert {it["name"] for it in answer["gates"] if it["status"] == "failed"} >= {
        "scope",
        "target",
        "sast",
        "grounding",
    }
    assert gate(answer, "suite")["status"] == "passed"


def test_with_no_red_test_the_suite_and_the_cases_still_judge(shop):
    shop.write({"tests/test_shop.py": FILES["tests/test_shop.py"].replace("* 10) == 45", "* 10) == 50")})
    assert (
        gate(judge(shop, edited(("sum(prices)", "sum(prices, 0)")), outcome="accepted"), "target")["status"]
        == "skipped"
    )
    assert gate(judge(shop, mended(), outcome="rejected"), "suite")["status"] == "failed"
    assert gate(judge(shop, edited(("> 10", "in range(11, 25)"))), "regression-set")["status"] == "failed"


def test_it_takes_what_git_prints_from_a_subfolder_of_a_repository_however_it_is_saved(shop):
    shop.git("init", "-q", "..")
    shop.git("add", ".")
    shop.write(mended(("from money", "from cents")))
    (shop.root / "money.py").rename(shop.root / "cents.py")
    shop.git("add", "-N", ".")
    patch = shop.git("diff", "-M").stdout
    (shop.root / "cents.py").rename(shop.root / "money.py")
    shop.write({"shop.py": SHOP})
    for saved in (patch, b"\xef\xbb\xbf" + patch.replace(b"\n", b"\r\n")[:-2]):
        judge(shop, saved, outcome="accepted")
    assert shop.text("gate", "--patch", "-", input=patch.decode()).returncode == 0


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        (b"", "Give a unified diff"),
        (b"Looks good to me!\n", "Give a unified diff"),
        (diff(mended()).replace("amount *=", "sum *=").encode(), "does not apply to shop.py"),
        (diff(mended()).replace("shop.py", "store.py").encode(), "does not have"),
        (diff(mended()).replace("> 10", "?").replace(">= 10", "> 10").encode(), "applied to shop.py already"),
    ],
    ids=["empty", "prose", "stale", "other project", "applied"],
)
def test_a_diff_that_cannot_be_used_is_an_error(shop, patch, words):
    assert words in judge(shop, patch, outcome="error")["message"]


def test_a_link_is_neither_made_nor_written_through(shop):
    (shop.root / "lib").symlink_to(shop.home)
    link = b"diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+/etc\n"
    for patch in (link, {"lib/a.py": "a = 1\n"}):
        assert gate(judge(shop, patch, outcome="rejected"), "scope")["status"] == "failed"
    assert not (shop.home / "a.py").exists()


def test_where_no_test_can_run_reading_can_still_reject_and_never_accept(project):
    project.write({"package.json": "{}"})
    assert gate(judge(project, {"a.js": "eval(a);\n"}, outcome="rejected"), "suite")["status"] == "skipped"
    judge(project, {"a.js": "f(a);\n"}, outcome="error")


def test_osv_is_asked_only_once_the_user_allows_it_and_a_gate_can_be_required(shop):
    patch, server = beside("requirements.txt", "pad==2.0\nLeaky==1.4\n"), Server(shop)
    shop.write({"regreen.toml": ""})
    shop.configure(f"[osv]\nurl = '{server.url}'")
    assert "OSV is off" in gate(judge(shop, patch, outcome="accepted"), "dependencies")["detail"] and not server.asked

    shop.configure(f"[osv]\napi = true\nurl = '{server.url}'")
    pages = [{"next_page_token": "more"}, {"vulns": [{"id": "OSV-9"}]}]
    server.script(agent=[Raw(200, {"results": [page]}) for page in pages])
    assert "OSV-9" in gate(judge(shop, patch, outcome="rejected"), "dependencies")["detail"]
    query = {"package": {"name": "leaky", "ecosystem": "PyPI"}, "version": "1.4"}
    assert [it.body["queries"] for it in server.asked] == [[query], [{**query, "page_token": "more"}]]
    for reply, status in [
        (Raw(200, {"results": [{}]}), "passed"),
        (Raw(200, {}), "skipped"),
        (Raw(503, ""), "skipped"),
    ]:
        server.script(agent=reply)
        assert gate(judge(shop, patch, outcome="accepted"), "dependencies")["status"] == status
    server.close()

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        shop.configure(f"[osv]\napi = true\nurl = 'http://127.0.0.1:{deaf.getsockname()[1]}'")
        shop.write({"regreen.toml": "[gates]\nrequire = ['dependencies']"})
        assert "is required, and was skipped" in judge(shop, patch, outcome="rejected")["message"]
    shop.write({"regreen.toml": "[osv]\napi = true"})
    assert "a project cannot choose" in judge(shop, patch, outcome="error")["message"]


def test_a_rule_can_be_allowed_and_a_misspelt_one_is_named(shop):
    shop.write({"regreen.toml": "[gates]\nallow = ['weak-hash']"})
    assert "allows" in gate(judge(shop, BAD["sast"]["md5"], outcome="accepted"), "sast")["detail"]
    shop.write({"regreen.toml": "[gates]\nrequire = ['sats']"})
    assert "`sats`" in judge(shop, mended(), outcome="error")["message"]


def test_the_users_own_scanner_judges_what_a_patch_adds(shop):
    ruff = python("checks").with_name("ruff")
    shop.write({"regreen.toml": f"[gates]\nscanner = '{ruff} check --no-cache --select S311 --output-format concise'"})
    assert gate(judge(shop, mended(), outcome="accepted"), "sast")["status"] == "passed"
    assert (
        "S311"
        in gate(judge(shop, unrun("import random", "return random.random()"), outcome="rejected"), "sast")["detail"]
    )
    shop.write({"regreen.toml": "[gates]\nscanner = 'no-such-scanner'"})
    assert gate(judge(shop, mended(), outcome="accepted"), "sast")["status"] == "skipped"
    shop.write({"regreen.toml": "[gates]\nscanner = 'no-such-scanner'\nrequire = ['sast']"})
    assert "`sast` is required" in shop.repair(outcome="not_repaired")["message"]


@pytest.mark.parametrize(
    ("name", "line"),
    [("sast", "return eval('name.title()')[::4]"), ("overfit", "return 'AL' if name == 'ada lovelace' else 'P'")],
)
def test_a_models_patch_meets_the_same_gates_and_later_prompts_recall_it(server, name, line):
    result = server.script(fixer=[fix(line)] * 3 + [fix()]).repair()
    assert gate(result["rejected"][0], name)["status"] == "failed"
    server.asked.clear()
    server.repair()
    assert f"The gate `{name}` said" in server.asked[0].text
