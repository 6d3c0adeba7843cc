//! A coding agent's command, and the presets.

use std::collections::BTreeMap;
use std::path::PathBuf;

use regreen_core::{Error, Program, Result, config_file};
use serde::Deserialize;

/// Each with its command, and the files in which it keeps its login.
const PRESETS: [(&str, &str, &[&str]); 5] = [
    ("claude", "claude -p --permission-mode acceptEdits", &["~/.claude", "~/.claude.json"]),
    ("codex", "codex exec --sandbox workspace-write --skip-git-repo-check -", &["~/.codex"]),
    ("gemini", "gemini -p 'Do the task above.' --approval-mode auto_edit", &["~/.gemini"]),
    (
        "aider",
        "aider --message-file \"$REGREEN_TASK\" --yes-always --no-auto-commits --no-git --no-check-update \
         --no-analytics --no-show-model-warnings --no-detect-urls --no-pretty -- \"$@\"",
        &["~/.aider", "~/.aider.conf.yml", "~/.aider.model.settings.yml", "~/.aider.model.metadata.json"],
    ),
    ("mini", "mini -t \"$(cat)\" -y --exit-immediately", &["~/.config/mini-swe-agent"]),
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AgentSettings {
    command: Option<String>,
    login: Option<Vec<String>>,
    reads: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Agent {
    /// For reports. A command could hold a key, so only its program is named.
    pub name: String,
    pub program: Program,
    /// The first word of its command.
    first: String,
}

impl Agent {
    /// False only where the command plainly names a program that is not there.
    pub fn is_installed(&self) -> bool {
        !self.first.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
            || self.first == "cd"
            || which::which(&self.first).is_ok()
    }

    /// `name` is a preset, one of the user's own, or else a command.
    pub(crate) fn named(name: &str, own: &BTreeMap<String, AgentSettings>) -> Result<Self> {
        let preset_of = |name: &str| PRESETS.iter().find(|preset| preset.0 == name);
        let usual = preset_of(name).map(|preset| preset.1).or((!own.contains_key(name)).then_some(name));
        let settings = own.get(name).cloned().unwrap_or_default();
        let command = settings.command.as_deref().or(usual).filter(|command| !command.trim().is_empty());
        let command = command.ok_or_else(|| {
            Error::Usage(format!(
                "The agent `{name}` has no command. Give a preset, a shell command, or a `command` in {}.",
                config_file().display()
            ))
        })?;
        let first = command.split_whitespace().find(|word| !word.contains('=')).unwrap_or("agent");
        let program = first.rsplit('/').next().unwrap_or(first).trim_matches(['"', '\'']);
        // A preset's program with other flags still needs its login.
        let usual_login = preset_of(name).or(preset_of(program)).into_iter().flat_map(|preset| preset.2);
        let login = match &settings.login {
            Some(login) => login.iter().map(|path| from_home(path)).collect(),
            None => usual_login.map(|path| from_home(path)).collect(),
        };
        let reads = settings.reads.iter().map(|path| from_home(path)).collect();
        Ok(Self {
            name: if command == name { program } else { name }.to_owned(),
            first: first.into(),
            program: Program { command: command.into(), login, reads },
        })
    }
}

fn from_home(path: &str) -> PathBuf {
    std::env::home_dir()
        .unwrap_or_default()
        .join(path.strip_prefix('~').map_or(path, |it| it.trim_start_matches('/')))
}
