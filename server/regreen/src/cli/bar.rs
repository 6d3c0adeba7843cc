//! The progress bar. It is drawn on standard error, and only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use regreen_repair::{Progress, Stage};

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
}

impl Progress for Bar {
    fn stage(&self, stage: Stage) {
        self.0.set_position((stage.share() * STEPS) as u64);
        self.0.set_message(stage.describe());
    }
}
