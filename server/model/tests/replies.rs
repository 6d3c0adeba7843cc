//! Replies as models write them, and the files that come of them.

use std::ops::RangeInclusive;

use regreen_model::{Files, feature_in, read_edits};

const CART: &str = "\
import os

RATE = 0.9


def total(prices):
    amount = sum(prices)
    if len(prices) > 10:
        amount *= RATE
    return amount


class Cart(Base):
    @property
    def size(self):
        amount = len(self.items)
        return amount

    def clear(self):
        self.items = []
";
const FIX: (&str, &str) = ("> 10", ">= 10");

struct Project {
    files: Vec<(&'static str, &'static str)>,
    shown: Vec<(String, RangeInclusive<u32>)>,
}

impl Files for Project {
    fn root(&self) -> &str {
        "/shop"
    }

    fn paths(&self) -> Vec<&str> {
        self.files.iter().map(|file| file.0).collect()
    }

    fn open(&self, path: &str) -> Result<String, String> {
        let text = self.files.iter().find(|file| file.0 == path).map_or("", |file| file.1);
        if path.starts_with("tests/") { Err(format!("{path} is a test")) } else { Ok(text.into()) }
    }

    fn shown(&self) -> &[(String, RangeInclusive<u32>)] {
        &self.shown
    }
}

/// Each proposal's files, one after the other.
fn read_in(cart: &'static str, reply: &str) -> Result<Vec<String>, String> {
    let files = vec![
        ("src/cart.py", cart),
        ("a/tax.py", "VAT = 1\n"),
        ("b/tax.py", ""),
        ("tests/test_cart.py", "x\n"),
    ];
    let project =
        Project { files, shown: vec![("src/cart.py".into(), 14..=17), ("src/cart.py".into(), 1..=20)] };
    let proposals = read_edits(reply, &project)?;
    Ok(proposals.into_iter().map(|proposal| proposal.into_values().collect()).collect())
}

#[track_caller]
fn check(reply: &str, changes: &[(&str, &str)]) {
    let expected = changes.iter().fold(CART.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
    assert_eq!(read_in(CART, reply), Ok(vec![expected]));
}

#[track_caller]
fn refuses(reply: &str, words: &str) {
    let outcome = read_in(CART, reply);
    assert!(outcome.as_ref().is_err_and(|why| why.contains(words)), "{outcome:?}");
}

fn block(file: &str, old: &str, new: &str) -> String {
    format!("{file}\n```python\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```\n")
}

fn fix_in(file: &str) -> String {
    block(file, "    if len(prices) > 10:", "    if len(prices) >= 10:")
}

#[test]
fn a_file_is_named_in_many_ways() {
    let names =
        ["src/cart.py", "cart.py", "**File: `./src/cart.py`**", "/shop/src/cart.py", "src\\cart.py", ""];
    for name in
        names.into_iter().chain(["This makes tests/test_cart.py pass:", "### src/cart.py (lines 6-10)"])
    {
        check(&fix_in(name), &[FIX]);
    }
}

#[test]
fn a_name_that_is_not_one_file_of_the_project_is_rejected() {
    for name in ["../src/cart.py", "/etc/cart.py", "~/cart.py", "src/../../cart.py"] {
        refuses(&fix_in(name), "outside the project");
    }
    refuses(&fix_in("tax.py"), "several files");
    refuses(&fix_in("art.py"), "no file of the project");
    refuses(&(fix_in("cart.py") + &block("test_cart.py", "x", "y")), "is a test");
}

#[test]
fn text_that_occurs_twice_gives_a_candidate_for_each_place_the_suspect_first() {
    let texts = read_in(CART, &block("cart.py", "return amount", "return 0"));
    assert!(texts.is_err_and(|why| why.contains("several places")));
    let twice = "def f():\n    return 1\n\n\ndef g():\n    return 1\n";
    assert_eq!(
        read_in(twice, &block("cart.py", "    return 1", "    return 2")).unwrap(),
        [twice.replacen('1', "2", 1), twice.replace("g():\n    return 1", "g():\n    return 2")]
    );
}

#[test]
fn other_indentation_is_tolerated_and_put_right() {
    let new = "if len(prices) >= 10:\n  if RATE:\n    amount *= RATE";
    let nested = ("        amount *= RATE", "        if RATE:\n            amount *= RATE");
    check(&block("cart.py", "if len(prices)>10:\n  amount *= RATE", new), &[FIX, nested]);
    let tabs = read_in("def f(a):\n\treturn a\n", &block("", "    return a", "    if a:\n        return 1"));
    assert_eq!(tabs.unwrap(), ["def f(a):\n\tif a:\n\t\treturn 1\n"]);
    check(&block("cart.py", "> 10", ">= 10"), &[FIX]);
}

#[test]
fn text_that_is_not_there_is_named() {
    refuses(&block("cart.py", "    amount = sum(prices)\n    if many:", "x"), "not there, at `if many:`");
}

#[test]
fn a_diff_needs_no_right_numbers_and_may_span_files() {
    let hunk = "@@ -40,9 +40,1 @@\ndef total(prices):\n     amount = sum(prices)\n-    if len(prices) > 10:\n+    if len(prices) >= 10:\n";
    check(&format!("So:\n--- a/src/cart.py\n+++ b/src/cart.py\n{hunk}\nThat is all.\n"), &[FIX]);
    check("```diff\n-    if len(prices) > 10:\n+    if len(prices) >= 10:\n```", &[FIX]);
    let more = "--- a/tax.py\n+++ a/tax.py\n@@ -1 +1 @@\n-VAT = 1\n+VAT = 2\n--- /dev/null\n+++ b/z.py\n@@ -0,0 +1 @@\n+Z = 1\n";
    let all = read_in(CART, &format!("```\n--- cart.py\n+++ cart.py\n{hunk}{more}```"));
    assert_eq!(all.unwrap(), [format!("VAT = 2\n{}Z = 1\n", CART.replace(FIX.0, FIX.1))]);
    refuses("--- a/src/cart.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-import os\n", "delete");
}

#[test]
fn a_whole_function_takes_the_place_of_its_namesake_and_examples_are_passed_over() {
    let old = "def total(prices):\n  amount = sum(prices)\n  if len(prices) > 10:\n    amount *= RATE\n  return amount\n";
    let usage = "from cart import total\nitems = [5] * 10\nprint(total(items))\n\ndef test_it():\n    pass\n";
    let new = old.replace(FIX.0, FIX.1);
    check(&format!("Was:\n```python\n{old}```\nNow:\n```python\n{new}```\nUse:\n```\n{usage}```"), &[FIX]);
    check(&format!("```python\n# src/cart.py\nfrom cart import total\n{new}print(total([]))\n```"), &[FIX]);
    check(&new, &[FIX]);
}

#[test]
fn a_method_keeps_its_class_its_decorator_and_its_siblings() {
    let change = [("        amount = len(self.items)\n        return amount", "        return 1")];
    check("```python\ndef size(self):\n    return 1\n```", &change);
    check("```python\n    def size(self):\n        return 1\n```", &change);
    check(
        "cart.py\n```python\nclass Cart:\n    @property\n    def size(self):\n        return 1\n```",
        &change,
    );
}

#[test]
fn new_definitions_and_imports_find_their_places() {
    let code = "import math\nRATE = 1\n\ndef helper():\n    return 1\n\ndef total(prices):\n    return helper()\n\ndef __len__(self):\n    return 0\n";
    let old = &CART[CART.find("def total").unwrap()..CART.find("\n\n\nclass").unwrap()];
    let total = (old, "def helper():\n    return 1\n\n\ndef total(prices):\n    return helper()");
    let (functions, method) = code.split_at(code.find("def __len__").unwrap());
    check(&format!("```python\n{functions}```"), &[("os\n", "os\nimport math\n"), ("0.9", "1"), total]);
    check(
        &format!("```python\n{method}```"),
        &[("= []\n", "= []\n\n    def __len__(self):\n        return 0\n")],
    );
}

#[test]
fn a_whole_file_loses_no_definition() {
    let fixed = CART.replace(FIX.0, FIX.1);
    check(&format!("src/cart.py\n```python\n{fixed}```"), &[FIX]);
    check(&format!("src/cart.py\n```python\n{}```", fixed.split("class").next().unwrap()), &[FIX]);
    let script = "N = 0\nfor i in [1]:\n    N += i\n";
    assert_eq!(
        read_in(script, &format!("cart.py\n```\n{}```", script.replace('1', "2"))).unwrap(),
        [script.replace('1', "2")]
    );
}

#[test]
fn a_reply_that_is_cut_off_or_leaves_code_out_is_rejected() {
    refuses("```python\ndef total(prices):\n    amount = sum(prices)\n", "middle of a block");
    refuses(&(fix_in("cart.py") + "<<<<<<< SEARCH\n    return amount\n=======\n"), "middle of a block");
    refuses("```python\ndef total(prices):\n    amount = 1\n    # rest unchanged\n```", "leaves code out");
    refuses(&block("cart.py", "        amount *= RATE", "        ..."), "leaves code out");
    refuses("I think that the test is wrong.", "no change");
}

#[test]
fn a_secret_that_the_model_never_saw_stays_in_the_file() {
    let file = "def f():\n    password = 'hunter22'\n    return 1\n";
    let reply = "```python\ndef f():\n    password = '[redacted]'\n    return 2\n```";
    assert_eq!(read_in(file, reply).unwrap(), [file.replace('1', "2")]);
    assert!(read_in(file, &reply.replace("password", "word")).unwrap_err().contains("[redacted]"));
}

#[test]
fn no_reply_makes_the_reader_panic_or_reach_a_test() {
    let replies = [
        "src/cart.py\n```python\n<<<<<<< SEARCH\n    if len(prices) > 10:\n        amount *= RATE\n=======\n  if len(prices) >= 10:\n    amount *= RATE\n>>>>>>> REPLACE\n```\n",
        "```diff\n--- a/cart.py\n+++ b/cart.py\n@@ -8,2 +8,2 @@\n-    if len(prices) > 10:\n+    if len(prices) >= 10:\n         amount *= RATE\n```\n",
        "In `cart.py`:\n```python\nimport math\nRATE = 1\n\ndef total(prices):\n\treturn 1\n\nclass Cart(Base):\n    @property\n    def size(self):\n        return 2\n```\n",
    ];
    regreen_test_utils::survives(&replies, |reply| {
        feature_in(reply);
        read_in(CART, reply).inspect(|files| assert!(!files.iter().any(|it| it.starts_with("x\n")))).is_ok()
    });
}

#[test]
fn a_feature_is_found_around_its_own_fences() {
    let feature = "Feature: F\n  Scenario: S\n    Given this code\n      ```\n      x = 1\n      ```\n";
    assert_eq!(feature_in(&format!("Here:\n```gherkin\n{feature}```\nDone.")).as_deref(), Some(feature));
    assert_eq!(feature_in("None."), None);
}
