//! What a repair tells on standard error while it works: a provisional patch, and on a terminal a progress bar.

use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anstream::AutoStream;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use regreen_api::{Patch, Progress, Stage};
use regreen_core::secrets::redact;

use crate::output::tell;
use crate::text::{BOLD, YELLOW, diff, paint};

const STEPS: f32 = 1000.0;

/// Where there is no bar, a stage that lasts this long is named.
const LONG_WAIT: Duration = Duration::from_secs(10);

pub struct Bar {
    bar: ProgressBar,
    waits: Sender<Stage>,
    /// The diff of a provisional patch that is on the screen already.
    shown: Option<String>,
    /// A provisional patch stays on the screen when the bar goes.
    is_lasting: bool,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{prefix}{spinner} [{bar:24}] {elapsed:>3} {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(STEPS as u64)
            .with_style(style.progress_chars("=> "))
            .with_finish(ProgressFinish::AndClear);
        let (waits, stages) = channel::<Stage>();
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
            return Self { bar, waits, shown: None, is_lasting: false };
        }
        std::thread::spawn(move || {
            let (mut current, mut told) = (None, None);
            loop {
                match stages.recv_timeout(LONG_WAIT) {
                    Ok(stage) => current = Some(stage),
                    Err(RecvTimeoutError::Timeout) => {
                        let line = current.map(|it: Stage| format!("{}…", it.describe()));
                        if line != told {
                            line.iter().for_each(|it| tell(it));
                            told = line;
                        }
                    }
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self { bar, waits, shown: None, is_lasting: true }
    }

    pub fn having_shown(self, patch: Option<&Patch>) -> Self {
        Self { shown: patch.map(Patch::diff), is_lasting: true, ..self }
    }

    /// For work that has no stages.
    pub fn say(&self, what: &'static str) {
        self.bar.set_message(what);
    }

    fn tell(&self, text: &str) {
        if self.is_lasting {
            return self.bar.suspend(|| tell(text));
        }
        let mut styled = AutoStream::new(Vec::new(), AutoStream::choice(&std::io::stderr()));
        let _ = writeln!(styled, "{}", redact(text));
        self.bar.set_prefix(String::from_utf8_lossy(&styled.into_inner()).into_owned());
    }
}

impl Progress for Bar {
    fn stage(&self, stage: Stage) {
        self.bar.set_position((stage.share() * STEPS) as u64);
        self.bar.set_message(stage.describe());
        // Nobody listens where there is a bar.
        let _ = self.waits.send(stage);
    }

    fn provisional(&self, patch: &Patch) {
        if self.shown == Some(patch.diff()) {
            return;
        }
        let mark = paint(
            YELLOW,
            &format!("Provisional, not yet fully verified. The whole suite has {}.", patch.suite()),
        );
        self.tell(&format!("{mark}\n{}\n\n{}", paint(BOLD, &patch.summary), diff(&patch.diff())));
    }

    fn withdrawn(&self, why: &str) {
        self.tell(&paint(YELLOW, &format!("The provisional patch is withdrawn. {why}\n")));
    }
}
