//! Each family of the search, from the failing test to the patch.

use crate::project::*;

#[track_caller]
fn check(code: &str, claims: &[&str], added: &[&str]) {
    assert_eq!(Project::lib(code, claims).repair(&[]).added(), added);
}

#[test]
fn a_constant() {
    check(
        "RATE = 0.3\ndef tax(n):\n    return n * RATE\n",
        &["tax(10) == 2", "tax(50) == 10"],
        &["RATE = 0.2"],
    );
}

#[test]
fn a_limit() {
    check(
        "LIMIT = 10\ndef fits(n):\n    return n <= LIMIT\n",
        &["fits(100) and not fits(101)"],
        &["LIMIT = 100"],
    );
}

#[test]
fn a_missing_entry() {
    check(
        "KINDS = {\n    'jpg': 'image',\n    'txt': 'text',\n}\ndef kind(e):\n    return KINDS[e]\n",
        &["kind('png') == 'image'", "kind('jpg') == 'image'", "kind('txt') == 'text'"],
        &["'png': 'image',"],
    );
}

#[test]
fn the_spacing_is_kept() {
    check("def gap(a, b):\n    return (a-b)*2\n", &["gap(5, 1) == 4", "gap(9, 2) == 7"], &["return a-b"]);
}

#[test]
fn the_same_edit_at_sibling_sites() {
    check(
        "def inside(x, y, size):\n    return x <= size and y <= size\n",
        &["not inside(5, 0, 5)", "not inside(0, 5, 5)", "inside(4.5, 4.5, 5)"],
        &["return x < size and y < size"],
    );
}

#[test]
fn a_second_edit_on_top_of_progress_in_another_file() {
    let project = Project::lib(
        "from low import least\ndef double(n):\n    return n + 2\n",
        &["double(5) == 10 and double(7) == 14", "least([3, 1, double(0)]) == 0"],
    );
    let answer = project.with("low.py", "def least(xs):\n    return max(xs)\n").repair(&[]);
    assert_eq!(answer.best()["family"], "two_edits");
    assert_eq!(answer.added(), ["return n * 2", "return min(xs)"]);
}

#[test]
fn history_undoes_the_slip_and_keeps_the_deliberate_edit() {
    const SLUG: &str = "def slug(title):\n    words = title.lower().split()\n    return '-'.join(w for w in words if w != '&')[:12]\n";
    for (is_committed, summary) in [(true, "Undo a change from commit"), (false, "Undo a change in your")] {
        let project =
            Project::lib(SLUG, &["slug('A & B') == 'a-b'", "slug('one two three four') == 'one-two-thre'"]);
        project.commit("Change");
        project.write("lib.py", &SLUG.replace("words", "parts").replace(" if w != '&')[:12]", ")"));
        if is_committed {
            project.commit("Change");
        }
        let answer = project.repair(&[]);
        assert_eq!(answer.added(), ["return '-'.join(w for w in parts if w != '&')[:12]"]);
        assert_says(&answer.best()["summary"], summary);
    }
}

#[test]
fn a_module_that_no_test_loads_is_imported_from() {
    let project = Project::new(
        "
        # shop/__init__.py
        # shop/tax.py
        def with_tax(price):
            return price * 1.19 + 0.37
        # shop/cart.py
        def total(price):
            return with_tax(price)
        # test_cart.py
        from shop.cart import total

        def test_total():
            assert total(100) == 119.37
        ",
    );
    assert_eq!(project.repair(&[]).added()[0], "from shop.tax import with_tax");
}

#[test]
fn imported_constants_and_functions_that_are_not_imported_yet_are_tried() {
    let project = Project::new(
        "
        # money.py
        LOW_FEE = 'l-17'
        HIGH_FEE = 'h-4711'
        def to_net(n):
            return f'n{n}'
        def to_gross(n):
            return f'{n * 7}g!'
        # test_bill.py
        from bill import bill

        def test_bill():
            assert [bill(1), bill(2)] == [('7g!', 'H-4711'), ('14g!', 'H-4711')]
        # bill.py
        from money import *

        def bill(n):
            return to_gross(n), LOW_FEE.upper()
        ",
    );
    assert_eq!(project.repair(&[]).added(), ["return to_gross(n), HIGH_FEE.upper()"]);
    project.write("bill.py", "from money import to_net\n\ndef bill(n):\n    return to_net(n), 'H-4711'\n");
    assert_eq!(project.repair(&[]).added(), ["from money import to_gross", "return to_gross(n), 'H-4711'"]);
}
