//! The ways to name a test.

use serde_json::json;

use crate::project::*;

#[test]
fn every_way_to_name_a_test() {
    let project = Project::cart();
    for name in [
        BULK,
        "tests/test_cart.py:9",
        "tests/test_cart.py:8:5",
        "tests/test_cart.py",
        "tests",
        "tests.test_cart",
    ] {
        assert_eq!(project.repair(&[name]).is("repaired")["targets"], json!([BULK]), "{name}");
    }
}

#[test]
fn a_bare_name_must_fit_one_test() {
    let project = Project::cart();
    assert_eq!(project.repair(&["test_bulk"]).is("repaired")["targets"], json!([BULK]));
    project.write("tests/test_again.py", CART_TESTS);
    assert!(project.refusal(&["test_bulk"]).contains("2 tests are called test_bulk"));
    project.write("regreen.toml", "exclude = ['tests/test_again.py']");
    assert_eq!(project.repair(&["test_bulk"]).is("repaired")["targets"], json!([BULK]));
    assert!(project.refusal(&["tests::test_gone"]).contains("names no file and no test"));
}

#[test]
fn a_project_with_no_tests_is_not_green() {
    assert!(Project::new(&format!("# cart.py\n{CART}")).refusal(&[]).contains("ran no test"));
}
