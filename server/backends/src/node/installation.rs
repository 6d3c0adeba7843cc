//! Which Node.js is the project's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use regreen_core::{Cancel, Error, Result};
use regreen_sandbox::output_of;
use regreen_workspace::Workspace;

use crate::user_shell::ask_the_shell;

const PATIENCE: Duration = Duration::from_secs(10);
/// Most managers choose by the current folder. These two must be told to, and a shell that lacks them goes on.
const FIND_IN_A_SHELL: &str = "nvm use; fnm use; command -v node";

type Version = Vec<u32>;

pub(super) fn find(workspace: &Workspace, cancel: &Cancel) -> Result<PathBuf> {
    let root = &workspace.root;
    let found = match &workspace.settings.node {
        Some(setting) => {
            Some(workspace.program("bin/node", setting)).filter(|it| it.is_file()).ok_or_else(|| {
                let setting = setting.display();
                Error::Environment(format!(
                    "There is no Node.js at {setting}. Correct `node` in regreen.toml."
                ))
            })?
        }
        None => {
            let in_a_shell = || last_file_in(&ask_the_shell(FIND_IN_A_SHELL, root, cancel)?);
            let version_of = |node: &Path| ask(node, &["--version"], root, cancel).lines().find_map(version);
            let chosen = choose(pin(root).as_deref(), which::which("node").ok(), in_a_shell, version_of);
            cancel.check()?;
            let problem = "`node` is not on PATH, and your shell finds none. Install Node.js, or set `node` in regreen.toml.";
            chosen.ok_or_else(|| Error::Environment(problem.into()))?
        }
    };
    Ok(behind(&found, root, cancel))
}

/// A shell is slow to start, so it is asked only if `PATH` has no Node.js, or not the pinned one.
fn choose(
    pin: Option<&str>,
    on_path: Option<PathBuf>,
    in_a_shell: impl FnOnce() -> Option<PathBuf>,
    version_of: impl Fn(&Path) -> Option<Version>,
) -> Option<PathBuf> {
    let Some(pin) = pin else { return on_path.or_else(in_a_shell) };
    // Only a manager knows what an alias such as `lts/*` stands for.
    let Some(wanted) = version(pin) else { return in_a_shell().or(on_path) };
    let fits = |node: &Path| version_of(node).is_some_and(|it| it.starts_with(&wanted));
    if on_path.as_deref().is_some_and(fits) {
        return on_path;
    }
    match in_a_shell() {
        Some(node) if on_path.is_none() || fits(&node) => Some(node),
        _ => on_path,
    }
}

/// The version or the alias that the nearest file asks for.
fn pin(root: &Path) -> Option<String> {
    let in_folder = |folder: &Path| {
        let read = |name: &str| fs::read_to_string(folder.join(name)).ok();
        let alone =
            || Some(read(".nvmrc").or_else(|| read(".node-version"))?.split_whitespace().next()?.into());
        let among_tools = || {
            let text = read(".tool-versions")?;
            let mut lines = text.lines().map(str::split_whitespace);
            lines
                .find_map(|mut it| matches!(it.next(), Some("nodejs" | "node")).then(|| it.next())?)
                .map(String::from)
        };
        let of_volta = || {
            let manifest: serde_json::Value = serde_json::from_str(&read("package.json")?).ok()?;
            manifest["volta"]["node"].as_str().map(String::from)
        };
        alone().or_else(among_tools).or_else(of_volta)
    };
    root.ancestors().find_map(in_folder)
}

fn version(text: &str) -> Option<Version> {
    text.trim_start_matches(['\u{feff}', 'v']).split('.').map(|part| part.parse().ok()).collect()
}

/// A shim goes by its own name and by settings in home, and has neither in the sandbox.
fn behind(found: &Path, root: &Path, cancel: &Cancel) -> PathBuf {
    let real = found.canonicalize().unwrap_or_else(|_| found.into());
    let is_node = real.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"node"));
    if is_node && !found.parent().is_some_and(|it| it.ends_with("shims")) {
        return real;
    }
    last_file_in(&ask(found, &["-p", "process.execPath"], root, cancel)).unwrap_or(real)
}

fn ask(node: &Path, arguments: &[&str], root: &Path, cancel: &Cancel) -> String {
    let mut command = Command::new(node);
    command.args(arguments).current_dir(root);
    output_of(command, PATIENCE, cancel).unwrap_or_default()
}

fn last_file_in(output: &str) -> Option<PathBuf> {
    output.lines().map(PathBuf::from).rfind(|it| it.is_absolute() && it.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each program's path is its version. Also gives whether the shell was asked.
    fn chosen(pin: Option<&str>, on_path: Option<&str>, in_a_shell: Option<&str>) -> (String, bool) {
        let mut was_asked = false;
        let in_a_shell = || {
            was_asked = true;
            in_a_shell.map(PathBuf::from)
        };
        let node = choose(pin, on_path.map(PathBuf::from), in_a_shell, |node| version(node.to_str()?));
        (node.unwrap_or_default().display().to_string(), was_asked)
    }

    #[test]
    fn the_shell_is_left_alone_if_path_will_do() {
        assert_eq!(chosen(None, Some("22.1"), Some("20.1")), ("22.1".into(), false));
        assert_eq!(chosen(Some("v22"), Some("22.1"), Some("22.2")), ("22.1".into(), false));
    }

    #[test]
    fn the_shell_gives_what_path_lacks() {
        assert_eq!(chosen(Some("20"), Some("22.1"), Some("20.1")), ("20.1".into(), true));
        assert_eq!(chosen(Some("lts/*"), Some("22.1"), Some("20.1")), ("20.1".into(), true));
        assert_eq!(chosen(None, None, Some("20.1")), ("20.1".into(), true));
    }

    #[test]
    fn a_version_that_nobody_has_falls_back_on_path_and_then_on_the_shell() {
        assert_eq!(chosen(Some("18"), Some("22.1"), Some("20.1")).0, "22.1");
        assert_eq!(chosen(Some("18"), None, Some("20.1")).0, "20.1");
    }
}
