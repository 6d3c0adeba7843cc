//! Secrets that show by their shape, or by the name beside them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::MARK;
use super::names::{is_opaque, is_password, speaks_of_a_secret};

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
static TOKENS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [pattern(TOKEN_SHAPES), pattern(r"(?-u)-----BEGIN [A-Z ]*PRIVATE KEY-----(?<it>(?:[\w+/=\s]|\\n)+)")]
});
static CREDENTIALS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        pattern(r#"://[^\s/:@'"{}]*:(?<it>[^\s/@'"{}]+)@"#),
        pattern(r"(?-u)\b(?:Bearer|Basic) (?<it>[\w.~+/-]{6,}\d[\w.~+/=-]{6,})"),
    ]
});
/// A name, and its value in quotes or bare.
pub(crate) static PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?<name>{WORD}+){VALUE}")));
static SECRET_PAIR: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?<name>{WORD}*{SECRET_NAME}{WORD}*){VALUE}")));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+]{32,}"));
const WORD: &str = "[A-Za-z0-9_.-]";
const SECRET_NAME: &str =
    r"(?i-u:passw(?:or)?d|passphrase|secret|token|credential|(?:api|access|private|auth|signing)[_-]?key)";
const VALUE: &str = r#"['"]?\]?(?:: ?str)?[ \t]*(?:==?|:)[ \t]*(?:b?['"](?<quoted>[^'"\n]+)['"]|(?<bare>[^\s'",;&(){}\[\]]+\(?))"#;
pub(crate) const SHORTEST_SECRET: usize = 6;

fn without(text: &str, shapes: &[Regex]) -> String {
    let hide = |found: &Captures| hidden(found, found.name("it").or(found.get(0)));
    shapes.iter().fold(text.to_owned(), |text, shape| shape.replace_all(&text, hide).into())
}

pub(crate) fn without_tokens(text: &str) -> String {
    without(text, &*TOKENS)
}

pub(crate) fn without_lookalikes(text: &str) -> String {
    let mut text = without(text, &*CREDENTIALS);
    if speaks_of_a_secret(&text) {
        text = SECRET_PAIR.replace_all(&text, without_its_value).into();
    }
    let hide = |word: &Captures| hidden(word, word.get(0).filter(|_| is_random(&word[0])));
    LONG_WORD.replace_all(&text, hide).into()
}

fn without_its_value(pair: &Captures) -> String {
    let (name, quoted) = (&pair["name"], pair.name("quoted"));
    let value = quoted.or(pair.name("bare")).filter(|value| {
        let value = value.as_str();
        // Outside quotes, a value without a digit is likelier to be code.
        let is_literal = quoted.is_some() || (is_opaque(value) && !value.contains(['.', '(']));
        is_literal && (is_opaque(value) || (is_password(name) && value.len() >= SHORTEST_SECRET))
    });
    match (value, quoted) {
        // A message in quotes may hold a pair of its own.
        (None, Some(inner)) => replaced(pair, inner, &without_lookalikes(inner.as_str())),
        _ => hidden(pair, value),
    }
}

fn is_random(word: &str) -> bool {
    let count = |is: fn(&u8) -> bool| word.bytes().filter(is).count();
    let is_alphabet = word.contains("abcdef") || word.contains("012345");
    !is_alphabet
        && count(u8::is_ascii_digit) >= 3
        && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) >= word.len() / 4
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
    use crate::secrets::redact_by_looks;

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
            assert_eq!(redact_by_looks(text), left);
        }
    }

    #[test]
    fn ordinary_code_stays() {
        let code = "token = 'SELECT'\npassword = form.password1\nif token == T.Keyword2: secret = sha256sum(x)\n\
                    url = f'http://{user}:{password}@{host}'\nA = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'\n";
        assert_eq!(redact_by_looks(code), code);
    }
}
