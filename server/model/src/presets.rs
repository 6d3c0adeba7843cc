//! The agents that run unattended from a plain command. Each may use its shell, since regreen's sandbox is around it.

use std::path::{Path, PathBuf};

use crate::endpoint::variable;

pub(crate) struct Preset {
    pub name: &'static str,
    pub command: &'static str,
    login: &'static [&'static str],
    /// A variable that moves the login, and the folder below its value.
    moved_by: &'static [(&'static str, &'static str)],
    pub reads: &'static [&'static str],
    /// What it prints before it waits for a person to log in.
    pub lacks_a_login: Option<&'static str>,
}

const PLAIN: Preset =
    Preset { name: "", command: "", login: &[], moved_by: &[], reads: &[], lacks_a_login: None };

pub(crate) const PRESETS: [Preset; 5] = [
    Preset {
        name: "claude",
        command: "claude -p --permission-mode acceptEdits --allowedTools Bash",
        login: &["~/.claude", "~/.claude.json"],
        moved_by: &[("CLAUDE_CONFIG_DIR", "")],
        ..PLAIN
    },
    Preset {
        name: "codex",
        command: "codex exec --sandbox danger-full-access --skip-git-repo-check -",
        login: &["~/.codex"],
        moved_by: &[("CODEX_HOME", "")],
        ..PLAIN
    },
    Preset {
        name: "gemini",
        command: "gemini -p 'Do the task above.' --approval-mode yolo --skip-trust",
        login: &["~/.gemini"],
        moved_by: &[("GEMINI_CLI_HOME", ".gemini")],
        ..PLAIN
    },
    Preset {
        name: "aider",
        command: "aider --message-file \"$REGREEN_TASK\" --yes-always --no-auto-commits --no-git --no-check-update \
                  --no-analytics --no-show-model-warnings --no-detect-urls --no-pretty \
                  --test-cmd './.regreen-agent test' --auto-test -- \"$@\"",
        login: &[
            "~/.aider",
            "~/.aider.conf.yml",
            "~/.aider.model.settings.yml",
            "~/.aider.model.metadata.json",
        ],
        reads: &["~/.env"],
        lacks_a_login: Some("no API keys were provided"),
        ..PLAIN
    },
    Preset {
        name: "mini",
        command: "mini -t \"$(cat)\" -y --exit-immediately",
        login: &["~/.config/mini-swe-agent", "~/Library/Application Support/mini-swe-agent"],
        moved_by: &[("MSWEA_GLOBAL_CONFIG_DIR", ""), ("XDG_CONFIG_HOME", "mini-swe-agent")],
        ..PLAIN
    },
];

impl Preset {
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|it| it.name == name)
    }

    pub fn login(&self) -> Vec<PathBuf> {
        let moved =
            self.moved_by.iter().filter_map(|(name, below)| Some(from_home(&variable(name)?).join(below)));
        self.login.iter().map(|path| from_home(path)).chain(moved).collect()
    }
}

/// Whether Claude Code's login is a subscription's.
pub(crate) fn is_subscribed(login: &[PathBuf]) -> bool {
    let files =
        login.iter().flat_map(|it| [it.clone(), it.join(".claude.json"), it.join(".credentials.json")]);
    let mut texts = files.filter_map(|file| std::fs::read_to_string(file).ok());
    texts.any(|text| text.contains("\"oauthAccount\"") || text.contains("\"claudeAiOauth\""))
}

pub(crate) fn from_home(path: &str) -> PathBuf {
    let inside = Path::new(path.strip_prefix('~').map_or(path, |it| it.trim_start_matches('/')));
    std::env::home_dir().unwrap_or_default().join(inside)
}
