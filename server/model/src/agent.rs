//! A coding agent's command, and where it keeps its login.

use std::collections::BTreeMap;
use std::path::PathBuf;

use regreen_core::{Error, Program, Result, config_file};
use serde::Deserialize;

use crate::endpoint::variable;
use crate::presets::{Preset, from_home, is_subscribed};

/// Marks a command that speaks the Agent Client Protocol, and does not say so itself.
const ACP: &str = "acp:";
/// They start another program, whose name follows.
const LAUNCHERS: [&str; 21] = [
    "npx", "npm", "pnpm", "yarn", "bunx", "bun", "deno", "node", "uvx", "uv", "pipx", "python", "python3",
    "sh", "bash", "env", "exec", "run", "dlx", "tool", "cargo",
];
/// Each names a file or a folder of certificates, for a proxy that inspects traffic.
const CERTIFICATES: [&str; 6] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "CODEX_CA_CERTIFICATE",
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
        let usual = Preset::named(name).map(|it| it.command).or((!own.contains_key(name)).then_some(name));
        let settings = own.get(name).cloned().unwrap_or_default();
        let given = settings.command.as_deref().or(usual).unwrap_or_default();
        let command = given.strip_prefix(ACP).unwrap_or(given);
        let first = command.split_whitespace().find(|word| !word.contains('=')).ok_or_else(|| {
            Error::Usage(format!(
                "The agent `{name}` has no command. Give a preset, a shell command, or a `command` in {}.",
                config_file().display()
            ))
        })?;
        let speaks_acp = given.starts_with(ACP) || names_acp(command);
        let program = if speaks_acp { launched_by(command) } else { base_name(first) };
        let product = if speaks_acp { product_of(program) } else { program };
        // A preset's program with other flags still needs its login.
        let preset = Preset::named(name).or(Preset::named(product));
        let login = match (&settings.login, preset) {
            (Some(login), _) => login.iter().map(|path| from_home(path)).collect(),
            (None, Some(preset)) => preset.login(),
            (None, None) if speaks_acp => usual_homes(product),
            (None, None) => Vec::new(),
        };
        let reads = settings
            .reads
            .iter()
            .map(String::as_str)
            .chain(preset.into_iter().flat_map(|it| it.reads.iter().copied()));
        let certificates = CERTIFICATES.into_iter().filter_map(variable).map(PathBuf::from);
        let has_a_plan = preset.is_some_and(|it| it.name == "claude") && is_subscribed(&login);
        Ok(Self {
            name: if given == name { program } else { name }.to_owned(),
            first: first.into(),
            program: Program {
                command: command.into(),
                speaks_acp,
                reads: reads.map(from_home).chain(certificates).collect(),
                login,
                // Unasked, it would bill the key and not the plan.
                withheld: Vec::from_iter(has_a_plan.then_some("ANTHROPIC_API_KEY")),
                lacks_a_login: preset.and_then(|it| it.lacks_a_login),
            },
        })
    }
}

/// As in `gemini --acp`, `opencode acp` and `codex-acp`.
fn names_acp(command: &str) -> bool {
    let is_simple = !command.contains(['\n', ';', '|', '&', '<', '>', '"', '\'']);
    is_simple && command.split_whitespace().map(base_name).any(|word| word == "acp" || word.ends_with("-acp"))
}

fn launched_by(command: &str) -> &str {
    let words = command.split_whitespace().filter(|it| !it.contains('=') && !it.starts_with('-'));
    words.map(base_name).find(|it| !LAUNCHERS.contains(it)).unwrap_or("agent")
}

/// Without its folder, or a package's scope and version.
fn base_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word).trim_matches(['"', '\'']);
    name.split('@').next().unwrap_or(name)
}

fn product_of(program: &str) -> &str {
    ["-acp", "-agent", "-code", "-cli"]
        .iter()
        .fold(program, |name, ending| name.strip_suffix(ending).unwrap_or(name))
}

/// Where a program of this name would keep its settings and its login.
fn usual_homes(name: &str) -> Vec<PathBuf> {
    let is_general =
        ["", "agent", "ssh", "docker", "git", "config", "local", "cache", "regreen"].contains(&name);
    if is_general || name.contains('.') {
        return Vec::new();
    }
    let folders = [
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_STATE_HOME", ".local/state"),
    ];
    let folders =
        folders.map(|(moved, usual)| variable(moved).map_or_else(|| from_home(usual), PathBuf::from));
    let folders = folders.into_iter().chain([from_home("Library/Application Support")]);
    folders.map(|it| it.join(name)).chain([from_home(&format!(".{name}"))]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_names_the_protocol_speaks_it_and_has_its_products_login() {
        for (command, name, login) in [
            ("gemini --acp", "gemini", Some(".gemini")),
            ("opencode acp", "opencode", Some("opencode")),
            ("npx -y @scope/qwen-code@1.2 --experimental-acp", "qwen-code", Some(".qwen")),
            ("/opt/bin/vibe-acp", "vibe-acp", Some(".vibe")),
            ("acp:python3 mine.py", "mine.py", None),
            ("acp:ssh box agent", "ssh", None),
        ] {
            let agent = Agent::named(command, &BTreeMap::new()).unwrap();
            assert!(
                agent.program.speaks_acp && agent.name == name && !agent.program.command.starts_with(ACP),
                "{agent:?}"
            );
            let has = |folder| agent.program.login.iter().any(|it| it.ends_with(folder));
            assert!(login.map_or(agent.program.login.is_empty(), has), "{agent:?}");
        }
    }

    #[test]
    fn a_plain_command_gets_no_login_by_its_name() {
        for command in ["opencode run", "echo acp > notes", "mine --task 'about acp now'"] {
            let program = Agent::named(command, &BTreeMap::new()).unwrap().program;
            assert!(!program.speaks_acp && program.login.is_empty(), "{command}");
        }
    }
}
