//! Where regreen keeps its own files.

use std::path::PathBuf;

pub fn cache_folder() -> PathBuf {
    own_folder("XDG_CACHE_HOME", ".cache")
}

/// Holds what cannot be made again, such as a draft that a person has edited.
pub fn state_folder() -> PathBuf {
    own_folder("XDG_STATE_HOME", ".local/state")
}

/// The user's own settings.
pub fn config_file() -> PathBuf {
    own_folder("XDG_CONFIG_HOME", ".config").join("config.toml")
}

fn own_folder(variable: &str, in_home: &str) -> PathBuf {
    let base = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home = || std::env::home_dir().unwrap_or_else(std::env::temp_dir).join(in_home);
    base.unwrap_or_else(in_home).join("regreen")
}
