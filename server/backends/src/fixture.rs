//! A work folder for the tests of the readers of runners' output.

use regreen_backend::{Detector, WorkDir};
use regreen_core::{Cancel, folder_of};
use regreen_workspace::Workspace;

use crate::detect::Installed;

/// In a project that needs no toolchain.
pub(crate) fn with_files(files: &[(&str, &str)], work: impl FnOnce(&WorkDir)) {
    let (top, cancel) = (tempfile::tempdir().unwrap(), Cancel::default());
    let root = top.path().join("project");
    for (path, text) in
        files.iter().chain(&[("regreen.toml", "[command]\ntest = 'true'\njunit = 'report.xml'\n")])
    {
        std::fs::create_dir_all(root.join(folder_of(path))).unwrap();
        std::fs::write(root.join(path), text).unwrap();
    }
    let backend = Installed.open(Workspace::at(&root).unwrap(), &top.path().join("cache"), &cancel).unwrap();
    work(&WorkDir::new(backend.lab(), &cancel).unwrap());
}
