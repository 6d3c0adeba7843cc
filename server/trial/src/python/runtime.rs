//! The Python code that runs in the test process: embedded at build time, unpacked into the cache.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cache::fingerprint;
use crate::{Error, Result};

pub(super) const PACKAGE: &str = "_regreen";
pub(super) const PROBE: &str = "probe.py";

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[
            (PROBE, include_str!("../../runtime/probe.py")),
            $((concat!("_regreen/", $name, ".py"), include_str!(concat!("../../runtime/_regreen/", $name, ".py")))),*
        ]
    };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = embed![
    "__init__", "__main__", "angel", "assertions", "bindings", "budget", "calls", "channel", "failure", "forks",
    "grounding", "imports", "judge", "observe", "outcomes", "phrases", "plan", "poll", "project", "pytest_runner",
    "pytest_shortcut", "report", "screen", "state", "suite", "swap", "tracer", "unittest_runner", "values",
    "variation", "watch", "worker",
    "spec/__init__", "spec/claims", "spec/examples", "spec/facts", "spec/helpers",
    "spec/memory", "spec/names", "spec/native", "spec/nodes", "spec/oracle", "spec/policy",
    "spec/recorder", "spec/script", "spec/setups",
];

/// The folder is named for its content, so that different builds of regreen can share a cache.
pub(super) fn install(cache: &Path) -> Result<PathBuf> {
    let folder = cache.join("runtime").join(fingerprint(FILES));
    for (name, content) in FILES {
        let file = folder.join(name);
        if !fs::metadata(&file).is_ok_and(|found| found.len() == content.len() as u64) {
            write_whole(&file, content).map_err(Error::io("write", &file))?;
        }
    }
    folder.canonicalize().map_err(Error::io("open", &folder))
}

fn write_whole(file: &Path, content: &str) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, content)?;
    draft.persist(file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_of_the_runtime_is_embedded() {
        let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime");
        for found in walkdir::WalkDir::new(top.join(PACKAGE)) {
            let name = found.unwrap().path().strip_prefix(&top).unwrap().display().to_string();
            assert!(!name.ends_with(".py") || FILES.iter().any(|(embedded, _)| *embedded == name), "{name}");
        }
    }
}
