//! The commands that only print: completions, and the schema of the settings.

use crate::answer::Answer;
use crate::arguments::Arguments;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

const SCHEMA: &str = include_str!("../../../regreen.schema.json");

pub fn completions(shell: Shell) -> Answer {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "regreen", &mut script);
    printed(&String::from_utf8_lossy(&script))
}

pub fn schema() -> Answer {
    printed(SCHEMA)
}

fn printed(text: &str) -> Answer {
    Answer { text: text.into(), json: json!({ "schema": 1, "text": text }), status: 0 }
}
