//! Naming the change that broke a test.

use crate::project::*;

fn green_cart() -> Project {
    let project = Project::cart();
    project
        .with("cart.py", &format!("{}\n\ndef label(n):\n    return n\n", fixed_cart()))
        .commit("Add the cart");
    project
}

#[test]
fn the_commit_and_the_hunk_are_found_among_many() {
    let (project, mut culprit) = (green_cart(), String::new());
    for number in 0..12 {
        project.write("cart.py", &format!("# {number}\n{}", project.read("cart.py")));
        if number == 4 {
            project.replace("cart.py", ">= 10", "> 10");
            project.replace("cart.py", "return n", "return n + 0");
        }
        let id = project.commit("Tidy up");
        culprit = if number == 4 { id } else { culprit };
    }
    let answer = project.repair(&[]).is("repaired");
    assert_eq!((answer.cause(), text(&answer["cause"]["commit"])), (("slip", "cart.py", 15), &*culprit));
    assert_says(&answer["cause"]["message"], "changes `>=` to `>`");
    assert_eq!(answer.added(), FIX);
}

#[test]
fn an_uncommitted_slip_is_named_with_no_commit() {
    let project = green_cart();
    project.replace("cart.py", ">= 10", "> 10");
    let answer = project.repair(&[]).is("repaired");
    assert_eq!(answer.cause(), ("slip", "cart.py", 3));
    assert!(answer["cause"]["commit"].is_null());
}

#[test]
fn a_harmless_edit_does_not_hide_the_commit_before_it() {
    let project = green_cart();
    project.replace("cart.py", "0.9", "0.8");
    let commit = project.commit("Give 20% off");
    project.replace("cart.py", "sum(prices)", "sum(list(prices))");
    let answer = project.repair(&[]).is("outdated");
    assert_eq!((answer.cause(), text(&answer["cause"]["commit"])), (("deliberate", "cart.py", 4), &*commit));
}

#[test]
fn a_test_that_never_passed_has_no_cause() {
    let project = Project::cart();
    assert!(project.repair(&[]).is("repaired")["cause"].is_null());
    project.with("tests/test_cart.py", "").commit("Add the cart");
    assert!(project.with("tests/test_cart.py", CART_TESTS).repair(&[])["cause"].is_null());
}

#[test]
fn a_function_that_does_not_exist_gets_a_place_and_a_signature() {
    let project = Project::cart();
    let test = "from cart import with_tax\n\n\ndef test_tax():\n    net = 100\n    assert with_tax(net, 0.2) == 120\n";
    let answer = project.with("tests/test_cart.py", test).repair(&[]).is("not_repaired");
    assert_says(&answer["message"], "It belongs in cart.py, as `def with_tax(net, number)`");
}

#[test]
fn a_slip_in_the_change_that_brought_the_test_is_its_cause() {
    let project = Project::lib("def one():\n    return 1\n", &["one() == 1"]);
    project.commit("Count");
    project.with("cart.py", CART).with("tests/test_cart.py", CART_TESTS);
    let commit = project.commit("Add the cart");
    let answer = project.repair(&[]);
    assert_eq!((answer.cause(), text(&answer["cause"]["commit"])), (("slip", "cart.py", 3), &*commit));
    assert_says(&answer["cause"]["message"], "adds both the test and the code that fails it, in cart.py");
}

#[test]
fn a_change_to_the_test_is_not_laid_at_an_older_commit() {
    let project = Project::lib("def one():\n    return 1\n", &["one() == WANTED"]);
    project.replace("test_lib.py", "def test_0", "WANTED = 1\ndef test_0");
    project.commit("Count");
    project.replace("lib.py", "return 1", "return 2 - 1");
    project.commit("Reckon");
    project.replace("test_lib.py", "WANTED = 1", "WANTED = 7");
    assert!(project.repair(&[])["cause"].is_null());
}

#[test]
fn no_search_is_made_for_a_function_that_nothing_resembles() {
    let project = Project::cart();
    let test =
        "import cart\n\n\ndef test_tax():\n    net = cart.total([1])\n    assert cart.with_tax(net) == 2\n";
    let answer = project.with("tests/test_cart.py", test).repair(&[]).is("not_repaired");
    assert_says(&answer["message"], "It belongs in cart.py");
    assert_eq!(answer["stats"]["candidates_tried"], 0);
}
