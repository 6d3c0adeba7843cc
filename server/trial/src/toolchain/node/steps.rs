//! What `npm test` builds before it starts the runner, for tests that import the output.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::package::{DEEPEST_SCRIPT, runner_in};
use crate::Result;
use crate::toolchain::Site;
use crate::toolchain::site::Call;

/// A step with one of these words only checks or prints. It would object to probes, and no test needs it.
const IDLE: [&str; 14] = [
    "lint",
    "eslint",
    "jshint",
    "standard",
    "xo",
    "prettier",
    "biome",
    "oxlint",
    "format",
    "check",
    "typecheck",
    "noEmit",
    "tsd",
    "echo",
];

/// The commands of `pretest`, and those of `test` that come before the runner.
pub(super) fn before_the_runner(manifest: &Json) -> Vec<String> {
    let mut steps = Vec::new();
    if expand(manifest, "test", 0, &mut steps) { steps } else { Vec::new() }
}

/// True once the runner is reached.
fn expand(manifest: &Json, script: &str, depth: usize, steps: &mut Vec<String>) -> bool {
    let texts = [format!("pre{script}"), script.into(), format!("post{script}")];
    let texts =
        texts.iter().filter_map(|it| manifest["scripts"][it].as_str()).filter(|_| depth < DEEPEST_SCRIPT);
    texts.flat_map(|it| it.split("&&")).map(str::trim).any(|step| {
        let is_idle = step.split(|c: char| !c.is_alphanumeric()).any(|it| IDLE.contains(&it));
        match step.split_whitespace().collect::<Vec<_>>()[..] {
            ["npm" | "pnpm" | "yarn", "run", name] | ["npm" | "pnpm" | "yarn", name] => {
                let kept = steps.len();
                let has_arrived = expand(manifest, name, depth + 1, steps);
                steps.truncate(if is_idle && !has_arrived { kept } else { steps.len() });
                has_arrived
            }
            _ if runner_in(manifest, step, depth).is_some() => true,
            _ => {
                steps.extend((!is_idle).then(|| step.to_owned()));
                false
            }
        }
    })
}

/// `None` without steps. Commands are found as `npm run` would find them.
pub(super) fn call(site: &Site, node: &Path, folder: &str, steps: &[String]) -> Option<Call> {
    let (place, path) = (site.view().join(folder), std::env::var_os("PATH").unwrap_or_default());
    let own = place.ancestors().map(|it| it.join("node_modules/.bin")).chain(node.parent().map(Into::into));
    let path = std::env::join_paths(own.chain(std::env::split_paths(&path))).unwrap_or(path);
    let call = Call::new("/bin/sh", folder).args(["-c", &steps.join(" && ")]).env("PATH", path);
    (!steps.is_empty())
        .then(|| call.env("npm_config_update_notifier", "false").env("BABEL_DISABLE_CACHE", "1"))
}

/// What the steps said, if they failed.
pub(super) fn failure(site: &Site, call: Option<&Call>) -> Result<Option<Vec<String>>> {
    Ok(call.map(|it| site.build(it)).transpose()?.filter(|(has_built, _)| !has_built).map(|(_, lines)| lines))
}

/// When each file of the tree was last written.
pub(super) fn dates(site: &Site) -> HashMap<String, SystemTime> {
    let walk =
        walkdir::WalkDir::new(&site.tree.folder).into_iter().flatten().filter(|it| it.file_type().is_file());
    let dated = |it: walkdir::DirEntry| {
        Some((
            it.path().strip_prefix(&site.tree.folder).ok()?.to_str()?.into(),
            it.metadata().ok()?.modified().ok()?,
        ))
    };
    walk.filter_map(dated).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::before_the_runner;

    #[test]
    fn builds_are_kept_and_checks_are_not() {
        let scripts = json!({ "scripts": {
            "pretest": "npm run build && npm run lint", "prebuild": "rimraf lib", "build": "babel src -d lib",
            "lint": "node style.js", "test": "tsc --noEmit && node make.js && yarn unit && node late.js", "unit": "mocha",
        } });
        assert_eq!(before_the_runner(&scripts), ["rimraf lib", "babel src -d lib", "node make.js"]);
    }

    #[test]
    fn a_script_that_starts_no_runner_is_no_build() {
        assert!(before_the_runner(&json!({ "scripts": { "test": "ava && exit 1" } })).is_empty());
    }
}
