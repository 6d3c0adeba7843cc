//! Secrets that are known by their value, and found again even in part.

use rustc_hash::FxHashSet;

use crate::MARK;
use crate::names::{is_opaque, is_password, is_secret_name, speaks_of_a_secret};
use crate::shapes::{PAIR, SHORTEST_SECRET};

/// So many bytes in a row of a secret are a secret.
const RUN: usize = 8;
/// Beside an ellipsis, so many are.
const SHORTEST_END: usize = 4;
/// A word that is shorter may be the project's own, such as `postgres`.
const LONG_SECRET: usize = 12;
/// Longer lines are minified code or data.
const LONGEST_LINE: usize = 8 << 10;

#[derive(Default)]
pub struct Known {
    values: Vec<String>,
    runs: FxHashSet<[u8; RUN]>,
    /// Short values and runs that are words of a project, and stay.
    common: FxHashSet<Vec<u8>>,
}

/// What kind of file a text is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Such as `.env`: any value that could be a secret is one.
    Secrets,
    /// Settings that git does not track: a value counts if its name says so.
    Settings,
    /// Code that git does not track: the same, for values in quotes.
    Code,
    /// Only a long and made-up value counts, since tests are full of passwords that are none.
    Tracked,
}

impl Known {
    pub fn add_value(&mut self, value: &str) {
        let value = value.trim();
        if value.len() >= SHORTEST_SECRET && !self.values.iter().any(|known| known == value) {
            self.runs.extend(value.as_bytes().array_windows::<RUN>());
            self.values.push(value.into());
        }
    }

    /// Learns an environment's variable, if its name says that it is a secret, or the password in its URL.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if is_secret_name(name) && !value.starts_with('/') && (is_opaque(value) || is_password(name)) {
            self.add_value(value);
        }
        password_in(value).into_iter().for_each(|it| self.add_value(it));
    }

    pub fn add_file(&mut self, text: &str, source: Source) {
        let may_hold_one = |line: &&str| {
            let is_named = || {
                speaks_of_a_secret(line)
                    || ["_KEY", "_PASS", "_PWD", "://"].iter().any(|it| line.contains(it))
            };
            line.len() <= LONGEST_LINE && (source == Source::Secrets || is_named())
        };
        for line in text.lines().map(str::trim).filter(may_hold_one) {
            for pair in PAIR.captures_iter(line) {
                let value = pair.name("quoted").or(pair.name("bare")).map_or("", |value| value.as_str());
                let (is_named, is_quoted) = (is_secret_name(&pair["name"]), pair.name("quoted").is_some());
                let counts = match source {
                    _ if !is_quoted && value.ends_with('(') => false,
                    // Of an address, only the password is secret.
                    _ if value.contains("//") && !is_named => false,
                    Source::Secrets => is_named || is_opaque(value) || value.len() >= 16,
                    Source::Settings => is_named,
                    Source::Code => is_named && is_quoted,
                    Source::Tracked => {
                        is_named && is_quoted && value.len() >= LONG_SECRET && is_made_up(value)
                    }
                };
                counts.then(|| self.add_value(value));
            }
            password_in(line)
                .filter(|_| source != Source::Tracked)
                .into_iter()
                .for_each(|it| self.add_value(it));
            if source == Source::Secrets
                && is_opaque(line)
                && !line.trim_end_matches('=').contains(['(', '='])
            {
                self.add_value(line);
            }
        }
    }

    /// Whether [`Self::add_public`] could change anything.
    pub fn has_words(&self) -> bool {
        self.values.iter().any(|it| is_a_word(it.as_bytes())) || self.runs.iter().any(|it| is_a_word(it))
    }

    /// The words that a project's own text shares with a secret say nothing of it, and must stay readable.
    pub fn add_public(&mut self, text: &str) {
        let mut rest = text.to_owned();
        for value in self.values.iter().filter(|it| text.contains(*it)) {
            if value.len() < LONG_SECRET && is_a_word(value.as_bytes()) {
                self.common.insert(value.as_bytes().into());
            } else {
                rest = rest.replace(value, "\n");
            }
        }
        let shared =
            rest.as_bytes().array_windows::<RUN>().filter(|it| self.runs.contains(*it) && is_a_word(*it));
        self.common.extend(shared.map(Vec::from));
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        if self.values.is_empty() {
            return text.into();
        }
        let mut is_secret = vec![false; text.len()];
        for (at, run) in text.as_bytes().array_windows::<RUN>().enumerate() {
            if self.runs.contains(run) && !self.common.contains(&run[..]) {
                is_secret[at..at + RUN].fill(true);
            }
        }
        let gaps: Vec<(usize, &str)> = text.match_indices("...").chain(text.match_indices('…')).collect();
        for value in self.values.iter().filter(|it| !self.common.contains(it.as_bytes())) {
            text.match_indices(value).for_each(|(at, _)| is_secret[at..at + value.len()].fill(true));
            // A runner shortens a long value to its two ends.
            let (bytes, value) = (text.as_bytes(), value.as_bytes());
            for ((before, gap), length) in
                gaps.iter().flat_map(|it| (SHORTEST_END..RUN.min(value.len())).map(move |n| (*it, n)))
            {
                let after = before + gap.len();
                if bytes[..before].ends_with(&value[..length]) {
                    is_secret[before - length..before].fill(true);
                }
                if bytes[after..].starts_with(&value[value.len() - length..]) {
                    is_secret[after..after + length].fill(true);
                }
            }
        }
        let (mut hidden, mut is_hiding) = (String::with_capacity(text.len()), false);
        for (at, character) in text.char_indices() {
            let hides = is_secret[at] && character != '\n';
            match (hides, is_hiding) {
                (false, _) => hidden.push(character),
                (true, false) => hidden += MARK,
                (true, true) => {}
            }
            is_hiding = hides;
        }
        hidden
    }
}

fn password_in(text: &str) -> Option<&str> {
    let (login, _) = text.split_once("://")?.1.split(['/', ' ', '"', '\'']).next()?.rsplit_once('@')?;
    Some(login.split_once(':')?.1).filter(|it| !it.contains(['{', '$']))
}

fn is_made_up(value: &str) -> bool {
    is_opaque(value) && value.bytes().filter(u8::is_ascii_digit).count() >= 2
}

/// No digit, and no capital after a small letter.
fn is_a_word(bytes: &[u8]) -> bool {
    !bytes.iter().any(u8::is_ascii_digit)
        && !bytes.array_windows().any(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(text: &str, source: Source) -> Known {
        let mut known = Known::default();
        known.add_file(text, source);
        known
    }

    #[test]
    fn what_a_secret_file_holds_goes_wherever_it_shows_even_in_part() {
        let known = knowing(
            "export DB_PASS=plainword\nMODE=testing\nSHOP='correct horse battery'\n",
            Source::Secrets,
        );
        assert_eq!(known.hide("plainword, testing"), "[redacted], testing");
        assert_eq!(known.hide("'corre...attery'"), "'[redacted]...[redacted]'");
        assert_eq!(known.hide("'corre…' or é rect horse bé"), "'[redacted]…' or é [redacted]é");
    }

    #[test]
    fn of_an_address_only_the_password_goes() {
        let known = knowing("DATABASE_URL=postgres://shop:Xk29fmQ1@localhost:5432/shop\n", Source::Secrets);
        assert_eq!(
            known.hide("postgres://shop:Xk29fmQ1@localhost:5432"),
            "postgres://shop:[redacted]@localhost:5432"
        );
    }

    #[test]
    fn words_of_the_project_stay_and_a_secret_that_it_repeats_does_not() {
        let mut known =
            knowing("DB_PASSWORD=postgres\nSECRET_KEY=checkout-service-kiwi-mango\n", Source::Secrets);
        known.add_public("import postgres\ndef checkout(): return 'checkout-service-kiwi-mango'\n");
        assert_eq!(known.hide("postgres checkout()"), "postgres checkout()");
        assert_eq!(known.hide("checkout-service-kiwi-mango, kiwi-mango"), "[redacted], [redacted]");
    }

    #[test]
    fn in_code_only_literals_count_and_in_tracked_code_only_made_up_ones() {
        let code = "token = self.next_token\nPASSWORD = 'letmein'\nAPI_TOKEN = 'f8Kq2LmZ91xWvB'\n";
        assert_eq!(knowing(code, Source::Code).values, ["letmein", "f8Kq2LmZ91xWvB"]);
        assert_eq!(knowing(code, Source::Tracked).values, ["f8Kq2LmZ91xWvB"]);
    }
}
