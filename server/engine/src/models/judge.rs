//! Having a model judge a patch by the clauses that no code can check.

use regreen_audit::{FileChange, Gate, GateStatus};
use regreen_core::{Result, digest_texts};
use regreen_model::{Part, Prompt, Question, Role, Template};
use regreen_sketch::{Clause, SKETCH};
use similar::TextDiff;

use super::client::{Errand, ModelClient};
use super::text::fenced;
use crate::stored::ids;

const LINES_AROUND: usize = 20;
const LONGEST_REASON: usize = 300;

impl ModelClient {
    /// The gate `sketch`, which `so_far` has passed as far as code can tell.
    pub fn judge(&self, clauses: &[&Clause], changes: &[FileChange], so_far: &Gate) -> Result<Gate> {
        let skipped = |why: &str| {
            Ok(Gate::skipped(so_far.name, format!("{}; not judged: {}. {why}", so_far.detail, ids(clauses))))
        };
        if !self.engines.has(Role::Judge) {
            return skipped("Only a model can, and none is turned on");
        }
        if let Some(path) = changes.iter().map(|it| &*it.path).chain([SKETCH]).find(|it| self.withholds(it)) {
            return skipped(&format!("{path} is ignored or looks secret, so no model is shown it"));
        }
        let question = Errand::Model(question(clauses, changes));
        let reply = match self.ask(&self.with_all_the_time(), &question)? {
            Ok(reply) => reply,
            Err(why) => return skipped(&why),
        };
        let verdicts =
            reply.answer().map(|text| clauses.iter().map(|it| verdict_on(&it.id, text)).collect::<Vec<_>>());
        let by = format!("by {} with the prompt {}", reply.author, Template::JUDGE);
        let broken = verdicts
            .iter()
            .flatten()
            .zip(clauses)
            .find_map(|(verdict, it)| Some((it, verdict.clone()?.err()?)));
        let gate = match (broken, verdicts) {
            (Some((it, why)), _) => Gate::failed(
                so_far.name,
                format!("it breaks the clause `{}` ({}), as judged {by}: {why}", it.id, it.title),
            ),
            (None, Err(why)) => skipped(&format!("There is no verdict: {why}"))?,
            (None, Ok(verdicts)) if verdicts.contains(&None) => skipped("The model's reply lacks a verdict")?,
            (None, Ok(_)) => Gate::passed(
                so_far.name,
                format!("{}; it keeps to {}, as judged {by}", so_far.detail, ids(clauses)),
            ),
        };
        let outcome = match gate.status {
            GateStatus::Passed => "kept",
            GateStatus::Failed => "broken",
            GateStatus::Skipped => "no verdict",
        };
        self.conclude(&question, &reply, outcome.into());
        Ok(gate)
    }

    fn withholds(&self, path: &str) -> bool {
        let is_new =
            self.backend.snapshot().has_room_for(path) && !regreen_core::secrets::is_secret_file(path);
        !is_new && !self.privacy().may_send(path)
    }
}

fn question(clauses: &[&Clause], changes: &[FileChange]) -> Question {
    let diff = |it: &FileChange| {
        let lines = TextDiff::from_lines(&it.before, &it.after);
        fenced(
            "diff",
            &lines.unified_diff().context_radius(LINES_AROUND).header(&it.path, &it.path).to_string(),
        )
    };
    let rules =
        clauses.iter().map(|it| ("The rules", format!("ID {}\n{}", it.id, fenced("markdown", &it.text))));
    let evidence: Vec<Part> = rules
        .chain(changes.iter().map(|it| ("The patch", diff(it))))
        .map(|(heading, text)| Part { heading, text, rank: 0 })
        .collect();
    let values = vec![("ids", Vec::from_iter(clauses.iter().map(|it| &*it.id)).join(", "))];
    Question {
        name: format!("{}-{}", Template::JUDGE, digest_texts(evidence.iter().map(|it| &*it.text))),
        role: Role::Judge,
        prompt: Prompt { template: Template::Judge, evidence, values, turns: Vec::new() },
        temperature: 0.0,
    }
}

/// The error is how it is broken. Of two verdicts on one clause, that against the patch counts.
fn verdict_on(id: &str, reply: &str) -> Option<Result<(), String>> {
    let is_a_mark = |c: char| "-*`#>: \t".contains(c);
    let verdict = |line: &str| {
        let (name, said) = line.split_once(':')?;
        let (name, said) =
            (name.trim_matches(is_a_mark).trim_start_matches("ID "), said.trim_start_matches(is_a_mark));
        let word = said.split(|c: char| !c.is_ascii_alphabetic()).next()?;
        let why = || {
            said[word.len()..]
                .trim_start_matches(|c| is_a_mark(c) || ",.—".contains(c))
                .chars()
                .take(LONGEST_REASON)
                .collect()
        };
        match word.to_lowercase().as_str() {
            _ if !name.eq_ignore_ascii_case(id) => None,
            "kept" => Some(Ok(())),
            "broken" => Some(Err(why())),
            _ => None,
        }
    };
    reply.lines().filter_map(verdict).max_by_key(Result::is_err)
}
