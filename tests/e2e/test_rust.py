"""Rust: inline tests, doc tests, workspaces, features and the kept target folder."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from harness import REGREEN
from toolchains import CRATE, RUST, SHOPS, equip, judged, mended

SHOP = SHOPS["cargo"]
CASES = """\
#![cfg(feature = "checks")]
macro_rules! case {
    ($name:ident, $count:expr, $sum:expr) => {
        #[test]
        fn $name() {
            assert_eq!(shop::total($count), $sum);
        }
    };
}
case!(few, 9, 45);
case!(bulk, 10, 45);
case!(many, 20, 90);
"""


def test_tests_made_by_a_macro_in_a_member_that_needs_a_feature_and_a_crate_outside_the_root(project):
    project.write(
        {"../prices/Cargo.toml": CRATE.replace("shop", "prices"), "../prices/src/lib.rs": "pub const EACH: u32 = 5;"}
    )
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["shop", "till"]\nresolver = "2"\n',
        "shop/Cargo.toml": CRATE + '[dependencies]\nprices = { path = "../../prices" }\n',
        "shop/src/lib.rs": "mod cart;\npub use cart::total;\n",
        "shop/src/cart.rs": RUST.replace("* 5", "* prices::EACH"),
        "till/Cargo.toml": CRATE.replace("shop", "till")
        + '[features]\nchecks = []\n[dependencies]\nshop = { path = "../shop" }\n',
        "till/src/lib.rs": "",
        "till/tests/cases.rs": CASES,
    }
    assert mended(equip(project, files), "till/tests/cases.rs")["targets"] == ["till/tests/cases.rs::bulk"]


def test_a_feature_whose_crate_was_never_fetched_is_left_out(project):
    gated = '#[cfg(feature = "rare")]\n#[test]\nfn with_it() {\n    rare::check();\n}\n'
    manifest = CRATE + '[dependencies]\nrare = { version = "1", optional = true }\n'
    equip(project, {"Cargo.toml": manifest, "src/lib.rs": SHOP.files["src/lib.rs"] + gated})
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=project.folder / "index")) as index:
        url = f"http://127.0.0.1:{index.server_port}/"
        release = {"name": "rare", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "0" * 64}
        project.write(
            {
                "../index/config.json": json.dumps({"dl": url}),
                "../index/ra/re/rare": json.dumps(release),
                "../home/.cargo/config.toml": f'[source]\ncrates-io.replace-with = "own"\nown.registry = "sparse+{url}"',
            }
        )
        threading.Thread(target=index.serve_forever, daemon=True).start()
        project.sh("cargo", "generate-lockfile")
        index.shutdown()
    assert 'name = "rare"' in project.read("Cargo.lock")
    assert mended(project, "src/lib.rs")["targets"] == ["src/lib.rs::tests::bulk"]


def test_a_method_of_a_trait_in_a_module_of_its_own(project):
    method = RUST.replace("pub fn total(", "fn total(&self, ")
    source = (
        f"pub struct Cart;\ntrait Sum {{ fn total(&self, count: u32) -> u32; }}\nimpl Sum for Cart {{\n{method}}}\n"
    )
    tests = SHOP.files["src/lib.rs"].removeprefix(RUST).replace("super::total(", "super::Sum::total(&super::Cart, ")
    answer = mended(equip(project, {"Cargo.toml": CRATE, "src/lib.rs": "mod cart;", "src/cart.rs": source + tests}))
    assert answer["targets"] == ["src/cart.rs::tests::bulk"]


def test_inline_tests_and_examples_are_protected_and_count_in_the_suite(project):
    example = "/// ```\n/// assert_eq!(shop::total(8), 40);\n/// ```\n"
    equip(project, {**SHOP.files, "src/lib.rs": example + SHOP.files["src/lib.rs"]})
    assert judged(project, "src/lib.rs", "total(10), 45", "total(10), 50")["scope"]["status"] == "failed"
    assert judged(project, "src/lib.rs", "total(8), 40", "total(8), 4 * 10")["scope"]["status"] == "failed"
    assert (
        "src/lib.rs::total::doc[1] failed"
        in judged(project, "src/lib.rs", "count > 10", "count % 2 == 0")["suite"]["detail"]
    )


def test_a_red_example_is_a_target(project):
    example = "/// ```\n/// assert_eq!(shop::total(10), 45);\n/// assert_eq!(shop::total(9), 45);\n/// ```\n"
    answer = equip(project, {"Cargo.toml": CRATE, "src/lib.rs": example + RUST}).repair()
    assert answer["targets"] == ["src/lib.rs::total::doc[1]"]


def test_a_kept_build_of_a_patch_never_stands_for_the_unpatched_code(project):
    equip(project, {**SHOP.files, "regreen.toml": "jobs = 1"})
    for _ in range(2):
        mended(project, SHOP.line)


def test_the_tests_after_an_overflow_of_the_stack_still_count(project):
    deep = "#[test]\n#[allow(unconditional_recursion)]\nfn a_deep_one() { a_deep_one() }\n"
    equip(project, {**SHOP.files, "src/lib.rs": SHOP.files["src/lib.rs"] + deep})
    assert "red with and without the patch: src/lib.rs::a_deep_one" in str(mended(project, SHOP.line)["gates"])


LONG = """\
pub fn total(count: u32) -> u32 {
    let name = String::from("cart");
    PADDING
    let size = name.clone().len() as u32;
    let Some(each) = size.checked_add(1) else { return 0 };
    let mut amount = match count.checked_mul(each) {
        Some(amount) => amount,
        None => return 0,
    };
    if count > 10 {
        amount = amount * 9 / 10;
    }
    drop(name);
    amount
}
""".replace("PADDING", "// A function this long has only the changed part of it in each variant.\n    " * 9)


def test_the_parts_of_a_long_function_are_switched_by_themselves(project):
    source = SHOP.files["src/lib.rs"].replace(RUST, LONG)
    assert mended(equip(project, {**SHOP.files, "src/lib.rs": source}), SHOP.target)["stats"]["candidates_tried"] > 20


def test_the_same_slip_in_two_parts_of_a_long_function_is_mended_by_one_candidate(project):
    twice = "if count > 10 {\n        amount *= 9;\n    }\n    if count > 10 {\n        amount /= 10;"
    long = LONG.replace("if count > 10 {\n        amount = amount * 9 / 10;", twice)
    equip(project, {**SHOP.files, "src/lib.rs": SHOP.files["src/lib.rs"].replace(RUST, long)})
    assert str(project.json("repair", SHOP.target)).count("+    if count >= 10") >= 2


def test_a_part_whose_value_cannot_leave_its_switch_has_its_function_copied(project):
    lives_on = "let kept = &[&name.len(), &(count as usize)];\n    let size = *kept[0] as u32;"
    source = SHOP.files["src/lib.rs"].replace(RUST, LONG.replace("let size = name.clone().len() as u32;", lives_on))
    assert mended(equip(project, {**SHOP.files, "src/lib.rs": source}), SHOP.target)["stats"]["candidates_tried"] > 20


@pytest.mark.parametrize("is_checked", ["true", "false"])
def test_an_optimised_profile_keeps_its_debug_assertions_in_the_worker(project, is_checked):
    profile = f"\n[profile.test]\nopt-level = 2\ndebug-assertions = {is_checked}\n"
    source = "pub fn is_bulk(count: u32) -> bool {\n    count > 10\n}\n"
    tests = (
        f"#[test]\nfn bulk() {{\n    assert_eq!(cfg!(debug_assertions), {is_checked});\n"
        "    assert!(!shop::is_bulk(9) && shop::is_bulk(10) && shop::is_bulk(11));\n}\n"
    )
    answer = equip(project, {"Cargo.toml": CRATE + profile, "src/lib.rs": source, "tests/bulk.rs": tests}).offer()
    assert "+    count >= 10" in answer["patch"]["diff"] and "fresh processes" not in " ".join(answer["notes"])


def test_a_failure_shows_both_values(project):
    assert equip(project, SHOP.files).json("locate", SHOP.target)["failure"].endswith("failed left: 50 right: 45")


def test_an_answer_that_is_a_variant_of_an_enum_accepts_its_patch(project):
    source = """\
#[derive(Debug, PartialEq)]
pub enum Error { Empty, NoUnit }

pub fn seconds(text: &str) -> Result<usize, Error> {
    if text.is_empty() {
        return Err(Error::Empty);
    }
    if !text.ends_with('s') {
        return Err(Error::Empty);
    }
    Ok(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test] fn empty() { assert_eq!(seconds(""), Err(Error::Empty)); }
    #[test] fn whole() { assert_eq!(seconds("12s"), Ok(3)); }
    #[test] fn no_unit() { assert_eq!(seconds("12"), Err(Error::NoUnit)); }
}
"""
    question = equip(project, {**SHOP.files, "src/lib.rs": source}).repair(outcome="unconfirmed")["question"]
    choice = next(at for at, it in enumerate(question["choices"], 1) if "Err(Error::NoUnit)" in str(it))
    project.sh(REGREEN, "answer", question["id"], choice)
    assert "+        return Err(Error::NoUnit);" in project.repair()["patch"]["diff"]
