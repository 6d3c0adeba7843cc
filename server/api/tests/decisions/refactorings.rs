//! Finishing a rename, a move or a new signature at every use.

use crate::project::*;

fn invoices() -> Project {
    let project = Project::new(
        "
        # money.py
        def cents(amount):
            return amount * 100
        # invoice.py
        from money import cents

        def line(item):
            return cents(item[0])

        def footer(order):
            return cents(order[0])

        def reminder(bill):
            return cents(bill[0])

        def other(cents):
            return cents
        # test_invoice.py
        from invoice import footer

        def test_footer():
            assert footer([9, 100]) == 900
        ",
    );
    project.commit("Add invoices");
    project
}

#[test]
fn a_rename_reaches_the_untested_use_and_spares_a_local_of_that_name() {
    let project = invoices();
    project.replace("money.py", "cents", "to_cents");
    let answer = project.repair(&[]).is("repaired");
    assert_eq!(answer.cause(), ("refactoring", "money.py", 1));
    let uses = ["item", "order", "bill"].map(|it| format!("return to_cents({it}[0])"));
    assert_eq!(answer.added(), ["from money import to_cents", &uses[0], &uses[1], &uses[2]]);
}

#[test]
fn a_new_argument_is_made_as_in_the_call_that_was_updated() {
    let project = invoices();
    project.with("money.py", "def cents(amount, rate):\n    return amount * rate\n");
    project.replace("invoice.py", "item[0]", "item[0], item[1]");
    let answer = project.repair(&[]).is("repaired");
    assert_eq!(answer.added(), ["return cents(order[0], order[1])", "return cents(bill[0], bill[1])"]);
}

#[test]
fn with_no_such_call_it_is_the_constant_that_the_parameter_has_replaced() {
    let project = invoices();
    project.with("money.py", "def cents(rate, amount):\n    return amount * rate\n");
    assert_eq!(project.repair(&[]).is("repaired").added()[1], "return cents(100, order[0])");
}

#[test]
fn an_import_follows_a_function_that_has_moved() {
    let project = invoices();
    project.with("units.py", &project.read("money.py")).with("money.py", "RATE = 1\n");
    assert_eq!(project.repair(&[]).is("repaired").added(), ["from units import cents"]);
}

#[test]
fn a_rename_that_has_only_missed_the_tests_is_finished_by_their_update() {
    let project = invoices();
    project.replace("invoice.py", "def footer", "def total_line");
    assert_eq!(project.repair(&[]).is("outdated").cause(), ("refactoring", "invoice.py", 6));
    let update = Answer::of(regreen_api::update_expectation(&project.request(&[]), &()).unwrap(), &project);
    assert_eq!(
        update.is("updated").added(),
        ["from invoice import total_line", "assert total_line([9, 100]) == 900"]
    );
}

#[test]
fn a_typo_in_a_definition_is_no_rename() {
    let project = invoices();
    project.replace("money.py", "cents", "cnets");
    assert_eq!(project.repair(&[]).is("repaired").added(), ["def cents(amount):"]);
}

#[test]
fn a_call_that_was_missed_is_not_blamed_for_another_fault() {
    let project = invoices();
    project
        .with("money.py", "def cents(amount, rate=100, floor=0):\n    return amount * rate\n")
        .commit("Tidy up");
    project.replace("money.py", "* rate", "+ rate");
    assert_eq!(project.repair(&[]).is("repaired").cause(), ("slip", "money.py", 2));
}

#[test]
fn a_new_argument_that_nothing_supplies_is_left_empty_as_a_guess() {
    let project = invoices();
    project.with("money.py", "def cents(amount, note: str):\n    return amount * 100\n");
    let answer = project.repair(&[]).is("unconfirmed");
    assert_eq!(answer.cause(), ("refactoring", "money.py", 1));
    assert_eq!(added_lines(&answer["guesses"][0])[0], r#"return cents(item[0], "")"#);
    assert_says(&answer["guesses"][0]["doubt"], "Nothing shows what the new argument");
}

#[test]
fn a_constant_that_one_call_passes_is_only_a_guess_for_the_others() {
    let project = invoices();
    project.with("money.py", "def cents(amount, note):\n    return amount * 100\n");
    project.replace("invoice.py", "item[0]", "item[0], 'line'");
    let answer = project.repair(&[]).is("unconfirmed");
    assert_eq!(added_lines(&answer["guesses"][0])[0], "return cents(order[0], 'line')");
}

#[test]
fn a_further_result_is_left_aside_at_every_call() {
    let code = "def ends(n):\n    return 0, n\ndef low(n):\n    a, b = ends(n)\n    return a\ndef high(n):\n    a, b = ends(n)\n    return b\n";
    let project = Project::lib(code, &["high(4) == 4"]);
    project.commit("Measure");
    project.replace("lib.py", "0, n", "0, n // 2, n");
    let answer = project.repair(&[]).is("repaired");
    assert_eq!((answer.cause().0, answer.added()), ("refactoring", vec!["a, _, b = ends(n)"; 2]));
}

#[test]
fn a_key_that_a_commit_renames_by_one_letter_is_no_typo() {
    let code = "def user():\n    return {'name': 'a'}\ndef greeting():\n    return user()['name']\nKINDS = ['name', 'id']\n";
    let project = Project::lib(code, &["greeting() == 'a'"]);
    project.commit("Greet");
    project.replace("lib.py", "{'name'", "{'fname'");
    project.commit("Rename name to fname");
    let answer = project.repair(&[]).is("repaired");
    assert_eq!((answer.cause().0, answer.added()), ("refactoring", vec!["return user()['fname']"]));
}

#[test]
fn a_call_with_a_variable_of_the_new_parameters_name_is_not_given_the_old_constant() {
    let project = invoices();
    project.replace("invoice.py", "reminder(bill)", "reminder(bill, rate)");
    project.commit("Take a rate");
    project.with("money.py", "def cents(amount, rate):\n    return amount * rate\n");
    let answer = project.repair(&[]).is("unconfirmed");
    assert_eq!(
        added_lines(&answer["guesses"][0])[1..],
        ["return cents(order[0], 100)", "return cents(bill[0], rate)"]
    );
}
