"""Go: subtests, testify, build tags, panics and modules."""

import json

from harness import REGREEN
from toolchains import GO, GO_MOD, GO_TESTS, RUNNERS, SHOPS, equip, judged, mended

TABLE = """\
package shop_test

import (
	"testing"

	"example.com/shop"
	"github.com/stretchr/testify/require"
)

func TestTotal(t *testing.T) {
	t.Run("by count", func(t *testing.T) {
		for name, row := range map[string][2]int{"a few": {9, 45}, "in bulk": {10, 45}, "many": {20, 90}} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				require.Equal(t, row[1], shop.Total(row[0]))
			})
		}
	})
}
"""
BLOCKED = """\
package shop

func Total(count int) int {
	prices := make(chan int, 100)
	for i := 0; i < count; i++ {
		prices <- 5
	}
	amount := 0
	for i := 0; i <= count; i++ {
		amount += <-prices
	}
	if count >= 10 {
		amount = amount * 9 / 10
	}
	return amount
}
"""


def test_nested_parallel_subtests_with_testify_in_another_package(project):
    manifest = (RUNNERS / "go/go.mod").read_text().replace("module sample", "module example.com/shop")
    files = {
        "go.mod": manifest,
        "go.sum": (RUNNERS / "go/go.sum").read_text(),
        "cart.go": GO,
        "checks/a_test.go": TABLE,
    }
    answer = mended(equip(project, files), "checks/a_test.go:11")
    assert answer["targets"] == [f"checks/a_test.go::TestTotal/by_count{it}" for it in ("/in_bulk", "")]


def test_the_tags_of_the_named_file_are_set(project):
    equip(project, {**SHOPS["go"].files, "cart_test.go": "//go:build slow && !windows\n\n" + GO_TESTS})
    mended(project, "cart_test.go")


def test_the_tests_after_a_panic_still_count(project):
    first = 'package shop\n\nimport "testing"\n\nfunc TestBroken(t *testing.T) { panic("no") }\n'
    answer = mended(equip(project, {**SHOPS["go"].files, "a_test.go": first}), SHOPS["go"].line)
    assert "3 tests passed; red with and without the patch: a_test.go::TestBroken" in str(answer["gates"])


def test_a_deadlock_gives_the_lines_before_it_and_is_mended(project):
    equip(project, {**SHOPS["go"].files, "cart.go": BLOCKED})
    answer = project.repair(SHOPS["go"].line)
    assert "i < count" in answer["patch"]["diff"].split("\n+")[-1]
    lines = {it["line"] for it in project.json("locate", SHOPS["go"].line)["suspects"]}
    assert 10 in lines and not lines & {12, 13, 15}


def test_a_patch_that_breaks_another_package_is_rejected(project):
    other = 'package till\n\nimport ("testing"; "example.com/shop")\n\nfunc TestEight(t *testing.T) { if shop.Total(8) != 40 { t.Fail() } }\n'
    equip(project, {**SHOPS["go"].files, "till/till_test.go": other})
    verdict = judged(project, "cart.go", "count > 10", "count%2 == 0", SHOPS["go"].line)["suite"]
    assert verdict["status"] == "failed"
    assert "till/till_test.go::TestEight" in verdict["detail"]


def test_a_replaced_module_outside_the_root_resolves(project):
    project.write({"../prices/go.mod": "module prices\n", "../prices/prices.go": "package prices\n\nconst Each = 5\n"})
    source = GO.replace("* 5", "* prices.Each").replace("\nfunc", '\nimport "prices"\n\nfunc')
    manifest = GO_MOD + "\nrequire prices v0.0.0\n\nreplace prices => ../prices\n"
    mended(equip(project, {**SHOPS["go"].files, "go.mod": manifest, "cart.go": source}))


def test_a_bug_that_vet_objects_to_is_repaired_but_is_not_green_while_no_test_fails(project):
    never = GO.replace("count > 10", "count == 10 && count == 20")
    assert "||" in equip(project, {**SHOPS["go"].files, "cart.go": never}).repair()["patch"]["diff"]
    project.write({"cart.go": GO.replace("count > 10", "count >= 10 || count == 1 && count == 2")})
    assert "suspect and" in project.refusal()


def test_a_package_that_never_built_is_not_held_against_a_patch(project):
    example = 'package main\n\nimport "example.com/absent"\n\nfunc main() { absent.Run() }\n'
    shop = SHOPS["go"]
    answer = mended(equip(project, {**shop.files, "examples/demo/main.go": example}), shop.tests)
    assert "red with and without the patch: ./examples/demo" in str(answer["gates"])


def test_a_typo_that_breaks_the_build_of_a_package_in_a_folder_is_taken_back_at_once(project):
    files = SHOPS["go"].files
    text = files["cart.go"].replace("> 10", ">= 10")
    equip(project, {"go.mod": files["go.mod"], "shop/cart.go": text, "shop/cart_test.go": files["cart_test.go"]})
    project.commit()
    answer = project.write({"shop/cart.go": text.replace("count * 5", "coun * 5")}).repair()
    assert "+\tamount := count * 5" in answer["patch"]["diff"] and answer["stats"]["candidates_tried"] < 5


def test_a_lone_slip_runs_the_suite_once_and_a_test_that_was_red_before_is_told_apart(project):
    text = "package shop\n\nfunc First(all []int) int {\n\tif len(all) == 0 {\n\t\treturn 0\n\t}\n\treturn all[0]\n}\n"
    tests = "".join(f"func TestEmpty{it}(t *testing.T) {{ First(nil) }}\n" for it in range(20))
    tests += "func TestOld(t *testing.T) { t.Fail() }\n"
    project.write({"go.mod": "module shop\n\ngo 1.20\n", "first.go": text})
    project.write({"first_test.go": f'package shop\n\nimport "testing"\n\n{tests}'}).commit()
    project.write({"first.go": text.replace("== 0", "!= 0")})
    suite = next(it for it in project.repair("first_test.go::TestEmpty7")["gates"] if it["name"] == "suite")
    assert suite["detail"] == "20 tests passed; red with and without the patch: first_test.go::TestOld"


def test_taking_a_lone_edit_back_may_not_make_a_test_in_another_package_skip(project):
    text = "package shop\n\nfunc IsOpen(hour int) bool {\n\treturn hour > 8\n}\n"
    head = 'package {}\n\nimport (\n\t"testing"\n\n\t"shop"\n)\n\n'
    shut = "func TestShut(t *testing.T) {\n\tif shop.IsOpen(8) {\n\t\tt.Fail()\n\t}\n}\n"
    early = "func TestEarly(t *testing.T) {\n\tif !shop.IsOpen(8) {\n\t\tt.Skip()\n\t}\n}\n"
    project.write({"go.mod": "module shop\n\ngo 1.20\n", "open.go": text})
    project.write({"open_test.go": head.format("shop_test") + shut, "b/b_test.go": head.format("b") + early}).commit()
    project.write({"open.go": text.replace(">", ">=")})
    assert project.json("repair", "open_test.go::TestShut", "--budget", "3")["patch"] is None


def test_a_slip_is_mended_by_itself_beside_a_change_to_the_tests_data(project):
    shop = SHOPS["go"]
    reads = """
        package shop

        import ("os"; "testing")

        func TestFile(t *testing.T) { if text, _ := os.ReadFile("testdata/order"); Total(len(text)) != 15 { t.Error("differs") } }
    """
    right = shop.files[shop.source].replace("> 10", ">= 10")
    equip(project, shop.files | {shop.source: right, "file_test.go": reads, "testdata/order": "abc"}).commit()
    project.write({shop.source: shop.files[shop.source], "testdata/order": "abcdefg"})
    assert f"`regreen repair {shop.target} --apply` mends that cause." in project.text("repair", "--budget", "4").stdout


SCOPED = """\
package shop

func price(count int) (int, bool) { return count * 5, count > 0 }

func Total(count int) (amount int) {
	rebate, ok := price(0)
	defer func() { amount -= rebate }()
	amount, ok = price(count)
	unit, ok := price(1)
	switch {
	case !ok:
		return 0
	case count > 10:
		rebate = amount / 10
		fallthrough
	default:
		for i := 0; i < count; i++ {
			if i*unit > amount {
				break
			}
		}
	}
	return
}
"""


def test_candidates_switched_at_their_site_end_as_they_do_in_a_fresh_process(project):
    equip(project, {**SHOPS["go"].files, "cart.go": SCOPED})
    assert "count >= 10" in str(project.json("repair", SHOPS["go"].line))
    (project.folder / "fix").mkdir()
    (project.folder / "fix/cart.go").write_text(SCOPED.replace("> 10", ">= 10"))
    case = {"name": "scoped", "project": "project", "fix": "fix"}
    (project.folder / "cases.json").write_text(json.dumps({"schema": 1, "cases": [case]}))
    total = json.loads(project.sh(REGREEN, "eval", "../cases.json", "--json", "--agreement=16").stdout)["total"]
    assert (total["sampled"], total["disagreements"]) == (16, 0) and total["sampled_passing"] > 0


def test_a_test_in_another_file_still_runs_when_the_red_one_calls_it(project):
    calls = 'package shop\n\nimport "testing"\n\nfunc TestAll(t *testing.T) { t.Run("bulk", Test_bulk) }\n'
    mended(equip(project, {**SHOPS["go"].files, "all_test.go": calls}), "all_test.go")


def test_a_clause_for_the_red_tests_input_alone_is_a_special_case(project):
    clause = "\tswitch {\n\tcase count == 10:\n\t\treturn 45\n\t}\n\tamount := count"
    gates = judged(equip(project, SHOPS["go"].files), "cart.go", "\tamount := count", clause, SHOPS["go"].line)
    assert gates["overfit"]["status"] == "failed" and "special-case" in gates["overfit"]["detail"]


def test_a_slip_made_twice_is_not_mended_in_a_third_place_that_no_test_asks_for(project):
    checks = "\tif count > 900 {\n\t\treturn 0\n\t}\n\tif count > 20 {\n\t\tamount -= 7\n\t}\n\treturn amount"
    rows = "func TestMore(t *testing.T) { if Total(19) != 85 || Total(21) != 87 || Total(999) != 0 { t.Fail() } }\n"
    files = {"cart.go": GO.replace("\treturn amount", checks), "cart_test.go": GO_TESTS.replace("90", "83") + rows}
    diff = equip(project, {**SHOPS["go"].files, **files}).offer()["patch"]["diff"]
    assert "count >= 10" in diff and "count >= 20" in diff and ">= 900" not in diff
