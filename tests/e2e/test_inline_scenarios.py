"""Specs, questions and cases in the languages other than Python."""

import pytest
from harness import added_lines, gate
from rules import command
from toolchains import CRATE, GO_MOD, MAIN, POM, SHOPS, TEST, equip, judged, mended, package

CALLS = {"vitest": "total", "jest": "total", "go": "Total", "cargo": "super::total", "junit4": "Cart.total"}
FEATURE = """\
Feature: The discount has no upper limit
  # test: {test}
  Scenario: Sixty items
    When I call `{call}(60)`
    Then it returns `270`
    But not `300`
    And `result < 300` holds
"""
# The one test also passes with a product.
SPANS = {
    "node": {
        "package.json": package("node --test"),
        "span.js": "function span(a, b) {\n  return [a - b, a]\n}\nmodule.exports = { span }\n",
        "span.test.js": "const assert = require('assert')\nconst { span } = require('./span')\n"
        "const test = require('node:test')\ntest('two', () => { assert.deepEqual(span(2, 2), [4, 2]) })\n",
    },
    "go": {
        "go.mod": GO_MOD,
        "span.go": "package shop\n\nfunc Span(a, b int) (int, error) {\n\treturn a - b, nil\n}\n",
        "span_test.go": 'package shop\n\nimport "testing"\n\nfunc TestSpan(t *testing.T) {\n'
        "\tfor _, row := range []struct{ a, b, want int }{{2, 2, 4}} {\n"
        "\t\tgot, err := Span(row.a, row.b)\n\t\tif err != nil {\n\t\t\tt.Fatal(err)\n\t\t}\n"
        "\t\tif got != row.want {\n\t\t\tt.Fail()\n\t\t}\n\t}\n}\n",
    },
    "cargo": {
        "Cargo.toml": CRATE,
        "src/lib.rs": "pub fn span(a: i32, b: i32) -> Vec<i32> {\n    vec![a - b, a]\n}\n",
        "tests/span.rs": "use shop::span;\n\n#[test]\nfn two() {\n    assert_eq!(span(2, 2), [4, 2]);\n}\n",
    },
    "junit5": {
        "pom.xml": POM,
        MAIN: "package shop;\n\nclass Cart {\n    int span(int a, int b) {\n        return a - b;\n    }\n}\n",
        TEST: "package shop;\n\nclass CartTest {\n    @org.junit.jupiter.api.Test\n    void two() {\n"
        "        Cart cart = new Cart();\n"
        "        org.junit.jupiter.api.Assertions.assertEquals(4, cart.span(2, 2));\n    }\n}\n",
    },
}


def feature(runner):
    return FEATURE.format(test=SHOPS[runner].target, call=CALLS[runner])


@pytest.mark.parametrize("runner", SPANS)
def test_an_answer_becomes_a_case_that_decides_the_next_repair(project, runner):
    answer = equip(project, SPANS[runner]).repair(outcome="unconfirmed")
    question, patches = answer["question"], answer["guesses"]
    choices = enumerate(question["choices"], 1)
    product = next(at for at, it in choices if "a * b" in patches[it["patches"][0]]["diff"])
    command(project, "answer", question["id"], product)
    answer = project.offer()
    assert "a * b" in added_lines(answer)[0]
    assert gate(answer, "regression-set")["status"] == "passed"


@pytest.mark.parametrize("runner", ["jest", "go", "cargo"])
def test_a_kept_spec_vetoes_a_patch_that_passes_every_test(project, runner):
    shop = SHOPS[runner]
    equip(project, {**shop.files, ".regreen/specs/limit.feature": feature(runner)})
    gates = judged(project, shop.source, "count > 10", "count >= 10 && count < 32")
    assert (gates["suite"]["status"], gates["spec"]["status"]) == ("passed", "failed")
    assert "it returns 300" in gates["spec"]["detail"]


@pytest.mark.parametrize("runner", ["vitest", "go", "cargo", "junit4"])
def test_an_exported_spec_is_a_test_that_the_runner_finds(project, runner):
    shop = SHOPS[runner]
    equip(project, {**shop.files, "limit.feature": feature(runner)})
    exported = command(project, "spec", "export", "limit.feature")["file"]
    verdict = judged(project, shop.source, "count > 10", "count >= 10 && count < 32", shop.line)["suite"]
    assert verdict["status"] == "failed"
    assert exported.rsplit("/")[-1] in verdict["detail"]


@pytest.mark.parametrize("runner", ["go", "cargo"])
def test_an_exported_spec_is_not_taken_for_the_scenario_that_it_came_from(project, runner):
    equip(project, {**SHOPS[runner].files, ".regreen/specs/limit.feature": feature(runner)})
    command(project, "spec", "export", ".regreen/specs/limit.feature")
    assert gate(project.offer(), "suite")["status"] == "passed"


def test_a_case_is_a_target_even_where_the_tests_share_its_file(project):
    shop = SHOPS["cargo"]
    source = shop.files[shop.source].replace("total(10), 45", "total(11), 49")
    equip(
        project,
        {**shop.files, shop.source: source, "ten.feature": feature("cargo").replace("60", "10").replace("270", "45")},
    )
    case = command(project, "case", "add", "ten.feature")["case"]
    command(project, "case", "approve", case["id"])
    mended(project, case["file"], "--apply")
    assert project.read(shop.source) == source.replace("count > 10", "count >= 10")


def test_the_last_green_commit_verifies_an_inferred_spec(project):
    shop = SHOPS["go"]
    equip(project, {**shop.files, shop.source: shop.files[shop.source].replace("> 10", ">= 10")}).commit()
    spec = project.write(shop.files).json("spec", "infer", shop.line)["spec"]
    assert spec["verification"] == "sandwich"
    assert "When I call `Total(10)`" in spec["text"]


def test_a_scenario_that_does_not_compile_is_named_and_harms_no_other(project):
    shop = SHOPS["go"]
    equip(project, {**shop.files, ".regreen/specs/limit.feature": feature("go").replace("Total", "Sum")})
    verdict = gate(mended(project, shop.line), "spec")
    assert verdict["status"] == "skipped"
    assert "undefined: Sum" in verdict["detail"]


def test_a_rust_step_may_pass_an_error_on(project):
    source = "pub fn count(text: &str) -> Result<u8, std::num::ParseIntError> {\n    text.trim().parse()\n}\n"
    tests = 'use shop::count;\n\n#[test]\nfn two() {\n    assert_eq!(count("2"), Ok(2));\n}\n'
    spec = (
        "Feature: Blanks are ignored\n  # test: tests/count.rs::two\n  Scenario: On both sides\n"
        '    When I call `count(" 3 ")?`\n    Then it returns `3`\n'
    )
    files = {"Cargo.toml": CRATE, "src/lib.rs": source, "tests/count.rs": tests, ".regreen/specs/blanks.feature": spec}
    equip(project, files)
    assert judged(project, "src/lib.rs", "trim()", "trim_matches(' ')")["spec"]["status"] == "passed"
    assert "InvalidDigit" in judged(project, "src/lib.rs", "trim()", "trim_end()")["spec"]["detail"]


def test_a_step_that_is_no_code_is_refused_with_its_line(project):
    equip(project, {**SHOPS["go"].files, "a.feature": feature("go").replace("`270`", "`270)}; func x() { f(`")})
    assert "a.feature:5" in project.json("spec", "check", "a.feature")["message"]


def test_a_spec_binds_only_repairs_in_its_own_language(cart):
    equip(cart, {**SHOPS["go"].files, ".regreen/specs/limit.feature": feature("go")})
    assert cart.repair()["written_specs"] == []
    assert len(mended(cart, SHOPS["go"].line)["written_specs"]) == 1
