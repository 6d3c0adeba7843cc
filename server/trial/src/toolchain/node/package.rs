//! How a package runs its tests, as its `package.json` tells.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use serde_json::Value as Json;

use crate::toolchain::below;
use crate::{Error, Result, RunnerChoice, Workspace};

const RUNNERS: [(RunnerChoice, &str); 4] = [
    (RunnerChoice::Vitest, "vitest"),
    (RunnerChoice::Jest, "jest"),
    (RunnerChoice::Mocha, "mocha"),
    (RunnerChoice::Cucumber, "cucumber-js"),
];
const CUCUMBER: &str = "@cucumber/cucumber";
/// Options that choose a report or a mode, which regreen does itself. The second list's take a value.
const DROPPED: &str = "run watch --run --watch --watchAll -w --coverage --test --experimental-test-coverage --bail -b --ui --parallel -p -u --update --updateSnapshot";
const DROPPED_WITH_A_VALUE: &str =
    "--reporter --reporters -R --reporter-option --outputFile --test-reporter --test-reporter-destination";
/// Their value is a path, and yet no test.
const WITH_A_PATH: &str = "--require -r --import --loader --experimental-loader --config -c --file --ignore --exclude --root --rootDir --dir --project --env-file --opts";
const DEEPEST_MEMBER: usize = 4;
pub(super) const DEEPEST_SCRIPT: usize = 4;

/// The runner that a script starts, the words before it and the words after it.
type Started = (RunnerChoice, Vec<String>, Vec<String>);

pub(super) struct Package {
    /// From the root.
    pub folder: String,
    pub runner: RunnerChoice,
    /// The runner's script. Node's own has none.
    pub program: Option<PathBuf>,
    pub for_node: Vec<String>,
    pub options: Vec<String>,
    /// The files and patterns that the script names.
    pub files: Vec<String>,
    pub env: Vec<(String, String)>,
    /// The commands that build what the tests import.
    pub steps: Vec<String>,
}

fn manifest(folder: &Path) -> Json {
    let text = std::fs::read_to_string(folder.join("package.json")).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// The members of a workspace that have tests, or else the root. That of the named test comes first.
pub(super) fn all(workspace: &Workspace) -> Result<Vec<Package>> {
    let has_tests = |folder: &String| command(&manifest(&workspace.root.join(folder)), "test", 0).is_some();
    let is_named = |folder: &String| workspace.focus.as_ref().is_some_and(|it| below(it, folder).is_some());
    let mut folders: Vec<String> = members(&workspace.root).into_iter().filter(has_tests).collect();
    if folders.is_empty() || (workspace.focus.is_some() && !folders.iter().any(is_named)) {
        folders.insert(0, String::new());
    }
    folders.sort_by_key(|it| !is_named(it));
    let mut packages = Vec::new();
    for folder in folders {
        // Its scenarios are a part of the suite if one of them is named, or if `npm test` runs them.
        let (own, place) = (manifest(&workspace.root.join(&folder)), workspace.root.join(&folder));
        let is_wanted = (is_named(&folder)
            && workspace.focus.as_ref().is_some_and(|it| it.ends_with(".feature")))
            || own["scripts"]["test"].as_str().is_some_and(|it| it.contains("cucumber"));
        let usual = Package::at(workspace, folder.clone(), None)?;
        if is_wanted
            && usual.runner != RunnerChoice::Cucumber
            && installed(&place, CUCUMBER, "cucumber-js").is_some()
        {
            packages.push(Package::at(workspace, folder, Some(RunnerChoice::Cucumber))?);
        }
        packages.push(usual);
    }
    Ok(packages)
}

fn members(root: &Path) -> Vec<String> {
    let (own, pnpm) =
        (manifest(root), std::fs::read_to_string(root.join("pnpm-workspace.yaml")).unwrap_or_default());
    let listed = own["workspaces"]
        .as_array()
        .or(own["workspaces"]["packages"].as_array())
        .into_iter()
        .flatten()
        .filter_map(Json::as_str);
    let in_yaml =
        pnpm.lines().filter_map(|it| Some(it.trim().strip_prefix("- ")?.trim_matches(['"', '\'', ' '])));
    let pattern = |it: &str| {
        GlobBuilder::new(it.trim_start_matches("./").trim_end_matches('/'))
            .literal_separator(true)
            .build()
            .ok()
    };
    let patterns: Vec<_> = listed.chain(in_yaml).filter_map(pattern).map(|it| it.compile_matcher()).collect();
    let walk = walkdir::WalkDir::new(root)
        .min_depth(1)
        .max_depth(if patterns.is_empty() { 0 } else { DEEPEST_MEMBER })
        .sort_by_file_name();
    let folders = walk
        .into_iter()
        .filter_entry(|it| {
            it.file_type().is_dir() && it.file_name() != "node_modules" && it.file_name() != ".git"
        })
        .flatten();
    let paths = folders.filter_map(|it| Some(it.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
    paths.filter(|it| patterns.iter().any(|pattern| pattern.is_match(it))).collect()
}

pub(super) fn links_into_the_project(workspace: &Workspace) -> bool {
    let (root, members) = (&workspace.root, members(&workspace.root));
    let is_linked = |name: &str| {
        members
            .iter()
            .map(String::as_str)
            .chain([""])
            .any(|it| root.join(it).join("node_modules").join(name).is_symlink())
    };
    let needs = |name: &str| {
        members
            .iter()
            .map(|it| manifest(&root.join(it)))
            .any(|it| it["dependencies"][name].is_string() || it["devDependencies"][name].is_string())
    };
    members.iter().any(|it| {
        manifest(&root.join(it))["name"].as_str().is_some_and(|name| is_linked(name) && needs(name))
    })
}

/// The script behind a package's command, looked for as Node would.
pub(super) fn installed(from: &Path, package: &str, command: &str) -> Option<PathBuf> {
    let folder = from.ancestors().map(|it| it.join("node_modules").join(package)).find(|it| it.is_dir())?;
    let commands = &manifest(&folder)["bin"];
    Some(folder.join(commands.as_str().or(commands[command].as_str())?.trim_start_matches("./")))
}

fn command(manifest: &Json, script: &str, depth: usize) -> Option<Started> {
    runner_in(manifest, manifest["scripts"][script].as_str().filter(|_| depth < DEEPEST_SCRIPT)?, depth)
}

pub(super) fn runner_in(manifest: &Json, text: &str, depth: usize) -> Option<Started> {
    let words = words(text);
    words.split(|it| ["&&", "||", ";"].contains(&&**it)).find_map(|words| {
        let is = |word: &str, name: &str| {
            word.rsplit('/')
                .next()
                .is_some_and(|it| it.trim_start_matches('_').split('.').next() == Some(name))
        };
        let named = words.iter().enumerate().find_map(|(at, word)| {
            Some((
                RUNNERS.iter().find(|(_, name)| is(word, name) && !words[..at].ends_with(&["run".into()]))?.0,
                at,
            ))
        });
        let own = || {
            words
                .iter()
                .position(|it| it == "node" || it == "tsx")
                .filter(|_| words.iter().any(|it| it == "--test"))
                .map(|at| (RunnerChoice::Node, at))
        };
        let Some((runner, at)) = own().or(named) else {
            let rest =
                words.split_first().filter(|(first, _)| ["npm", "pnpm", "yarn"].contains(&first.as_str()))?.1;
            return command(
                manifest,
                rest.iter().find(|it| *it != "run" && !it.starts_with('-'))?,
                depth + 1,
            );
        };
        let loader = (words[at] == "tsx").then(|| "--import=tsx".to_owned());
        Some((
            runner,
            words[..at].to_vec(),
            loader.into_iter().chain(words[at + 1..].iter().cloned()).collect(),
        ))
    })
}

/// As a shell splits them, with no expansion.
fn words(script: &str) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for c in script.chars() {
        match (c, quote) {
            ('"' | '\'', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            (' ' | '\t', None) => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|it| it.push(c)),
        }
    }
    words.retain(|it| !it.is_empty());
    words
}

impl Package {
    fn at(workspace: &Workspace, folder: String, forced: Option<RunnerChoice>) -> Result<Self> {
        let (place, settings) = (workspace.root.join(&folder), &workspace.settings);
        let own = manifest(&place);
        let test = workspace
            .focus
            .iter()
            .filter(|it| below(it, &folder).is_some())
            .find_map(|it| std::fs::read_to_string(workspace.root.join(it)).ok());
        let imports = |name: &str| {
            test.as_ref().is_some_and(|it| {
                ['\'', '"'].iter().any(|quote| it.contains(&format!("{quote}{name}{quote}")))
            })
        };
        let imported = [
            (RunnerChoice::Node, "node:test"),
            (RunnerChoice::Vitest, "vitest"),
            (RunnerChoice::Jest, "@jest/globals"),
        ]
        .into_iter()
        .find(|(_, name)| imports(name));
        let package_of = |name| if name == "cucumber-js" { CUCUMBER } else { name };
        let listed = RUNNERS.into_iter().find(|(_, name)| {
            let name = package_of(*name);
            own["devDependencies"][name].is_string() || own["dependencies"][name].is_string()
        });
        let script = command(&own, "test", 0);
        let chosen = forced
            .or(settings.runner)
            .filter(|it| it.family() == regreen_syntax::Grammar::JavaScript)
            .or(imported.map(|it| it.0));
        let runner =
            chosen.or(script.as_ref().map(|it| it.0)).or(listed.map(|it| it.0)).unwrap_or(RunnerChoice::Node);
        let missing = |name: &str| {
            Error::Environment(format!(
                "{name} is not installed for {}. Install the project's packages, or set `runner` in regreen.toml.",
                place.display()
            ))
        };
        let program = RUNNERS
            .iter()
            .find(|it| it.0 == runner)
            .map(|(_, name)| installed(&place, package_of(name), name).ok_or_else(|| missing(name)))
            .transpose()?;
        let others =
            own["scripts"].as_object().into_iter().flatten().filter(|_| runner == RunnerChoice::Cucumber);
        let mut scripts = script.into_iter().chain(others.filter_map(|(name, _)| command(&own, name, 0)));
        let (_, before, after) =
            scripts.find(|it| it.0 == runner).unwrap_or((runner, Vec::new(), Vec::new()));
        let env = before
            .iter()
            .filter(|it| !it.starts_with('-'))
            .filter_map(|it| it.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let for_node = before.iter().skip_while(|it| *it != "node").skip(1).cloned().collect();
        let steps = super::steps::before_the_runner(&own);
        let mut package =
            Self { folder, runner, program, for_node, options: Vec::new(), files: Vec::new(), env, steps };
        let (mut after, is_among) =
            (after.into_iter(), |list: &str, word: &str| list.split(' ').any(|it| it == word));
        while let Some(word) = after.next() {
            let name = word.split('=').next().unwrap_or_default();
            match () {
                _ if runner == RunnerChoice::Cucumber => package.options.push(word),
                _ if is_among(DROPPED_WITH_A_VALUE, &word) => drop(after.next()),
                _ if is_among(DROPPED, name) || is_among(DROPPED_WITH_A_VALUE, name) => {}
                _ if is_among(WITH_A_PATH, &word) => {
                    package.options.extend(after.next().map(|value| [word, value]).into_iter().flatten())
                }
                _ if !word.starts_with('-') && (word.contains('*') || place.join(&word).exists()) => {
                    package.files.extend(expanded(&place, word, runner))
                }
                _ => package.options.push(word),
            }
        }
        package.options.extend(settings.test_args.iter().cloned());
        Ok(package)
    }
}

/// Node 20 takes no patterns.
fn expanded(place: &Path, word: String, runner: RunnerChoice) -> Vec<String> {
    let pattern = GlobBuilder::new(word.trim_start_matches("./"))
        .literal_separator(true)
        .build()
        .ok()
        .filter(|_| word.contains('*') && runner != RunnerChoice::Mocha);
    let Some(pattern) = pattern.map(|it| it.compile_matcher()) else { return vec![word] };
    let walk = walkdir::WalkDir::new(place)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|it| it.file_name() != "node_modules" && it.file_name() != ".git");
    walk.flatten()
        .filter_map(|it| Some(it.path().strip_prefix(place).ok()?.to_str()?.to_owned()))
        .filter(|it| pattern.is_match(it))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runner_is_found_behind_other_scripts_and_wrappers() {
        let scripts = serde_json::json!({ "scripts": { "test": "eslint . && npm run unit", "unit": "TZ=UTC nyc mocha -r a 'b c/*.js'" } });
        let (runner, before, after) = command(&scripts, "test", 0).unwrap();
        assert_eq!(
            (runner, before.join("|"), after.join("|")),
            (RunnerChoice::Mocha, "TZ=UTC|nyc".into(), "-r|a|b c/*.js".into())
        );
    }
}
