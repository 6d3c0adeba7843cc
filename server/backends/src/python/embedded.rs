//! The Python code that runs in the test process: embedded at build time, unpacked into the cache.

use std::path::{Path, PathBuf};

use regreen_core::Result;
use regreen_workspace::unpack;

pub(super) const PACKAGE: &str = "_regreen";
pub(super) const PROBE: &str = "probe.py";

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[
            (PROBE, include_str!("runtime/probe.py")),
            $((concat!("_regreen/", $name, ".py"), include_str!(concat!("runtime/_regreen/", $name, ".py")))),*
        ]
    };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = embed![
    "__init__", "__main__", "alarm", "assertions", "bindings", "budget", "calls", "channel", "django_setup",
    "failing_statement", "failure", "forks", "hashes", "holding", "libraries", "outside", "sharing", "staging",
    "grounding", "imports", "judge", "observe", "outcomes", "phrases", "plan", "poll", "priming", "project", "pytest_runner",
    "pytest_shortcut", "report", "results", "reuse", "sampling", "screen", "batch", "confirmation", "state", "suite", "swap", "tracer", "unittest_runner", "value_search", "values",
    "variation", "watch", "worker",
    "spec/__init__", "spec/claims", "spec/examples", "spec/facts", "spec/helpers",
    "spec/memory", "spec/names", "spec/native", "spec/nodes", "spec/oracle", "spec/policy",
    "spec/recorder", "spec/script", "spec/setups",
];

pub(super) fn install(cache: &Path) -> Result<PathBuf> {
    unpack(cache, FILES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_of_the_runtime_is_embedded() {
        let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/python/runtime");
        for found in walkdir::WalkDir::new(top.join(PACKAGE)) {
            let name = found.unwrap().path().strip_prefix(&top).unwrap().display().to_string();
            assert!(!name.ends_with(".py") || FILES.iter().any(|(embedded, _)| *embedded == name), "{name}");
        }
    }
}
