//! When it is the test that is wrong.

use crate::project::*;

/// The discount was 10% when the tests last passed, and is 20% now.
fn changed() -> Project {
    let project = Project::cart();
    project.with("cart.py", &fixed_cart()).with("README.md", "Ten get 10% off.\n").commit("Add the cart");
    project.replace("cart.py", "0.9", "0.8");
    project
}

#[test]
fn a_change_that_is_also_written_down_was_meant_and_undoing_it_is_only_a_guess() {
    let signs = [
        ("README.md", "10%", "20%", "in README.md", "amount *= 0.9"),
        ("cart.py", "0.8", "0.8  # now 20% off", "in a comment", "amount *= 0.9  # now 20% off"),
    ];
    for (path, old, new, sign, undone) in signs {
        let project = changed();
        project.replace(path, old, new);
        let answer = project.repair(&[BULK]).is("unconfirmed");
        assert_says(&answer["outdated"]["message"], sign);
        assert_eq!(added_lines(&answer["guesses"][0]), [undone]);
        assert!(each(&answer["guesses"], "diff").iter().all(|diff| diff.starts_with("--- a/cart.py")));
    }
}

#[test]
fn a_change_that_updates_other_tests_was_meant_and_gets_no_patch() {
    let project = changed();
    project.replace("tests/test_cart.py", "== 90", "== 80");
    assert_says(&project.repair(&[BULK]).is("not_repaired")["outdated"]["message"], "updates other tests");
}

#[test]
fn a_commits_message_tells_a_change_that_was_meant_from_a_slip() {
    let code = "PAGE_SIZE = 10\n\n\ndef pages(count):\n    return count // PAGE_SIZE\n";
    for (message, sign) in [
        ("Show more rows on a page", Some("names `PAGE_SIZE`")),
        ("Change it, as support asked", Some("says in its message that it was wanted")),
        ("Ten rows are no longer enough", Some("says in its message that it was wanted")),
        ("Tidy up", None),
    ] {
        let project = Project::lib(code, &["pages(100) == 10"]);
        project.commit("Count");
        project.replace("lib.py", "= 10", "= 25");
        project.commit(message);
        let answer = project.repair(&[]).is(if sign.is_some() { "unconfirmed" } else { "repaired" });
        sign.inspect(|sign| assert_says(&answer["outdated"]["message"], sign));
    }
}

#[test]
fn a_test_that_is_newer_than_a_commit_is_not_behind_it() {
    let project = changed();
    project.commit("Give 20% off");
    assert_says(&project.repair(&[BULK])["outdated"]["message"], "in its message");
    project.replace("tests/test_cart.py", "[5] * 10) == 45", "[6] * 10) == 54");
    assert!(project.repair(&[BULK])["outdated"].is_null());
}

#[test]
fn a_slip_has_no_such_sign_and_is_undone() {
    let answer = changed().repair(&[]).is("repaired");
    assert!(answer["outdated"].is_null());
    assert_eq!(answer.added(), ["amount *= 0.9"]);
}

#[test]
fn an_earlier_commit_is_not_blamed_for_an_uncommitted_slip() {
    let project = changed();
    project.with("cart.py", &format!("{}\n\n# Delivery takes 20 days.\n", fixed_cart())).commit("Change");
    project.replace("cart.py", "0.9", "0.8");
    assert!(project.repair(&[]).is("repaired")["outdated"].is_null());
}

#[test]
fn a_failure_without_a_plain_expected_value_is_left_to_the_user() {
    let project = changed();
    project.replace("tests/test_cart.py", "10) == 45", "10) > 44");
    let answer =
        Answer::of(regreen_api::update_expectation(&project.request(&[BULK]), &()).unwrap(), &project);
    assert!(answer["patch"].is_null());
    assert_says(&answer["message"], "by hand");
}
