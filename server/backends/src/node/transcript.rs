//! What a script prints: which step it is in, and why one failed.

use std::collections::VecDeque;

use regreen_backend::Tally;

use super::script::MARK;

const KEPT_LINES: usize = 40;
const ALARMS: [&str; 5] = ["error", "threshold", "not met", "not found", "fail"];

#[derive(Default)]
pub(super) struct Transcript {
    pub step: usize,
    /// Each runner that has begun: its step, and once it has ended, what it said was wrong.
    pub runners: Vec<(usize, String)>,
    /// Each with its reason, and how many lines it printed.
    pub failed_checks: Vec<(usize, String, usize)>,
    /// Vitest counts an error between tests against none of them.
    pub has_unhandled_errors: bool,
    lines: VecDeque<String>,
    lines_of_the_step: usize,
}

impl Transcript {
    /// `last_step` is that of a script, whose last step cannot be a build.
    pub fn read(&mut self, line: &str, last_step: usize, tally: &mut Tally) {
        match line.strip_prefix(MARK) {
            Some("runner begins") => {
                self.runners.push((self.step, String::new()));
                self.lines.clear();
                tally.is_unwatched = true;
            }
            Some("runner ends") => {
                let reason = self.reason();
                self.runners.last_mut().into_iter().for_each(|it| it.1.clone_from(&reason));
                self.lines.clear();
                tally.is_unwatched = false;
            }
            Some("failed") => self.failed_checks.push((self.step, self.reason(), self.lines_of_the_step)),
            Some(rest) if let Some(Ok(step)) = rest.strip_prefix("step ").map(str::parse) => {
                (self.step, self.lines_of_the_step) = (step, 0);
                self.lines.clear();
                tally.is_unwatched = step == last_step && self.runners.is_empty();
            }
            _ if line.trim().is_empty() || line.trim_start().starts_with("at ") => {}
            _ => {
                tally.heard(line);
                self.lines_of_the_step += 1;
                self.has_unhandled_errors |= line.contains("Unhandled Error");
                self.lines.push_back(line.trim().into());
                self.lines.drain(..self.lines.len().saturating_sub(KEPT_LINES));
            }
        }
    }

    /// The line of the current step that is likeliest to say what is wrong.
    pub fn reason(&self) -> String {
        let is_an_alarm = |line: &&String| ALARMS.iter().any(|it| line.to_lowercase().contains(it));
        let named = self.lines.iter().find(|it| it.contains("Error: ") || it.contains("Error ["));
        let line = named.or(self.lines.iter().find(is_an_alarm)).or(self.lines.back());
        line.map_or_else(String::new, |it| regreen_core::secrets::shortened(it, 200))
    }
}
