//! The project's own commands as a runner.

use std::path::PathBuf;
use std::process::Command;

use regreen_backend::Runner;
use regreen_core::Commands;

use regreen_sandbox::installed;

const SCRIPTS: [&str; 12] =
    [".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".lua", ".exs", ".jl", ".R"];

pub(crate) struct CommandRunner(pub Commands);

impl CommandRunner {
    /// Whether a command names this file, which then is a part of what judges a patch.
    pub fn runs(&self, path: &str) -> bool {
        // A compiler names the source too, and only an interpreter runs what comes straight after it.
        let places = if SCRIPTS.iter().any(|ending| path.ends_with(ending)) { 2 } else { 1 };
        let starts = |step: &str| {
            let words = step.split_whitespace().skip_while(|it| it.contains('='));
            words.take(places).any(|it| it.trim_start_matches("./") == path)
        };
        self.all().flat_map(|it| it.split(['&', ';', '|', '\n', '('])).any(starts)
    }

    fn all(&self) -> impl Iterator<Item = &String> {
        self.0.build.iter().chain([&self.0.test]).chain(&self.0.coverage)
    }
}

impl Runner for CommandRunner {
    fn name(&self) -> &'static str {
        "command"
    }

    fn toolchain(&self) -> String {
        format!("`{}` from regreen.toml", self.0.test.trim())
    }

    fn plain_command(&self, _files: &[String]) -> Command {
        let mut command = Command::new("sh");
        command.arg("-c").arg(
            self.0.build.iter().map(|it| format!("({}) && ", it.trim())).collect::<String>()
                + self.0.test.trim(),
        );
        command
    }

    fn readable(&self) -> Vec<PathBuf> {
        self.all().flat_map(|it| installed(it)).collect()
    }
}
