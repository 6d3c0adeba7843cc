//! Keeping secrets out of prompts and reports.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub(crate) const MARK: &str = "[redacted]";
const SHORTEST_SECRET: usize = 6;
const SECRET_NAME: &str =
    r"(?i:passw(?:or)?d|passphrase|secret|token|credential|(?:api|access|private|auth|signing)[_-]?key)";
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

/// The tokens of well-known services.
pub const TOKEN_SHAPES: &str = concat!(
    r"(?-u)\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}",
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}|xox[abeprs]-[\w-]{10,}|(?:hf|npm)_[A-Za-z0-9]{30,}",
    r"|pypi-[\w-]{40,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The group `it` is the secret; without one, all of the match is.
static SHAPES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        pattern(TOKEN_SHAPES),
        pattern(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?<it>(?:[\w+/=\s]|\\n)+)"),
        pattern(r#"://[^\s/:@'"{}]*:(?<it>[^\s/@'"{}]+)@"#),
        pattern(r"\b(?:Bearer|Basic) (?<it>[\w.~+/-]{6,}\d[\w.~+/=-]{6,})"),
    ]
});
/// What follows a name: a value in quotes, or a bare one.
const VALUE: &str = r#"['"]?\]?(?:: ?str)?[ \t]*(?:==?|:)[ \t]*(?:b?['"](?<quoted>[^'"\n]+)['"]|(?<bare>[^\s'",;&(){}\[\]]+\(?))"#;
static PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?<name>[\w.-]+){VALUE}")));
static SECRET_PAIR: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?<name>[\w.-]*{SECRET_NAME}[\w.-]*){VALUE}")));
static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(SECRET_NAME));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+]{32,}"));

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

/// Knows some secrets by their value, and others by their shape.
#[derive(Clone, Default)]
pub struct Redactor {
    /// The longest first.
    known: Vec<String>,
}

impl Redactor {
    pub fn add_value(&mut self, value: &str) {
        let value = value.trim();
        if value.len() >= SHORTEST_SECRET && !self.known.iter().any(|known| known == value) {
            self.known.insert(self.known.partition_point(|known| known.len() > value.len()), value.into());
        }
    }

    /// Learns an environment's variable, if its name says that it is a secret.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if is_secret_name(name) && !value.starts_with('/') && (is_opaque(value) || is_password(name)) {
            self.add_value(value);
        }
    }

    /// Learns what a file holds that must not be sent, since a test may print it. In one that is only ignored,
    /// a value counts if its name says so.
    pub fn add_file(&mut self, text: &str, is_secret: bool) {
        for pair in PAIR.captures_iter(text) {
            let value = pair.name("quoted").or(pair.name("bare")).map_or("", |value| value.as_str());
            let is_code = pair.name("bare").is_some() && value.ends_with('(');
            if !is_code
                && (is_secret_name(&pair["name"]) || is_secret && (is_opaque(value) || value.len() >= 16))
            {
                self.add_value(value);
            }
        }
        text.lines()
            .map(str::trim)
            .filter(|line| is_secret && is_opaque(line) && !line.trim_end_matches('=').contains(['(', '=']))
            .for_each(|line| self.add_value(line));
    }

    /// Every line stays a line, and nothing but the secret changes in it.
    pub fn redact(&self, text: &str) -> String {
        let mut text = self.known.iter().fold(text.to_owned(), |text, known| self.without(&text, known));
        for shape in SHAPES.iter() {
            text = shape
                .replace_all(&text, |found: &Captures| hidden(found, found.name("it").or(found.get(0))))
                .into();
        }
        let named = SECRET_PAIR.replace_all(&text, |pair: &Captures| {
            let (name, quoted) = (&pair["name"], pair.name("quoted"));
            let value = quoted.or(pair.name("bare")).filter(|value| {
                let value = value.as_str();
                // Outside quotes, a value without a digit is likelier to be code.
                let is_literal = quoted.is_some() || (is_opaque(value) && !value.contains(['.', '(']));
                is_literal && (is_opaque(value) || (is_password(name) && value.len() >= SHORTEST_SECRET))
            });
            match (value, quoted) {
                // A message in quotes may hold a pair of its own.
                (None, Some(inner)) => replaced(pair, inner, &Self::default().redact(inner.as_str())),
                _ => hidden(pair, value),
            }
        });
        let is_random = |word: &str| {
            let count = |is: fn(&u8) -> bool| word.bytes().filter(is).count();
            let is_alphabet = word.contains("abcdef") || word.contains("012345");
            !is_alphabet
                && count(u8::is_ascii_digit) >= 3
                && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) >= word.len() / 4
        };
        LONG_WORD
            .replace_all(&named, |word: &Captures| hidden(word, word.get(0).filter(|_| is_random(&word[0]))))
            .into()
    }

    /// A runner shortens a long value to its two ends, and those are still secret.
    fn without(&self, text: &str, known: &str) -> String {
        let mut text = text.replace(known, MARK);
        for length in
            (SHORTEST_SECRET..known.len().min(64)).rev().filter(|_| text.contains("...")).collect::<Vec<_>>()
        {
            if let (Some(head), Some(tail)) = (known.get(..length), known.get(known.len() - length..)) {
                text = text.replace(&format!("{head}..."), &format!("{MARK}..."));
                text = text.replace(&format!("...{tail}"), &format!("...{MARK}"));
            }
        }
        text
    }
}

fn is_secret_name(name: &str) -> bool {
    NAMED.is_match(name)
        || ["_KEY", "_PASS", "_PWD"].iter().any(|ending| name.to_uppercase().ends_with(ending))
}

fn is_password(name: &str) -> bool {
    ["pass", "secret", "pwd"].iter().any(|word| name.to_lowercase().contains(word))
}

/// Whether it looks made up by a machine.
fn is_opaque(value: &str) -> bool {
    let has = |is: fn(char) -> bool| value.contains(is);
    !has(char::is_whitespace)
        && has(char::is_alphabetic)
        && ((value.len() >= 8 && has(char::is_numeric)) || value.len() >= 24)
}

/// The match without `secret`.
fn hidden(found: &Captures, secret: Option<regex::Match>) -> String {
    let Some(secret) = secret else { return found[0].to_owned() };
    let marks: Vec<&str> =
        secret.as_str().split('\n').map(|line| if line.trim().is_empty() { line } else { MARK }).collect();
    replaced(found, secret, &marks.join("\n"))
}

fn replaced(found: &Captures, part: regex::Match, with: &str) -> String {
    let start = found.get(0).map_or(0, |all| all.start());
    [&found[0][..part.start() - start], with, &found[0][part.end() - start..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_by_their_shape_or_their_name() {
        let token = format!("ghp_{}", "a1".repeat(18));
        for (text, left) in [
            (&*format!("assert '{token}' == 1"), "assert '[redacted]' == 1"),
            ("postgres://shop:hunter@db/x", "postgres://shop:[redacted]@db/x"),
            ("PASSWORD = 'letmein'", "PASSWORD = '[redacted]'"),
            ("{'api_key': 'k8s7d6f5g4'}", "{'api_key': '[redacted]'}"),
            ("Error: 'bad token=9f8e7d6c5b'", "Error: 'bad token=[redacted]'"),
            ("Error: token=9f8e7d6c5b failed", "Error: token=[redacted] failed"),
            (
                "-----BEGIN PRIVATE KEY-----\nMIIE\nabc=\n-----END",
                "-----BEGIN PRIVATE KEY-----\n[redacted]\n[redacted]\n-----END",
            ),
        ] {
            assert_eq!(Redactor::default().redact(text), left);
        }
    }

    #[test]
    fn ordinary_code_stays() {
        let code = "token = 'SELECT'\npassword = form.password1\nif token == T.Keyword2: secret = sha256sum(x)\n\
                    url = f'http://{user}:{password}@{host}'\nA = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'\n";
        assert_eq!(Redactor::default().redact(code), code);
    }

    #[test]
    fn what_a_secret_file_holds_goes_wherever_it_shows_even_in_part() {
        let mut redactor = Redactor::default();
        redactor.add_file("export DB_PASS=plainword\nMODE=testing\nSHOP='correct horse battery'\n", true);
        assert_eq!(redactor.redact("plainword, testing"), "[redacted], testing");
        assert_eq!(redactor.redact("'correct h...e battery'"), "'[redacted]...[redacted]'");
    }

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
