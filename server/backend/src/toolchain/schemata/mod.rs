//! Mutant schemata: a worker for a language in which code cannot be swapped. One build holds the project with
//! probes, and many candidates behind a switch.

mod build;
mod enums;
mod forcing;
mod inline_tests;
mod probes;
mod scenarios;
mod screen;
mod server;
mod sharing;
mod sites;
mod variants;
mod worker;

use std::ops::Range;
use std::time::Duration;

use regreen_core::{Result, Scope};
use regreen_syntax::Node;
use regreen_workspace::Change;
use serde::Deserialize;

use super::work_dir::WorkDir;

pub(crate) use build::ProbedBuild;
pub use probes::Insertion;
pub(crate) use probes::{tests_in, with_probes};
pub(crate) use screen::SchemataWorker;
pub use server::Servers;

/// What a probe says when it ends a test.
pub(crate) const STOPPED: &str = "regreen stopped this test";

/// How probes and switches are written in a language. Only a variant may add lines to a file.
pub trait Dialect: Sync {
    /// A statement. One in a test also moves the clock.
    fn probe(&self, number: usize, is_in_a_test: bool) -> String;

    /// Whether code in this function or closure can call a probe.
    fn may_probe(&self, _function: Node) -> bool {
        true
    }

    /// What else a file with probes needs.
    fn prepare(&self, _file: Node, _path: &str, _is_served: bool) -> Vec<Insertion> {
        Vec::new()
    }

    /// The source of the helper that runs a scenario's steps.
    fn scenario_runtime(&self) -> &'static str;

    /// An expression that says the clock, its own value and those of the terms, on a line with tabs between them.
    /// It has the value that [`TestRequest::forced`] gives this evaluation, or else its own.
    /// Of several, the first that compiles is used.
    fn forced(&self, expression: &str, terms: &[String], is_a_condition: bool) -> Vec<String>;

    /// Makes a function run the variant of the candidate that is chosen.
    fn switch(&self, function: Node, variants: &[Variant]) -> Vec<Insertion>;

    /// Where a candidate differs only inside `old`: what can be switched by itself, which spares compiling the rest of
    /// the function for each candidate, and what takes its place in `new`. Either both whole, or statements of each.
    fn site(&self, _old: Node, _new: Node) -> Option<[Range<usize>; 2]> {
        None
    }

    /// What goes before and after the site in `old`, to make it give way to the variant of the candidate that is chosen.
    fn switch_a_site(&self, _old: Node, _variants: &[Variant]) -> [String; 2] {
        Default::default()
    }

    /// Only where a variant needs no build. Elsewhere that costs more than the runs that it could spare.
    fn comparer(&self) -> Option<&dyn Comparer> {
        None
    }
}

/// How candidates share a run in a language.
pub trait Comparer {
    /// Whether a function or a method of this name changes nothing.
    fn only_reads(&self, function: &str) -> bool;

    /// An expression with the value of the first of these, which reports the [`Outcome::departures`] of the rest.
    fn comparing(&self, expressions: &[&str], is_a_condition: bool) -> String;
}

/// A candidate's body for one function, or its code for one site.
pub struct Variant {
    /// Counted from 1.
    pub candidate: usize,
    /// With its braces and probes.
    pub body: String,
}

/// Builds a tree that has probes, and runs its tests one at a time.
pub trait Harness: Send {
    /// Whether a file is a part of what it builds.
    fn covers(&self, path: &str) -> bool;

    /// Files that the tree must hold besides those with probes, or in their place.
    fn support(&self) -> Vec<Change> {
        Vec::new()
    }

    /// Completes a file that has probes.
    fn finish(&self, _path: &str, text: String) -> String {
        text
    }

    /// Whether each request brings its variants along, so that a batch needs no build.
    fn takes_variants(&self) -> bool {
        false
    }

    /// `probed` are the files that differ from the snapshot. Gives the places that do not compile.
    fn build(&mut self, dir: &WorkDir, probed: &[Change]) -> Result<Vec<Fault>>;

    fn run(&mut self, dir: &WorkDir, trial: &TestRequest) -> Result<Outcome>;

    /// Forgets what the tests have left in memory.
    fn restart(&mut self);
}

pub struct Fault {
    pub path: String,
    pub line: usize,
    /// Further lines of the file that the compiler points at.
    pub related: Vec<usize>,
    pub words: String,
}

#[derive(Clone, Copy)]
pub struct TestRequest<'t> {
    pub test: &'t str,
    /// 0 for the unpatched code.
    pub candidate: usize,
    pub steps: u64,
    pub time: Duration,
    /// Whether to report the probes that ran.
    pub records: bool,
    /// Whether time is to jump while the test only waits for a timer.
    pub skips_waits: bool,
    /// For a harness that takes variants: JSON.
    pub variants: &'t str,
    /// The values for the evaluations of a forced expression, in order and between commas. An empty one forces nothing.
    pub forced: &'t str,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub is: Is,
    pub steps: u64,
    /// How many statements of the test had begun.
    pub clock: u64,
    /// Each probe that ran, with the clock when it last did.
    pub hits: Vec<(usize, u64)>,
    /// By a function's `path:line`, the shapes of its parameters.
    pub seen: Vec<(String, Scope)>,
    /// The words with which a scenario failed, or what a forced expression said, in hexadecimal.
    pub said: String,
    /// Whether the server ends after this answer, as the test is still blocked in it.
    pub is_last: bool,
    /// Said with the probes that ran.
    pub can_skip_waits: bool,
    /// The compared expressions whose value differed from the first's, by position. Those with one number did so alike.
    pub departures: Vec<(usize, usize)>,
}

impl Outcome {
    pub fn words(&self) -> String {
        let byte = |at: usize| u8::from_str_radix(self.said.get(2 * at..2 * at + 2)?, 16).ok();
        String::from_utf8_lossy(&(0..).map_while(byte).collect::<Vec<u8>>()).into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Is {
    Passed,
    #[default]
    Failed,
    Stopped,
    /// The harness cannot run this test.
    Missing,
}

impl Variant {
    const MARK: &str = "//regreen:";

    /// Code for this variant, on lines that a compiler's complaint can be traced to.
    pub fn marked(&self, code: &str) -> String {
        format!("\n{0}{1}\n{code}\n{0}0\n", Self::MARK, self.candidate)
    }

    /// For each line of a text, the candidate that it belongs to, or 0.
    fn owners(text: &str) -> Vec<usize> {
        let mut owner = 0;
        let own = |line: &str| {
            owner = line.strip_prefix(Self::MARK).and_then(|it| it.parse().ok()).unwrap_or(owner);
            owner
        };
        text.split('\n').map(own).collect()
    }

    /// What a line that belongs to no candidate was before any variant was added, given the [`Self::owners`].
    fn line_without_any(owners: &[usize], line: usize) -> usize {
        let before = &owners[..line.min(owners.len())];
        let ends = before.windows(2).filter(|it| it[0] > 0 && it[1] == 0).count();
        line.saturating_sub(before.iter().filter(|it| **it > 0).count() + 2 * ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_after_variants_is_traced_to_where_it_was() {
        let variant = |candidate| Variant { candidate, body: String::new() }.marked("x\ny");
        let text = format!("one\ntwo{}{} still two\nthree", variant(1), variant(2));
        let owners = Variant::owners(&text);
        let was = |words: &str| {
            Variant::line_without_any(&owners, 1 + text.lines().position(|it| it.contains(words)).unwrap())
        };
        assert_eq!(["one", "two", "still", "three"].map(was), [1, 2, 2, 3]);
    }
}
