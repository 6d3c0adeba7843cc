//! An agent's task, and the difference of its tree as a reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::time::Instant;

use regreen_audit::is_test_file;
use regreen_backend::conventions::{is_a_test, is_test_support};
use regreen_backend::{AgentJob, AgentResult, AgentTool, Backend, Changed};
use regreen_core::secrets::redact_by_looks;
use regreen_core::{Cancel, Error};
use regreen_model::{Agent, Fault, Reply};
use regreen_sketch::{CASES, WRONG};
use similar::TextDiff;

use super::privacy::Privacy;
use super::text::plain;

/// It can read the rest for itself.
pub(crate) const TASK_TOKENS: usize = 6000;
const NOT_FOUND: i32 = 127;
/// An agent reads these for its endpoint, its key and commands to run, none of which a project may choose.
const AGENTS_SETTINGS: [&str; 15] = [
    ".aider",
    ".augment",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".goose",
    ".kiro",
    ".opencode",
    ".qwen",
    ".vibe",
    "opencode.json",
    "opencode.jsonc",
    ".mcp.json",
    ".git",
];

pub(crate) struct AgentTask {
    pub name: String,
    pub text: String,
    /// The agent works in a tree of this.
    pub backend: Arc<dyn Backend>,
    pub suspects: Vec<String>,
    /// The files that are no source, and that it may change all the same.
    pub prose: Vec<String>,
    pub may_see_tests: bool,
    pub tools: Option<ToolLink>,
}

/// The way from an agent's thread to the repair's, which alone has the gates.
pub(crate) struct ToolLink {
    pub calls: Sender<ToolCall>,
    /// Interrupts the search.
    pub signal: Arc<AtomicBool>,
}

pub(crate) struct ToolCall {
    pub tool: AgentTool,
    /// The agent's changes so far.
    pub diff: String,
    pub answer: Sender<Result<String, String>>,
}

impl ToolLink {
    fn call(&self, tool: AgentTool, diff: String) -> Option<Result<String, String>> {
        let (answer, answered) = channel();
        self.calls.send(ToolCall { tool, diff, answer }).ok()?;
        self.signal.store(true, Ordering::SeqCst);
        answered.recv().ok()
    }
}

pub(super) fn run_the_agent(
    agent: &Agent,
    task: &AgentTask,
    privacy: &Privacy,
    steps: &AtomicUsize,
    until: Instant,
    cancel: &Cancel,
) -> Result<Reply, Fault> {
    let backend = &*task.backend;
    let is_a_setting = |part: &str| AGENTS_SETTINGS.contains(&part) || part.starts_with(".aider");
    // It would read the archive in bulk, and write to the cases and not to their rules.
    let is_withheld = |path: &str| {
        path.starts_with(CASES) || path.starts_with(WRONG) || (!task.may_see_tests && is_test_file(path))
    };
    let may_see =
        |path: &str| privacy.may_send(path) && !is_withheld(path) && !path.split('/').any(is_a_setting);
    let as_a_diff = |changed: &Changed| {
        String::from_iter(
            changed
                .iter()
                .filter_map(|(path, content)| diff_of(backend, path, content.as_deref(), &task.prose)),
        )
    };
    let answer = |tool: AgentTool, changed: &Changed| {
        let answer = task.tools.as_ref().and_then(|link| link.call(tool, as_a_diff(changed)));
        answer.unwrap_or_else(|| Err("This task has no tools.".into()))
    };
    let job = AgentJob {
        task: &task.text,
        suspects: &task.suspects,
        may_see: &may_see,
        answer: &answer,
        steps,
        until,
    };
    let result = backend.lab().run_agent(&agent.program, &job, cancel).map_err(|error| match error {
        Error::Cancelled => Fault::Cancelled,
        other => Fault::Failed(other.to_string()),
    })?;
    let diff = as_a_diff(&result.changed);
    if diff.is_empty() {
        return Err(Fault::Failed(why_nothing(agent, &result)));
    }
    Ok(Reply::of_an_agent(&agent.name, task.text.clone(), diff))
}

/// `None` for litter: a new test, a log, or anything else that is neither source nor one of the project's tests.
fn diff_of(backend: &dyn Backend, path: &str, content: Option<&[u8]>, prose: &[String]) -> Option<String> {
    let snapshot = backend.snapshot();
    let is_a_test = is_test_support(path) || (snapshot.language_of(path).is_some() && is_a_test(path));
    let is_new = snapshot.has_room_for(path);
    if (is_new && (is_a_test || content.is_none()))
        || (!is_a_test && snapshot.language_of(path).is_none() && !prose.iter().any(|it| it == path))
    {
        return None;
    }
    let decoded = |bytes: &[u8]| snapshot.encoding(path).ok()?.decode(bytes).ok();
    let (before, after) = (
        if is_new { Some(String::new()) } else { snapshot.content(path).and_then(|it| decoded(&it)) },
        content.and_then(decoded),
    );
    let header = format!(
        "--- a/{path}\n+++ {}\n",
        if content.is_some() { format!("b/{path}") } else { "/dev/null".into() }
    );
    let hunks = match before.zip(after).filter(|_| !is_a_test) {
        Some((before, after)) => {
            TextDiff::from_lines(plain(&before), plain(&after)).unified_diff().to_string()
        }
        // It is rejected for its name, so what it holds need not be sent back.
        None => "@@\n-…\n".into(),
    };
    (!hunks.is_empty()).then(|| header + &hunks)
}

fn why_nothing(agent: &Agent, result: &AgentResult) -> String {
    let output = redact_by_looks(&result.output);
    let mut last: Vec<&str> =
        output.lines().map(str::trim).filter(|line| !line.is_empty()).rev().take(3).collect();
    last.reverse();
    let said: String = last.join(" ").chars().take(400).collect();
    let said = if said.is_empty() { said } else { format!(" It said: {said}") };
    let name = &agent.name;
    match result.status {
        _ if let Some(problem) = &result.problem => {
            format!("The agent {name} {}{said}", redact_by_looks(problem))
        }
        None => format!("The agent {name} had changed no source when the time was up. Raise --budget.{said}"),
        Some(NOT_FOUND) => {
            format!("The agent {name} was not found. Install it, or list its folder under `reads`.{said}")
        }
        Some(0) => format!("The agent {name} changed no source.{said}"),
        Some(status) => {
            format!("The agent {name} failed with status {status}. Check that it runs in a terminal.{said}")
        }
    }
}
