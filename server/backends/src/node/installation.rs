//! Which Node.js is the project's own. An editor seldom has the `PATH` that a version manager gives a shell.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use regreen_core::{Cancel, Error, Result};
use regreen_sandbox::output_of;
use regreen_workspace::Workspace;

/// The variable for a manager's folder, that folder's usual place in home, and where its versions are.
type Manager = (&'static str, &'static str, &'static str);

const NVM: Manager = ("NVM_DIR", ".nvm", "versions/node");
const MANAGERS: [Manager; 5] = [
    NVM,
    ("FNM_DIR", ".local/share/fnm", "node-versions"),
    ("VOLTA_HOME", ".volta", "tools/image/node"),
    ("ASDF_DATA_DIR", ".asdf", "installs/nodejs"),
    ("MISE_DATA_DIR", ".local/share/mise", "installs/node"),
];
const SHIM_PATIENCE: Duration = Duration::from_secs(10);

type Version = Vec<u32>;

pub(super) fn find(workspace: &Workspace) -> Result<PathBuf> {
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
            let pinned = pin(root).and_then(|it| newest(&it));
            pinned.or_else(|| which::which("node").ok()).or_else(|| newest(&[])).ok_or_else(|| {
                let places = MANAGERS.map(|(_, folder, _)| format!("~/{folder}")).join(", ");
                Error::Environment(format!(
                    "`node` is not on PATH, nor in {places}. Install Node.js, or set `node` in regreen.toml."
                ))
            })?
        }
    };
    Ok(behind(&found, root))
}

/// The version that the nearest file asks for.
fn pin(root: &Path) -> Option<Version> {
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
    let asked: String = root.ancestors().find_map(in_folder)?;
    version(&asked).or_else(|| long_term(asked.trim_start_matches('\u{feff}')))
}

/// The major version of `lts/NAME` or `lts/*`. nvm has a file for each: the first holds a version, the second a name.
fn long_term(alias: &str) -> Option<Version> {
    let folder = folder_of(NVM)?.join("alias/lts");
    let follow = |alias: &str| {
        let is_a_name = |it: &&str| *it == "*" || it.chars().all(char::is_alphabetic);
        let name = alias.strip_prefix("lts/").filter(is_a_name)?;
        Some(fs::read_to_string(folder.join(name.to_lowercase())).ok()?.trim().to_owned())
    };
    let first = follow(alias)?;
    Some(version(&follow(&first).unwrap_or(first))?[..1].to_vec())
}

pub(crate) fn folder_of((variable, usual, _): Manager) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(usual)))
}

fn version(text: &str) -> Option<Version> {
    text.trim_start_matches(['\u{feff}', 'v']).split('.').map(|part| part.parse().ok()).collect()
}

/// Of those that the managers have installed.
fn newest(wanted: &[u32]) -> Option<PathBuf> {
    let folders =
        MANAGERS.into_iter().filter_map(|it @ (.., versions)| folder_of(it)?.join(versions).read_dir().ok());
    let installed = folders.flatten().flatten().filter_map(|entry| {
        let version = version(entry.file_name().to_str()?).filter(|it| it.starts_with(wanted))?;
        let places = ["bin/node", "installation/bin/node"].map(|it| entry.path().join(it));
        Some((version, places.into_iter().find(|it| it.is_file())?))
    });
    installed.max().map(|(_, program)| program)
}

/// A shim goes by its own name and by settings in home, and has neither in the sandbox.
fn behind(found: &Path, root: &Path) -> PathBuf {
    let real = found.canonicalize().unwrap_or_else(|_| found.into());
    let is_node = real.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"node"));
    if is_node && !found.parent().is_some_and(|it| it.ends_with("shims")) {
        return real;
    }
    let mut command = Command::new(found);
    command.args(["-p", "process.execPath"]).current_dir(root);
    let said = output_of(command, SHIM_PATIENCE, &Cancel::default()).unwrap_or_default();
    said.lines().map(PathBuf::from).rfind(|it| it.is_absolute() && it.is_file()).unwrap_or(real)
}
