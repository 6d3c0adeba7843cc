//! Finding the folders that a user's command must be able to read.

use std::path::{Path, PathBuf};

/// Where the command's programs and scripts are installed, through any links.
pub fn installed(command: &str) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let found =
        command.split(|c: char| c.is_whitespace() || "'\";|&<()=".contains(c)).filter_map(|word| match word
            .strip_prefix("~/")
            .or(word.strip_prefix("$HOME/"))
        {
            Some(rest) => Some(home.join(rest)),
            None if word.starts_with('/') => Some(word.into()),
            None => which::which(word).ok().filter(|_| !word.contains('/')),
        });
    let around = |path: PathBuf| {
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_an_environment = |folder: &&Path| {
            folder.ends_with("node_modules")
                || ["pyvenv.cfg", "conda-meta"].iter().any(|it| folder.join(it).exists())
        };
        let environments =
            [&path, &real].map(|path| path.ancestors().find(is_an_environment).map(Path::to_owned));
        // A virtual environment's interpreter lies elsewhere.
        let base = |folder: &PathBuf| {
            Some(folder.join("bin/python").canonicalize().ok()?.parent()?.parent()?.to_owned())
        };
        let bases: Vec<PathBuf> = environments.iter().flatten().filter_map(base).collect();
        environments.into_iter().flatten().chain(bases).chain([path, real])
    };
    found.flat_map(around).collect()
}
