//! Linux namespaces through `bwrap`: the trial tree is mounted over the project's own path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regreen_workspace::Workspace;

use super::{Confinement, Sandbox};

const PRIVATE_BYTES: &str = "536870912";
const PRIVATE_TMP: &str = "/tmp/.regreen";
const MOST_SIBLINGS: usize = 40;
#[rustfmt::skip]
const TOOLCHAINS: &[&str] = &[
    ".pyenv", ".asdf", ".local/bin", ".local/lib", ".local/share/uv", ".local/share/mise", ".nvm", ".cargo/bin",
    ".cargo/registry", ".rustup", ".m2/repository", "go/pkg/mod",
];

/// `--new-session` is left out: regreen starts the session itself, so that one signal ends the namespace.
fn base() -> Command {
    let mut command = Command::new("bwrap");
    command.args([
        "--unshare-all",
        "--cap-drop",
        "ALL",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--proc",
        "/proc",
    ]);
    command
}

pub(super) fn check() -> Result<(), String> {
    let mut command = base();
    command.args(["--size", PRIVATE_BYTES, "--tmpfs", "/tmp", "/bin/sh", "-c", ":"]).stdin(Stdio::null());
    match command.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        Err(_) => Err("bwrap is not installed".into()),
    }
}

/// The folders that are replaced by empty private ones: they hold secrets, sockets and others' files.
fn masked() -> Vec<PathBuf> {
    let all =
        ["/tmp", "/var/tmp", "/run", "/dev/shm"].map(PathBuf::from).into_iter().chain(std::env::home_dir());
    let real: BTreeSet<PathBuf> = all.filter_map(|path| path.canonicalize().ok()).collect();
    real.into_iter().filter(|path| path.parent().is_some()).collect()
}

/// What must show through the masks: the toolchain, and the project's surroundings for path dependencies.
pub(super) fn readable(workspace: &Workspace, mut needed: Vec<PathBuf>) -> Vec<PathBuf> {
    let (masked, root) = (masked(), &workspace.root);
    needed.extend(std::env::home_dir().iter().flat_map(|home| TOOLCHAINS.iter().map(|name| home.join(name))));
    needed.extend(std::env::var_os("PATH").iter().flat_map(std::env::split_paths));
    needed.push("/run/current-system".into());
    if workspace.settings.network {
        needed.push("/etc/resolv.conf".into());
    }
    if let Some(mask) = masked.iter().rfind(|mask| root.starts_with(mask) && root != *mask) {
        let top = root.ancestors().find(|folder| folder.parent() == Some(mask)).unwrap_or(root);
        needed.extend(if top == root { siblings(root) } else { vec![top.to_owned()] });
    }
    let spellings = needed.into_iter().filter(|path| path.is_absolute()).filter_map(|path| {
        let real = path.canonicalize().ok()?;
        Some([if path.components().any(|part| part.as_os_str() == "..") { real.clone() } else { path }, real])
    });
    let hidden = |path: &PathBuf| masked.iter().any(|mask| path.starts_with(mask)) && !masked.contains(path);
    let mut lent: Vec<PathBuf> = Vec::new();
    for path in spellings.flatten().filter(hidden).collect::<BTreeSet<_>>() {
        let masked_again =
            |outer: &Path| masked.iter().any(|mask| mask.starts_with(outer) && path.starts_with(mask));
        if !lent.iter().any(|outer| path.starts_with(outer) && !masked_again(outer)) {
            lent.push(path);
        }
    }
    lent
}

/// The projects beside one that lies directly in a masked folder.
fn siblings(root: &Path) -> Vec<PathBuf> {
    let found = root.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    let visible = found.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let has_code = |folder: &PathBuf| {
        let files = folder.read_dir().into_iter().flatten().flatten().take(100);
        files.map(|file| file.path()).any(|file| file.extension().is_some_and(|e| e == "py" || e == "toml"))
    };
    visible.map(|entry| entry.path()).filter(has_code).take(MOST_SIBLINGS).collect()
}

pub(super) fn command(sandbox: &Sandbox, confinement: &Confinement) -> Command {
    enum Mount {
        Private,
        Lent,
        Writable,
        Tree,
    }
    let mut mounts: Vec<(PathBuf, Mount)> = masked().into_iter().map(|path| (path, Mount::Private)).collect();
    mounts.extend(confinement.readable.iter().map(|path| (path.clone(), Mount::Lent)));
    mounts.extend(confinement.writable.iter().map(|path| (path.clone(), Mount::Writable)));
    mounts.push((confinement.root.to_owned(), Mount::Tree));
    mounts.sort_by(|a, b| a.0.cmp(&b.0));

    let mut command = base();
    if sandbox.network {
        command.arg("--share-net");
    }
    for (path, mount) in mounts {
        match mount {
            Mount::Private => command.args(["--size", PRIVATE_BYTES, "--tmpfs"]),
            Mount::Lent => command.arg("--ro-bind-try").arg(&path),
            Mount::Writable => command.arg("--bind-try").arg(&path),
            Mount::Tree => command.arg("--bind").arg(confinement.tree),
        }
        .arg(path);
    }
    command.args(["--dir", PRIVATE_TMP, "--chdir"]).arg(confinement.root).arg("--");
    command.env("TMPDIR", PRIVATE_TMP).current_dir("/");
    command
}
