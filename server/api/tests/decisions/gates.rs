//! Only a patch that the whole suite accepts is offered, and tests are never patched.

use regreen_backend::ColdRun;
use regreen_test_utils::Fake;

use crate::project::*;

/// The cart with one test, and others where only the gate `suite` sees them.
fn cart_with_far_tests(tests: &str) -> Project {
    let project = Project::cart();
    project.write(
        "tests/test_cart.py",
        "from cart import total\ndef test_bulk():\n    assert total([5] * 10) == 45\n",
    );
    project.write("other/test_other.py", &format!("from cart import total\n{tests}"));
    project
}

#[test]
fn a_patch_that_breaks_a_far_test_is_rejected_and_the_search_goes_on() {
    let project = Project::new(
        "
        # age.py
        def is_adult(age):
            return age > 20
        # tests/test_age.py
        from age import is_adult
        def test_it():
            assert is_adult(18) and not is_adult(17)
        # other/test_far.py
        from age import is_adult
        def test_far():
            assert is_adult(40) and is_adult(19)
        ",
    );
    assert_eq!(project.repair(&["tests/test_age.py"]).added(), ["return age > 17"]);
}

#[test]
fn contradictory_tests_get_no_patch() {
    let project = cart_with_far_tests("def test_full_price():\n    assert total([5] * 10) == 50\n");
    let answer = project.repair(&[BULK]).is("not_repaired");
    assert_eq!(answer.gate("suite")["status"], "failed");
    assert_says(answer.gate("suite"), "test_full_price");
}

#[test]
fn helpers_and_configuration_are_never_patched() {
    for (module, path) in
        [("helpers", "tests/helpers.py"), ("conftest", "conftest.py"), ("vendor", "vendor.py")]
    {
        let project = Project::new(&format!(
            "
            # {path}
            def limit():
                return 2
            # tests/test_it.py
            from {module} import limit
            def test_it():
                assert limit() == 1
            # regreen.toml
            protect = ['vendor.py']
            "
        ));
        assert!(items(&project.repair(&[]).is("not_repaired")["suspects"]).is_empty(), "{path}");
    }
}

#[test]
fn the_expected_text_is_not_pasted_into_a_stub() {
    Project::lib("def title(n):\n    return 'TODO'\n", &["title(7) == 'Chapter seven'"])
        .repair(&[])
        .is("not_repaired");
}

#[test]
fn the_expected_value_is_not_written_into_the_code() {
    let code =
        "def checksum(text):\n    total = 0\n    for c in text:\n        total += len(c)\n    return total\n";
    Project::lib(code, &["checksum('regreen') == 81237"]).repair(&[]).is("not_repaired");
}

#[test]
fn warm_and_cold_screening_give_the_same_patch() {
    for kind in [ColdRun::Streamed, ColdRun::Batched] {
        for cold in [false, true] {
            let mut project = Project::cart();
            project.backend = Fake::claiming(kind);
            let mut request = project.request(&[BULK]);
            request.cold = cold;
            assert_eq!(project.run(&request).added(), FIX, "{kind:?}, cold: {cold}");
        }
    }
}

#[test]
fn a_runner_with_no_workers_can_still_undo_a_slip() {
    let mut project = Project::cart();
    project.backend = Fake::claiming(ColdRun::WholeSuite);
    assert_says(&project.repair(&[BULK]).is("not_repaired")["message"], "only undoes recent edits");
    project.with("cart.py", &fixed_cart()).commit("Change");
    assert_eq!(project.with("cart.py", CART).repair(&[BULK]).added(), FIX);
}
