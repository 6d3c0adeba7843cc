//! A project with the fake backend, and the answers to its requests.

use std::ops::Deref;
use std::sync::Arc;

use regreen_api::{Report, Request, Shard, json};
use regreen_backend::Selector;
use regreen_core::{Cancel, Result};
use regreen_test_utils::{Fake, Fixture};
use serde_json::Value as Json;

pub const CART: &str = "\
def total(prices):
    amount = sum(prices)
    if len(prices) > 10:
        amount *= 0.9
    return amount
";
pub const CART_TESTS: &str = "\
from cart import total


def test_few():
    assert total([5] * 9) == 45


def test_bulk():
    assert total([5] * 10) == 45


def test_many():
    assert total([5] * 20) == 90
";
pub const BULK: &str = "tests/test_cart.py::test_bulk";
pub const FIX: [&str; 1] = ["if len(prices) >= 10:"];

pub fn fixed_cart() -> String {
    CART.replace("> 10", ">= 10")
}

pub struct Project {
    files: Fixture,
    pub backend: Fake,
}

impl Deref for Project {
    type Target = Fixture;

    fn deref(&self) -> &Fixture {
        &self.files
    }
}

impl Project {
    pub fn new(files: &str) -> Self {
        let files = Fixture::new(files);
        files.write("pyproject.toml", "");
        Self { files, backend: Fake::default() }
    }

    pub fn cart() -> Self {
        Self::new(&format!("# cart.py\n{CART}# tests/test_cart.py\n{CART_TESTS}"))
    }

    /// Both the sum and the product pass its test.
    pub fn sizes() -> Self {
        Self::lib("def span(low, high):\n    return high - low\n", &["span(2, 2) == 4 and span(0, 0) == 0"])
    }

    /// One module, and a test for each claim.
    pub fn lib(code: &str, claims: &[impl AsRef<str>]) -> Self {
        let tests = claims.iter().enumerate();
        let tests =
            tests.map(|(number, claim)| format!("def test_{number}():\n    assert {}\n", claim.as_ref()));
        Self::new(&format!("# lib.py\n{code}# test_lib.py\nfrom lib import *\n{}", String::from_iter(tests)))
    }

    pub fn with(&self, path: &str, text: &str) -> &Self {
        self.write(path, text);
        self
    }

    pub fn try_request(&self, tests: &[&str]) -> Result<Request> {
        let workspace = self.workspace();
        let selectors = tests.iter().map(|it| Selector::parse(it, &workspace, &[&self.root]));
        let selectors = selectors.collect::<Result<_>>()?;
        let request = Request::new(Arc::new(self.backend.clone()), workspace, selectors, Cancel::default())?;
        Ok(Request { cache: self.cache.clone(), state: self.state.clone(), ..request })
    }

    pub fn request(&self, tests: &[&str]) -> Request {
        self.try_request(tests).unwrap()
    }

    pub fn run(&self, request: &Request) -> Answer {
        Answer::of(regreen_api::repair_each_cause(request, Shard::WHOLE, &()).unwrap(), self)
    }

    pub fn repair(&self, tests: &[&str]) -> Answer {
        self.run(&self.request(tests))
    }

    pub fn refusal(&self, tests: &[&str]) -> String {
        let report =
            self.try_request(tests).and_then(|it| regreen_api::repair_each_cause(&it, Shard::WHOLE, &()));
        report.expect_err("an error").to_string()
    }

    /// What the gates say to a patch that replaces `old`, which is within one line.
    pub fn gate(&self, path: &str, old: &str, new: &str) -> Answer {
        let text = self.read(path);
        let (at, line) = text.lines().enumerate().find(|(_, line)| line.contains(old)).unwrap();
        let diff = format!(
            "--- a/{path}\n+++ b/{path}\n@@ -{0} +{0} @@\n-{line}\n+{1}\n",
            at + 1,
            line.replace(old, new)
        );
        self.gate_diff(&diff)
    }

    pub fn gate_diff(&self, diff: &str) -> Answer {
        let mut request = self.request(&[]);
        request.workspace.settings.specs = false;
        Answer::of(regreen_api::gate(&request, diff.as_bytes(), &()).unwrap(), self)
    }
}

pub struct Answer {
    pub report: Report,
    json: Json,
}

impl Deref for Answer {
    type Target = Json;

    fn deref(&self) -> &Json {
        &self.json
    }
}

impl Answer {
    pub fn of(report: Report, project: &Project) -> Self {
        Self { json: json::repair(&report, &project.root), report }
    }

    /// Also checks that a repair has a patch, guesses and gates as its outcome requires.
    #[track_caller]
    pub fn is(self, outcome: &str) -> Self {
        assert_eq!(self["outcome"], outcome, "{:#}", self.json);
        let guesses = items(&self["guesses"]);
        assert_eq!(self["patch"].is_object(), ["repaired", "updated"].contains(&outcome));
        assert_eq!((1..=3).contains(&guesses.len()), outcome == "unconfirmed");
        assert!(guesses.iter().all(|it| !text(&it["doubt"]).is_empty()));
        if ["repaired", "unconfirmed"].contains(&outcome) {
            let is_optional =
                |gate: &Json| ["spec", "sketch", "regression-set"].contains(&text(&gate["name"]));
            let gates = items(&self["gates"]);
            assert!(
                gates
                    .iter()
                    .all(|it| it["status"] == "passed" || (is_optional(it) && it["status"] == "skipped"))
            );
            assert_eq!(gates.iter().filter(|it| !is_optional(it)).count(), 9);
        }
        self
    }

    /// The patch or, where the tests are too thin to rule out its rivals, the first guess.
    #[track_caller]
    pub fn best(&self) -> &Json {
        if self["patch"].is_object() {
            return &self["patch"];
        }
        assert!(self["confidence"].to_string().contains("behave"), "{:#}", self.json);
        &self["guesses"][0]
    }

    /// Its kind, file and line.
    #[track_caller]
    pub fn cause(&self) -> (&str, &str, u64) {
        let cause = &self["cause"];
        (text(&cause["kind"]), text(&cause["file"]), cause["line"].as_u64().unwrap())
    }

    #[track_caller]
    pub fn added(&self) -> Vec<&str> {
        added_lines(self.best())
    }

    #[track_caller]
    pub fn gate(&self, name: &str) -> &Json {
        items(&self["gates"])
            .iter()
            .find(|it| it["name"] == name)
            .unwrap_or_else(|| panic!("{:#}", self.json))
    }
}

pub fn added_lines(patch: &Json) -> Vec<&str> {
    let lines = text(&patch["diff"]).lines().filter(|line| !line.starts_with("+++"));
    lines.filter_map(|line| line.strip_prefix('+')).map(str::trim).collect()
}

#[track_caller]
pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

#[track_caller]
pub fn items(value: &Json) -> &[Json] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// One field of each item.
pub fn each<'j>(list: &'j Json, field: &str) -> Vec<&'j str> {
    items(list).iter().map(|it| text(&it[field])).collect()
}

/// The words are in the text, or anywhere in another value.
#[track_caller]
pub fn assert_says(value: &Json, words: &str) {
    let all = value.as_str().map_or_else(|| value.to_string(), String::from);
    assert!(all.contains(words), "`{words}` is not in {value:#}");
}
