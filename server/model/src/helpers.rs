//! The agents and the local models on this machine. They are found among its files: nothing is started or sent.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::endpoint::variable;
use crate::presets::{PRESETS, from_home};

/// Those with no preset, each as it starts in the Agent Client Protocol.
const OF_ACP: [&str; 8] = [
    "claude-agent-acp",
    "codex-acp",
    "opencode acp",
    "goose acp",
    "qwen --acp",
    "copilot --acp",
    "kimi acp",
    "vibe-acp",
];
/// Where Ollama's service and its package keep their models.
const OLLAMAS_SHARED: [&str; 2] = ["/usr/share/ollama/.ollama/models", "/var/lib/ollama/.ollama/models"];
const MOST_MODELS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Helper {
    /// `agent` or `model`, as the flag that takes it.
    pub kind: &'static str,
    pub name: String,
}

/// The agents first.
pub fn helpers_on_this_machine() -> Vec<Helper> {
    let is_installed = |command: &&str| which::which(command.split(' ').next().unwrap_or(command)).is_ok();
    let agents = PRESETS.iter().map(|it| it.name).chain(OF_ACP).filter(is_installed);
    let folders = match variable("OLLAMA_MODELS") {
        Some(own) => vec![own.into()],
        None => [from_home(".ollama/models")].into_iter().chain(OLLAMAS_SHARED.map(PathBuf::from)).collect(),
    };
    let models = ollamas_models(&folders).into_iter().map(|name| Helper { kind: "model", name });
    agents.map(|name| Helper { kind: "agent", name: name.into() }).chain(models).collect()
}

/// Those for code first, and then the largest.
fn ollamas_models(folders: &[PathBuf]) -> Vec<String> {
    let mut found = Vec::new();
    for manifests in folders.iter().map(|it| it.join("manifests")) {
        let files = walkdir::WalkDir::new(&manifests).min_depth(4).max_depth(4).into_iter().flatten();
        found.extend(files.filter_map(|it| {
            Some((name_of(it.path().strip_prefix(&manifests).ok()?)?, size_of(it.path())?))
        }));
    }
    found.retain(|(name, _)| !["embed", "minilm", "bge-"].iter().any(|it| name.contains(it)));
    found.sort_by_key(|(name, size)| (!name.contains("code"), Reverse(*size), name.clone()));
    found.dedup();
    found.into_iter().take(MOST_MODELS).map(|(name, _)| format!("ollama/{name}")).collect()
}

/// A manifest lies at `HOST/NAMESPACE/MODEL/TAG`.
fn name_of(manifest: &Path) -> Option<String> {
    let [host, namespace, model, tag] = Vec::from_iter(manifest.to_str()?.split('/'))[..] else {
        return None;
    };
    let path = match (host.contains("ollama."), namespace) {
        (true, "library") => model.into(),
        (true, _) => format!("{namespace}/{model}"),
        (false, _) => format!("{host}/{namespace}/{model}"),
    };
    Some(if tag == "latest" { path } else { format!("{path}:{tag}") })
}

/// `None` for a model that runs in Ollama's cloud, which has no weights here.
fn size_of(manifest: &Path) -> Option<u64> {
    let manifest: Json = serde_json::from_slice(&std::fs::read(manifest).ok()?).ok()?;
    manifest["layers"].as_array()?.iter().filter_map(|it| it["size"].as_u64()).max()
}

impl Helper {
    /// What turns it on, for a shell.
    pub fn flag(&self) -> String {
        format!("--{} {}", self.kind, shlex::try_quote(&self.name).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use regreen_test_utils::Fixture;

    use super::*;

    #[test]
    fn local_models_are_named_as_ollama_names_them_and_the_fittest_come_first() {
        let home = Fixture::new("");
        for (path, layers) in [
            ("ollama.example/library/small/latest", r#"[{"size": 5}]"#),
            ("ollama.example/library/a-coder/7b", r#"[{"size": 1}]"#),
            ("hub.example/someone/large/Q4", r#"[{"size": 9}]"#),
            ("ollama.example/library/some-embed/latest", r#"[{"size": 99}]"#),
            ("ollama.example/library/remote-coder/cloud", "[]"),
        ] {
            home.write(&format!("manifests/{path}"), &format!(r#"{{"layers": {layers}}}"#));
        }
        let names = ["ollama/a-coder:7b", "ollama/hub.example/someone/large:Q4", "ollama/small"];
        assert_eq!(ollamas_models(std::slice::from_ref(&home.root)), names);
    }
}
