//! The secrets that this process has met, and the step that takes them out of text on its way out of memory: to the
//! terminal, a file, the history, an editor, an agent or a model.

mod known;
mod names;
mod shapes;

use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use serde_json::Value as Json;

pub use known::{Known, Source};
pub use names::is_secret_file;
pub use shapes::TOKEN_SHAPES;

pub const MARK: &str = "[redacted]";
/// What an editor writes to the user's own file, or finds it by. A mark in one of these would do harm.
const VERBATIM: [&str; 4] = ["newText", "before", "after", "uri"];

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(|| {
    let mut known = Known::default();
    for (name, value) in std::env::vars_os() {
        known.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    RwLock::new(known)
});

fn known() -> RwLockReadGuard<'static, Known> {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner)
}

/// Adds to the secrets of the environment, for as long as the process lives.
pub fn learn(lesson: impl FnOnce(&mut Known)) {
    lesson(&mut KNOWN.write().unwrap_or_else(PoisonError::into_inner));
}

/// Without the known secrets, any eight characters in a row of one, and the tokens of well-known services.
/// Every line stays a line, and nothing but the secret changes in it.
pub fn redact(text: &str) -> String {
    shapes::without_tokens(&known().hide(text))
}

/// The same, and without whatever looks like a password by its name or its shape. It is for what leaves the
/// machine, and for a failure's words: in a test's id or a diff it would hide much that is no secret.
pub fn redact_by_looks(text: &str) -> String {
    shapes::without_lookalikes(&redact(text))
}

pub fn holds_a_secret(text: &str) -> bool {
    redact(text) != text
}

/// How many marks the text has once it is redacted.
pub fn count_secrets(text: &str) -> usize {
    redact(text).matches(MARK).count()
}

/// Redacts every string, so that no escape can hide a secret.
pub fn redact_json(value: &mut Json) {
    match value {
        Json::String(text) => *text = redact(text),
        Json::Array(items) => items.iter_mut().for_each(redact_json),
        Json::Object(fields) => {
            let open = fields.iter_mut().filter(|(name, _)| !VERBATIM.contains(&name.as_str()));
            open.for_each(|(_, value)| redact_json(value));
        }
        _ => {}
    }
}

/// At most so many characters. The secrets go first, since a part of one may no longer be recognised.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_none() {
        text.into()
    } else {
        redact_by_looks(text).chars().take(most).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_gone_before_its_text_is_cut() {
        learn(|known| known.add_value("Zq8vLm2Xw9Rt4Kp7"));
        assert_eq!(shortened("token Zq8vLm2Xw9Rt4Kp7 was refused", 12), "token [redac");
    }

    #[test]
    fn json_loses_its_secrets_and_keeps_its_edits() {
        learn(|known| known.add_value("a\"b\\c 7Yh3Nd"));
        let mut value = json!({ "failure": ["a\"b\\c 7Yh3Nd"], "edit": { "newText": "a\"b\\c 7Yh3Nd" } });
        redact_json(&mut value);
        assert_eq!(value, json!({ "failure": [MARK], "edit": { "newText": "a\"b\\c 7Yh3Nd" } }));
    }
}
