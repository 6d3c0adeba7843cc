//! Finding the conda environment that a project names.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use regreen_core::Cancel;
use regreen_sandbox::output_of;
use serde::Deserialize;

use crate::user_shell::ask_the_shell;

const PATIENCE: Duration = Duration::from_secs(30);
/// The quickest to start comes first.
const MANAGERS: [&str; 3] = ["micromamba", "mamba", "conda"];
const LIST_IN_A_SHELL: &str = "micromamba env list --json; mamba env list --json; conda env list --json";

#[derive(Deserialize)]
struct Listing {
    envs: Vec<PathBuf>,
}

/// That of `environment.yml`. No manager is started if it is active already.
pub(super) fn named_environment(root: &Path, cancel: &Cancel) -> Option<PathBuf> {
    let name = name_in(root)?;
    let is_it = |folder: &PathBuf| folder.ends_with(&name) && folder.join("bin/python").exists();
    let on_path = which::which("python").ok().and_then(|python| Some(python.parent()?.parent()?.to_owned()));
    let mut active = env::var_os("CONDA_PREFIX").map(PathBuf::from).into_iter().chain(on_path);
    if let Some(folder) = active.find(|folder| is_it(folder) && folder.join("conda-meta").is_dir()) {
        return Some(folder);
    }
    for manager in MANAGERS {
        let mut command = Command::new(manager);
        command.args(["env", "list", "--json"]);
        let output = output_of(command, PATIENCE, cancel).unwrap_or_default();
        if let Some(folder) = environments_in(&output).find(is_it) {
            return Some(folder);
        }
    }
    // A manager is often a function of the shell, and not on `PATH` at all.
    environments_in(&ask_the_shell(LIST_IN_A_SHELL, root, cancel)?).find(is_it)
}

fn name_in(root: &Path) -> Option<String> {
    let manifest =
        ["environment.yml", "environment.yaml"].iter().find_map(|f| fs::read_to_string(root.join(f)).ok())?;
    let name = manifest.trim_start_matches('\u{feff}').lines().find_map(|line| line.strip_prefix("name:"))?;
    let name = name.split('#').next()?.trim().trim_matches(['"', '\'']);
    (!name.is_empty()).then(|| name.into())
}

/// Warnings and greetings may stand around each listing.
fn environments_in(output: &str) -> impl Iterator<Item = PathBuf> {
    let listing_at =
        |at: usize| serde_json::Deserializer::from_str(&output[at..]).into_iter::<Listing>().next()?.ok();
    output.match_indices('{').filter_map(move |(at, _)| listing_at(at)).flat_map(|listing| listing.envs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listings_are_read_among_other_output() {
        let output = r#"Welcome {back}
{"envs": ["/opt/mamba/envs/a"], "log_history": [{"level": "warn"}]}
bash: mamba: command not found
{
  "envs": ["/srv/b"]
}
logout"#;
        assert_eq!(
            Vec::from_iter(environments_in(output)),
            ["/opt/mamba/envs/a", "/srv/b"].map(PathBuf::from)
        );
    }

    #[test]
    fn an_empty_name_names_no_environment() {
        let root = tempfile::tempdir().unwrap();
        for (manifest, name) in [("name: 'shop' # ours\n", Some("shop")), ("name:\n", None)] {
            fs::write(root.path().join("environment.yml"), manifest).unwrap();
            assert_eq!(name_in(root.path()).as_deref(), name);
        }
    }
}
