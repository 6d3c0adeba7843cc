"""Causes that need a real runner: files of data, merges, builds that fail, packages and the environment."""

import datetime
import json

import pytest
from harness import added_lines, python
from toolchains import CRATE, GO_MOD, MAIN, POM, TEST, equip, package

READS_A_FEE = {
    "pyproject.toml": "",
    "shop.json": '{"free_from": 50, "fee": 5}\n',
    "shop.py": 'import json\n\ndef shipping():\n    return json.load(open("shop.json"))["fee"]\n',
    "test_shop.py": "from shop import shipping\n\ndef test_fee():\n    assert shipping() == 5\n",
}
IGNORED = {".gitignore": "node_modules\ntarget\nCargo.lock\n"}


def place(answer):
    return answer["cause"]["kind"], answer["cause"]["file"], answer["cause"]["line"]


def patched_files(answer):
    return [[it["file"] for it in patch["files"]] for patch in filter(None, [answer["patch"], *answer["guesses"]])]


@pytest.mark.parametrize("has_history", [True, False])
def test_a_wrong_value_is_mended_in_its_file_and_never_in_the_code(project, has_history):
    project.write(READS_A_FEE)
    if has_history:
        project.commit()
    answer = project.write({"shop.json": '{"free_from": 50, "fee": 6}\n'}).repair(outcome="unconfirmed")
    assert place(answer) == ("data", "shop.json", 1) and patched_files(answer) == [["shop.json"]]


def test_a_slip_in_a_query_is_undone_and_the_files_line_endings_and_other_edits_stay(project):
    query = "-- best\r\nSELECT n FROM (SELECT 1 AS n UNION SELECT 2)\r\nORDER BY n DESC\r\n"
    code = 'import sqlite3\n\ndef best():\n    return sqlite3.connect(":memory:").execute(open("top.sql").read()).fetchone()[0]\n'
    test = "from report import best\n\ndef test_best():\n    assert best() == 2\n"
    project.write({"pyproject.toml": "", "top.sql": query.encode(), "report.py": code, "test_report.py": test}).commit()
    query = query.replace("best", "the best")
    assert place(project.write({"top.sql": query.replace(" DESC", "").encode()}).repair("--apply"))[0] == "data"
    assert (project.root / "top.sql").read_bytes() == query.encode()


def test_a_template_is_repaired_under_a_runner_that_builds(project):
    code = 'package shop\n\nimport ("strings"; "text/template")\n\nfunc Page() string {\n\tvar out strings.Builder\n'
    code += '\ttemplate.Must(template.ParseFiles("page.tmpl")).Execute(&out, map[string]int{"Net": 1, "Gross": 2})\n\treturn out.String()\n}\n'
    test = 'package shop\n\nimport "testing"\n\nfunc TestPage(t *testing.T) { if Page() != "Pay 2\\n" { t.Error(Page()) } }\n'
    equip(project, {"go.mod": GO_MOD, "page.go": code, "page_test.go": test, "page.tmpl": "Pay {{.Gross}}\n"}).commit()
    answer = project.write({"page.tmpl": "Pay {{.Net}}\n"}).repair()
    assert place(answer) == ("data", "page.tmpl", 1) and added_lines(answer) == ["Pay {{.Gross}}"]


@pytest.mark.parametrize("merged_into", ["lower", "active"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_what_a_merge_lost_is_put_back_beside_the_other_sides_change(project, merged_into, is_committed):
    code = 'def register(email):\n    return {"email": email}\n'
    sides = {
        "lower": (code.replace("email}", "email.lower()}"), 'register("A")["email"] == "a"'),
        "active": (code.replace("email}", 'email, "active": True}'), 'register("a")["active"]'),
    }
    project.write({"pyproject.toml": "", "users.py": code}).commit()
    project.git("tag", "start")
    for name, (text, claim) in sides.items():
        project.git("checkout", "-qb", name, "start")
        test = f"from users import register\n\ndef test_{name}():\n    assert {claim}\n"
        project.write({"users.py": text, f"test_{name}.py": test}).commit()
    project.git("checkout", "-q", merged_into)
    project.git("merge", *(set(sides) - {merged_into}), check=False)
    project.write({"users.py": sides["active"][0]}).git("add", "-A")
    if is_committed:
        project.commit("Merge")
    answer = project.repair()
    assert place(answer) == ("merge", "users.py", 2) and (answer["cause"]["commit"] is not None) == is_committed
    assert added_lines(answer) == ['return {"email": email.lower(), "active": True}']


RENAMED = {
    "go": ("money.go", "Cents", "ToCents", {
        "go.mod": GO_MOD,
        "money.go": "package shop\n\nfunc Cents(n int) int { return n * 100 }\n",
        "bill.go": "package shop\n\nfunc Bill(n int) int { return Cents(n) }\n\nfunc Untested(n int) int { return Cents(n) }\n",
        "bill_test.go": 'package shop\n\nimport "testing"\n\nfunc TestBill(t *testing.T) { if Bill(1) != 100 { t.Fail() } }\n',
    }),
    "rust": ("src/money.rs", "cents", "to_cents", {
        "Cargo.toml": CRATE,
        "src/money.rs": "pub fn cents(n: u32) -> u32 { n * 100 }\n",
        "src/lib.rs": "mod money;\npub fn bill(n: u32) -> u32 { money::cents(n) }\npub fn untested(n: u32) -> u32 { money::cents(n) }\n"
        "#[test]\nfn bills() { assert_eq!(bill(1), 100); }\n",
    }),
    "java": ("src/main/java/shop/Money.java", "cents", "toCents", {
        "pom.xml": POM,
        "src/main/java/shop/Money.java": "package shop;\n\nclass Money {\n    static int cents(int n) { return n * 100; }\n}\n",
        MAIN: "package shop;\n\nclass Cart {\n    static int bill(int n) { return Money.cents(n); }\n    static int untested(int n) { return Money.cents(n); }\n}\n",
        TEST: "package shop;\n\nclass CartTest {\n    @org.junit.jupiter.api.Test void bills() { assert Cart.bill(1) == 100; }\n}\n",
    }),
    "javascript": ("money.mjs", "cents", "toCents", {
        "package.json": package("node --test"),
        "money.mjs": "export function cents(n) { return n * 100 }\n",
        "bill.mjs": "import * as money from './money.mjs'\nexport const bill = (n) => money.cents(n)\nexport const untested = (n) => money.cents(n)\n",
        "bill.test.mjs": "import assert from 'node:assert'\nimport { it } from 'node:test'\nimport { bill } from './bill.mjs'\nit('bills', () => { assert.equal(bill(1), 100) })\n",
    }),
}  # fmt: skip


@pytest.mark.parametrize("language", RENAMED)
def test_a_rename_is_finished_at_the_untested_use_too_even_if_nothing_builds(project, language):
    home, old, new, files = RENAMED[language]
    equip(project, {**files, **IGNORED}).commit()
    answer = project.write({home: files[home].replace(old, new)}).repair()
    assert place(answer)[:2] == ("refactoring", home)
    assert [f"{new}(n)" in line for line in added_lines(answer)] == [True, True]


def test_a_new_parameter_that_stops_the_build_is_passed_on(project):
    home, _, _, files = RENAMED["go"]
    bill = (
        files["bill.go"].replace("Untested(n int)", "Untested(n, rate int)").replace("Bill(n int)", "Bill(n, rate int)")
    )
    test = files["bill_test.go"].replace("Bill(1)", "Bill(1, 100)")
    equip(project, {**files, "bill.go": bill, "bill_test.go": test}).commit()
    answer = project.write({home: "package shop\n\nfunc Cents(n, rate int) int { return n * rate }\n"}).repair()
    assert ["Cents(n, rate)" in line for line in added_lines(answer)] == [True, True]


def test_a_module_that_has_moved_is_no_missing_package(cart):
    files = {
        "cart.py": "from rates import BULK\n\ndef total(prices):\n    return sum(prices) * BULK[len(prices) > 9]\n"
    }
    cart.write({**files, "rates.py": "BULK = (1, 0.9)\n"}).commit()
    cart.git("mv", "rates.py", "prices.py")
    assert added_lines(cart.repair()) == ["from prices import BULK"]


def test_a_key_with_a_new_name_is_followed_by_the_code_that_reads_it(project):
    project.write(READS_A_FEE).commit()
    answer = project.write({"shop.json": '{"free_from": 50, "postage": 5}\n'}).repair(outcome="unconfirmed")
    assert answer["cause"]["kind"] == "refactoring" and '["postage"]' in answer["guesses"][0]["diff"]


@pytest.mark.parametrize(
    ("advice", "patch"), [("Use `sheets.join` instead.", ["return sheets.join(a)"] * 2), ("", None)]
)
def test_after_an_upgrade_the_successor_is_used_and_never_a_private_name(project, advice, patch):
    installed = project.venv().parents[1] / "lib/python3.12/site-packages"
    library = f"def join(a):\n    return {'a' if advice else 0}\n_append = lambda a: a\n"
    library += f"def __getattr__(name):\n    raise AttributeError('`sheets.append` was removed. {advice}')\n"
    project.write({installed / "sheets.py": library})
    project.write({installed / "sheets-2.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: sheets\nVersion: 2.0\n"})
    code = (
        "import sheets\n\ndef rows(a):\n    return sheets.append(a)\n\ndef untested(a):\n    return sheets.append(a)\n"
    )
    test = "from report import rows\n\ndef test_rows():\n    assert rows([1]) == [1]\n"
    files = {".gitignore": ".venv\n", "requirements.txt": "sheets==1.4\n", "report.py": code, "test_report.py": test}
    project.write(files).commit()
    answer = project.write({"requirements.txt": "sheets==2.0\n"}).json("repair", "--budget", "2")
    assert place(answer) == ("dependency", "requirements.txt", 1) and "from 1.4 to 2.0" in answer["cause"]["message"]
    assert (answer["patch"] and added_lines(answer)) == patch and "_append" not in str(answer["guesses"])


def test_the_time_zone_is_named_and_a_patch_must_hold_in_both(project):
    test = "import assert from 'node:assert'\nimport { it } from 'node:test'\nimport { hour } from './time.mjs'\n"
    test += "it('is noon', () => { assert.equal(hour(43200000), 12) })\n"
    code = "export function hour(stamp) {\n  return new Date(stamp).getHours()\n}\n"
    equip(project, {"package.json": package("node --test"), "time.mjs": code, "time.test.mjs": test})
    project.env["TZ"] = "Etc/GMT-1"
    answer = project.json("repair")
    assert place(answer) == ("environment", "time.mjs", 2) and "TZ=UTC" in answer["cause"]["message"]
    assert "getUTCHours" in (answer["patch"] or answer["guesses"][0])["diff"]


def test_a_test_that_has_aged_is_named_and_no_patch_to_the_code_is_a_repair(project):
    code = "from datetime import date\n\ndef is_valid(until):\n    return date.today() <= until\n"
    test = "from datetime import date\nfrom coupons import is_valid\n\ndef test_valid():\n"
    test += f"    assert is_valid(date({datetime.date.today().year - 2}, 6, 1))\n"
    answer = project.write({"pyproject.toml": "", "coupons.py": code, "test_coupons.py": test}).json("repair")
    assert place(answer) == ("environment", "coupons.py", 4) and "today's date" in answer["cause"]["message"]
    assert answer["patch"] is None


def test_a_renamed_field_is_followed_into_its_template(project):
    models = "from dataclasses import dataclass\n\n@dataclass\nclass Book:\n    title: str\n"
    test = "from models import Book\n\ndef test_page():\n    assert open('page.html').read().format(book=Book('A')) == 'A\\n'\n"
    project.write(
        {"pyproject.toml": "", "models.py": models, "page.html": "{book.title}\n", "test_page.py": test}
    ).commit()
    project.write({"models.py": models.replace("title", "heading")}).commit("Rename the title")
    assert added_lines(project.repair()) == ["{book.heading}"]


def test_new_wording_is_not_made_dead_code(project):
    code = "export function pay(items) {\n  if (items.length === 0) throw new Error('Cart is empty');\n  return 1;\n}\n"
    test = "import assert from 'node:assert'\nimport { it } from 'node:test'\nimport { pay } from './pay.mjs'\n"
    test += "it('refuses', () => { assert.throws(() => pay([]), /Cart is empty/) })\n"
    equip(project, {"package.json": package("node --test"), "pay.mjs": code, "pay.test.mjs": test, **IGNORED}).commit()
    project.write({"pay.mjs": code.replace("Cart is empty", "Add something first")}).repair(outcome="outdated")
    assert "/Add something first/" in added_lines(project.json("update-test"))[0]


def test_a_template_that_has_moved_is_named_anew_in_the_code(project):
    code = "def page():\n    return open('templates/pay.html').read()\n\ndef mail():\n    return open('templates/pay.html')\n"
    test = "from shop import page\n\ndef test_page():\n    assert page() == 'Pay now'\n"
    project.write(
        {"pyproject.toml": "", "shop.py": code, "test_shop.py": test, "templates/pay.html": "Pay now"}
    ).commit()
    (project.root / "templates/pay.html").rename(project.root / "templates/checkout.html")
    answer = project.repair()
    assert place(answer) == ("refactoring", "templates/checkout.html", 1)
    assert added_lines(answer) == [
        "return open('templates/checkout.html').read()",
        "return open('templates/checkout.html')",
    ]


def test_a_change_to_the_tests_own_data_is_named_and_not_hidden_in_code(project):
    test = "from shop import total\n\ndef test_total():\n    assert total(open('tests/data/prices.txt')) == 7\n"
    code = "def total(lines):\n    return sum(int(it) for it in lines)\n"
    project.write(
        {"pyproject.toml": "", "shop.py": code, "test_shop.py": test, "tests/data/prices.txt": "3\n4\n"}
    ).commit()
    answer = project.write({"tests/data/prices.txt": "3\n5\n"}).json("repair", "--budget", "2")
    assert place(answer) == ("data", "tests/data/prices.txt", 2) and answer["patch"] is None


def test_a_further_result_of_a_go_function_is_left_aside_in_its_test(project):
    code = "package shop\n\nfunc Total(count int) int {\n\treturn count * 5\n}\n"
    test = 'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {\n\tif got := Total(2); got != 10 {\n\t\tt.Error(got)\n\t}\n}\n'
    equip(project, {"go.mod": GO_MOD, "cart.go": code, "cart_test.go": test}).commit()
    project.write({"cart.go": code.replace(") int", ") (int, bool)").replace("* 5", "* 5, count > 9")})
    project.commit("Say whether a total is bulk")
    assert place(project.repair("--budget", "2", outcome="outdated"))[1] == "cart.go"
    assert added_lines(project.json("update-test")) == ["if got, _ := Total(2); got != 10 {"]


def test_a_new_parameter_is_supplied_in_another_package_of_the_module(project):
    code = "package tax\n\nfunc Add(net int) int {\n\treturn net * 120 / 100\n}\n"
    user = (
        'package shop\n\nimport "example.com/shop/tax"\n\nfunc Total(net, rate int) int {\n\treturn tax.Add(net)\n}\n'
    )
    test = 'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) { if Total(10, 120) != 12 { t.Fail() } }\n'
    equip(project, {"go.mod": GO_MOD, "tax/tax.go": code, "cart.go": user, "cart_test.go": test}).commit()
    answer = project.write({"tax/tax.go": code.replace("net int", "net, rate int").replace("120", "rate")}).repair()
    assert place(answer) == ("refactoring", "tax/tax.go", 3) and added_lines(answer) == ["return tax.Add(net, rate)"]


def test_a_template_that_breaks_a_page_is_mended_and_no_test_comes_to_expect_the_error(project):
    app = "import flask\napp = flask.Flask(__name__)\napp.get('/')(lambda: flask.render_template('pay.html', note='Soon'))\n"
    test = "from app import app\n\ndef test_page():\n    assert app.test_client().get('/').status_code == 200\n"
    project.write({"pyproject.toml": "", "app.py": app, "test_app.py": test, "templates/pay.html": "Pay\n"}).commit()
    project.write({"templates/pay.html": "Pay\n{% if note %}{{ note }}{% endfor %}\n"}).commit("Show the note")
    flask = ("--python", python("frameworks"))
    assert "server error" in project.json("update-test", *flask)["message"]
    assert added_lines(project.repair(*flask)) == ["{% if note %}{{ note }}{% endif %}"]


def test_a_renamed_property_is_followed_in_keys_members_and_shorthand(project):
    badge = "exports.badge = ({ text }) => `[${text}]`\n"
    card = "const { badge } = require('./badge')\nexports.card = (text) => badge({ text })\nexports.news = () => badge({ text: 'new' })\n"
    test = "require('node:test')('card', () => require('assert').equal(require('./card').card('a'), '[a]'))\n"
    equip(
        project,
        {**IGNORED, "package.json": package("node --test"), "badge.js": badge, "card.js": card, "card.test.js": test},
    )
    project.commit()
    answer = project.write({"badge.js": badge.replace("text", "label")}).repair(outcome="unconfirmed")
    assert place(answer) == ("refactoring", "badge.js", 1)
    assert added_lines({"patch": answer["guesses"][0]}) == [
        "exports.card = (text) => badge({ label: text })",
        "exports.news = () => badge({ label: 'new' })",
    ]


def test_eval_scores_the_cause_and_the_offered_fix(project):
    project.write(READS_A_FEE).commit()
    project.write({"shop.json": '{"free_from": 50, "fee": 6}\n'})
    (project.folder / "fix").mkdir()
    (project.folder / "fix/shop.json").write_text(READS_A_FEE["shop.json"])
    case = {"project": str(project.root), "fix": "fix"}
    cases = [{**case, "name": kind, "cause": {"kind": kind, "files": ["shop.json"]}} for kind in ("data", "slip")]
    (project.folder / "cases.json").write_text(json.dumps({"schema": 1, "cases": cases}))
    total = project.json("eval", project.folder / "cases.json", "--causes")["total"]
    assert total == {"cases": 2, "cause_is_right": 1, "offers_the_fix": 2, "other_updates": 0, "covered_up": 0}


def test_a_new_type_that_another_file_does_not_follow_is_unfinished_and_is_not_undone(project):
    code = "package shop\n\nfunc Price() int {\n\treturn 5\n}\n"
    user = "package shop\n\nfunc Total(count int) int {\n\treturn count * Price()\n}\n"
    test = 'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) { if Total(2) != 10 { t.Fail() } }\n'
    equip(project, {"go.mod": GO_MOD, "price.go": code, "cart.go": user, "cart_test.go": test}).commit()
    answer = project.write({"price.go": code.replace("int", "int64")}).json("repair", "--budget", "2")
    assert place(answer) == ("refactoring", "price.go", 3) and answer["patch"] is None
    assert "cart.go:4 no longer builds" in answer["cause"]["message"]
