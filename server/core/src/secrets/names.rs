//! What a file's or a variable's name says, and what a value looks like.

const SECRET_WORDS: [&str; 7] =
    ["password", "passwd", "passphrase", "secret", "token", "credential", "webhook"];
pub(crate) const SECRET_SUFFIXES: [&str; 7] = ["_KEY", "_PASS", "_PWD", "_PAT", "_DSN", "_SALT", "_AUTH"];
const KINDS_OF_KEY: [&str; 5] = ["api", "access", "private", "auth", "signing"];
const SECRET_FOLDERS: [&str; 7] = [".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", "secrets"];
const SECRET_STEMS: [&str; 12] = [
    "secret",
    "secrets",
    "credentials",
    "local_settings",
    "id_rsa",
    "id_ed25519",
    "id_ecdsa",
    "netrc",
    "npmrc",
    "pypirc",
    "pgpass",
    "git-credentials",
];
const SECRET_ENDINGS: [&str; 10] =
    ["env", "envrc", "pem", "key", "p12", "pfx", "jks", "keystore", "kdbx", "tfvars"];

/// By its path from the root.
pub fn is_secret_file(path: &str) -> bool {
    let path = path.to_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let mut parts = name.trim_start_matches('.').split('.');
    let (stem, ending) = (parts.next().unwrap_or_default(), parts.next_back());
    folders.split('/').any(|folder| SECRET_FOLDERS.contains(&folder))
        || SECRET_STEMS.contains(&stem)
        || stem.ends_with("_secrets")
        || (name.starts_with('.') && SECRET_ENDINGS.contains(&stem))
        || ending.is_some_and(|ending| SECRET_ENDINGS.contains(&ending))
}

/// Whether a name, or a line with names in it, speaks of a secret.
pub(crate) fn speaks_of_a_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let is_a_key = |(at, _): (usize, &str)| {
        KINDS_OF_KEY.iter().any(|it| text[..at].trim_end_matches(['_', '-']).ends_with(it))
    };
    SECRET_WORDS.iter().any(|word| text.contains(word)) || text.match_indices("key").any(is_a_key)
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    speaks_of_a_secret(name) || SECRET_SUFFIXES.iter().any(|ending| name.to_uppercase().ends_with(ending))
}

pub(crate) fn is_password(name: &str) -> bool {
    ["pass", "secret", "pwd"].iter().any(|word| name.to_lowercase().contains(word))
}

/// Whether it looks made up by a machine.
pub(crate) fn is_opaque(value: &str) -> bool {
    let has = |is: fn(char) -> bool| value.contains(is);
    !has(char::is_whitespace)
        && has(char::is_alphabetic)
        && ((value.len() >= 8 && has(char::is_numeric)) || value.len() >= 24)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_files_are_known_by_name() {
        for path in [".env", "api/.env.local", "prod.env", "a/tls.key", "secrets.py", ".aws/config", ".npmrc"]
        {
            assert!(is_secret_file(path), "{path}");
        }
        for path in ["env.py", "key.py", "tokens.py", "keywords.py", "env/a.py", "secretary.py"] {
            assert!(!is_secret_file(path), "{path}");
        }
    }
}
