//! What specs and the reference revision do to a repair.

use serde_json::json;

use crate::project::*;

const SPEC: &str = ".regreen/specs/totals.feature";

fn feature(tag: &str, module: &str, call: &str, result: &str) -> String {
    format!(
        "Feature: Totals\n  Background:\n    Given `from {module} import total`\n  \
         @{tag}\n  Scenario: Row 1\n    When I call `{call}`\n    Then it returns `{result}`\n"
    )
}

/// Both `+` and `*` pass the one test.
fn thin() -> Project {
    Project::new(
        "
        # cart.py
        def total(a, b):
            return a - b
        # tests/test_cart.py
        from cart import total
        def test_one():
            assert total(2, 2) == 4
        ",
    )
}

#[test]
fn the_setting_turns_it_all_off() {
    let project = Project::cart();
    let answer = project
        .with(SPEC, "not a feature")
        .with("regreen.toml", "specs = false")
        .repair(&[BULK])
        .is("repaired");
    assert!(answer["spec"].is_null() && !each(&answer["gates"], "name").contains(&"spec"));
}

#[test]
fn a_written_spec_chooses_among_patches_that_pass_the_test() {
    for cold in [false, true] {
        let project = thin();
        assert_eq!(project.repair(&[]).added(), ["return a + b"]);
        let mut request =
            project.with(SPEC, &feature("reproduces", "cart", "total(3, 4)", "12")).request(&[]);
        request.cold = cold;
        let answer = project.run(&request);
        assert_eq!(answer.added(), ["return a * b"]);
        assert_says(answer.gate("spec"), "1 from .regreen/specs");
        assert_eq!(answer["written_specs"][0]["scenarios"][0]["with_patch"], json!({ "status": "passed" }));
    }
}

#[test]
fn a_veto_is_explained() {
    let project = Project::cart();
    project.write(SPEC, &feature("preserves", "cart", "total([5] * 10)", "50"));
    let answer = project.repair(&[BULK]).is("not_repaired");
    assert_eq!(answer.gate("spec")["status"], "failed");
    assert_says(&answer["message"], &format!("\"Row 1\" ({SPEC}:5) fails: "));
    assert_says(&answer["message"], "45.0");
}

#[test]
fn a_failing_spec_about_other_code_does_not_block() {
    let project = Project::cart();
    project.write("tax.py", "def total(amount):\n    return amount\n");
    let answer =
        project.with(SPEC, &feature("reproduces", "tax", "total(100)", "120")).repair(&[BULK]).is("repaired");
    assert_eq!(
        *answer.gate("spec"),
        json!({ "name": "spec", "status": "passed", "detail": "3 scenarios passed" })
    );
}

#[test]
fn a_failing_spec_covers_the_constants_that_its_functions_read() {
    let project = Project::new(
        "
        # rates.py
        LIMIT = 2
        # cart.py
        from rates import LIMIT
        def total(n):
            return n <= LIMIT
        # tests/test_cart.py
        from cart import total
        def test_two():
            assert total(2)
        ",
    );
    project.commit("Change");
    project.with("rates.py", "LIMIT = 1\n").commit("Tidy up");
    assert_eq!(project.repair(&[]).added(), ["LIMIT = 2"]);
    let answer = project.with(SPEC, &feature("reproduces", "cart", "total(3)", "True")).repair(&[]);
    assert_says(&answer["guesses"][0]["diff"], "+LIMIT = 10");
    assert_says(answer.gate("spec"), "1 from .regreen/specs");
}

#[test]
fn a_spec_that_cannot_run_or_be_read_never_passes_in_silence() {
    let project = Project::cart();
    let answer =
        project.with(SPEC, &feature("reproduces", "gone", "total([])", "0")).repair(&[BULK]).is("repaired");
    assert_eq!(answer.gate("spec")["status"], "skipped");
    assert_says(answer.gate("spec"), "No module named 'gone'");
    assert!(
        project.with(SPEC, "Feature: F\n<<<<<<< HEAD\n").refusal(&[BULK]).starts_with(&format!("{SPEC}:2: "))
    );
}

#[test]
fn a_deliberate_change_since_the_reference_is_kept() {
    let project = Project::cart();
    project.with("cart.py", &fixed_cart()).commit("Change");
    let meant = "    if len(prices) < 9:\n        amount += 3\n    return amount";
    let answer =
        project.with("cart.py", &CART.replace("    return amount", meant)).repair(&[BULK]).is("repaired");
    assert_eq!(answer["patch"]["files"][0]["text"], fixed_cart().replace("    return amount", meant));
    assert_eq!(answer.gate("spec")["status"], "passed");
    assert_ne!(answer["confidence"]["level"], "high");
}
