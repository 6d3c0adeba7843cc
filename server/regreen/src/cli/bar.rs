//! What a repair tells on standard error while it works: a provisional patch, and on a terminal a progress bar.

use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use regreen_repair::{Patch, Progress, Stage};

use super::text::{BOLD, YELLOW, diff, paint};

const STEPS: f32 = 1000.0;

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} [{bar:24}] {elapsed:>3} {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(STEPS as u64)
            .with_style(style.progress_chars("=> "))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// A reader that has gone must not end the repair.
    fn tell(&self, text: &str) {
        self.0.suspend(|| drop(writeln!(anstream::stderr(), "{text}")));
    }
}

impl Progress for Bar {
    fn stage(&self, stage: Stage) {
        self.0.set_position((stage.share() * STEPS) as u64);
        self.0.set_message(stage.describe());
    }

    fn provisional(&self, patch: &Patch) {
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
