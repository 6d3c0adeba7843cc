//! Secrets that are known by their value, and found again even in part.

use rustc_hash::FxHashSet;

use super::MARK;
use super::names::{SECRET_SUFFIXES, is_opaque, is_password, is_secret_name, speaks_of_a_secret};
use super::shapes::{PAIR, SHORTEST_SECRET};

/// So many bytes in a row of a secret are a secret.
const RUN: usize = 8;
/// Beside an ellipsis, so many are.
const SHORTEST_END: usize = 4;
const LONGEST_END: usize = 64;
/// A word that is shorter may be the project's own, such as `postgres`.
const LONG_SECRET: usize = 12;
/// Longer lines are minified code or data.
const LONGEST_LINE: usize = 8 << 10;

#[derive(Default)]
pub struct Known {
    values: Vec<String>,
    /// Those that only their file suggests. A project whose code has one too has only a setting in it.
    unnamed: Vec<String>,
    runs: FxHashSet<[u8; RUN]>,
    /// Short values and runs that are words of a project, and stay.
    common: FxHashSet<Vec<u8>>,
}

/// What kind of file a text is from, the most private first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
        // A runner shows a value as a literal, of text or of bytes.
        for form in
            [value.to_owned(), value.replace('\\', r"\\"), value.as_bytes().escape_ascii().to_string()]
        {
            if value.len() >= SHORTEST_SECRET && !self.values.contains(&form) {
                self.runs.extend(form.as_bytes().array_windows::<RUN>());
                self.values.push(form);
            }
        }
    }

    /// Learns an environment's variable, if its name or its looks say that it is a secret.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if value.contains("://") {
            self.add_address(value, is_secret_name(name));
        } else if is_random(value)
            || (is_secret_name(name) && !value.starts_with('/') && (is_opaque(value) || is_password(name)))
        {
            self.add_value(value);
        }
    }

    pub fn add_file(&mut self, text: &str, source: Source) {
        let may_hold_one = |line: &&str| {
            let is_named = || {
                speaks_of_a_secret(line)
                    || line.contains("://")
                    || SECRET_SUFFIXES.iter().any(|it| line.contains(it))
            };
            line.len() <= LONGEST_LINE && (source == Source::Secrets || is_named())
        };
        for line in text.lines().map(str::trim).filter(may_hold_one) {
            if source == Source::Secrets {
                self.add_line_of_secrets(line);
            }
            for pair in PAIR.captures_iter(line) {
                let value = pair.name("quoted").or(pair.name("bare")).map_or("", |value| value.as_str());
                if pair.name("quoted").is_some() || (source <= Source::Settings && !value.ends_with('(')) {
                    self.add_pair(&pair["name"], value, source);
                }
            }
        }
    }

    /// In `NAME=value` the value is all the rest. A line with no name is a key, or goes on from the one before.
    fn add_line_of_secrets(&mut self, line: &str) {
        let is_a_name = |it: &str| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let bare = line.trim_matches(['"', '\'']);
        match line
            .trim_start_matches("export ")
            .split_once('=')
            .filter(|(name, rest)| is_a_name(name) && !rest.trim_matches('=').is_empty())
        {
            Some((name, rest)) => self.add_pair(
                name,
                rest.split(" #").next().unwrap_or(rest).trim_matches(['"', '\'']),
                Source::Secrets,
            ),
            None if is_opaque(bare) && !bare.trim_end_matches('=').contains(['(', '=']) => {
                self.add_value(bare)
            }
            None => {}
        }
    }

    fn add_pair(&mut self, name: &str, value: &str, source: Source) {
        let is_named = is_secret_name(name);
        if value.contains("//") && (value.contains("://") || !is_named) {
            if source != Source::Tracked {
                self.add_address(value, is_named || source == Source::Secrets);
            }
        } else if is_named && (source != Source::Tracked || is_made_up(value)) {
            self.add_value(value);
        } else if source == Source::Secrets && (is_opaque(value) || value.len() >= 16) {
            self.unnamed.push(value.into());
            // Parts of a few plain words are in any text.
            if is_a_word(value.as_bytes()) { self.values.push(value.into()) } else { self.add_value(value) }
        }
    }

    /// Of an address only the password is secret, and in a telling place the parts that look made up.
    fn add_address(&mut self, address: &str, is_telling: bool) {
        let made_up = address
            .split(['/', '?', '&', '=', ':', '@'])
            .filter(|it| is_telling && is_made_up(it) && !it.contains('.'));
        password_in(address).into_iter().chain(made_up).for_each(|it| self.add_value(it));
    }

    /// Whether [`Self::add_public`] could change anything.
    pub fn has_words(&self) -> bool {
        !self.unnamed.is_empty()
            || self.values.iter().any(|it| is_a_word(it.as_bytes()))
            || self.runs.iter().any(|it| is_a_word(it))
    }

    /// The words that a project's own text shares with a secret say nothing of it, and must stay readable.
    pub fn add_public(&mut self, text: &str) {
        let mut rest = text.to_owned();
        for value in self.values.iter().filter(|it| text.contains(*it)) {
            let is_a_setting = self.unnamed.contains(value) && !is_random(value);
            if is_a_setting || (value.len() < LONG_SECRET && is_a_word(value.as_bytes())) {
                self.common.insert(value.as_bytes().into());
                self.common.extend(value.as_bytes().windows(RUN).map(Vec::from));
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
                gaps.iter().flat_map(|it| (SHORTEST_END..value.len().min(LONGEST_END)).map(move |n| (*it, n)))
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
    value.len() >= LONG_SECRET && is_opaque(value) && value.bytes().filter(u8::is_ascii_digit).count() >= 2
}

/// One long word of digits, capitals and small letters. A commit's id is none.
fn is_random(value: &str) -> bool {
    let count = |is: fn(&u8) -> bool| value.bytes().filter(is).count();
    let is_one_word = value.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-+=".contains(&it));
    is_one_word
        && value.len() >= 20
        && is_made_up(value)
        && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) >= 4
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
        assert_eq!(known.hide("'correct ho…' or éplainworé"), "'[redacted]…' or é[redacted]é");
    }

    #[test]
    fn a_value_goes_whole_whatever_signs_it_has_and_however_it_is_shown() {
        let known = knowing(
            "A_PASS=ab;c (d)\\2!q # note\nB_PASS=\"pässwört\"\nKEY=\"Lk29Qw83Er74\nZx11Cv22Bn33\"\n",
            Source::Secrets,
        );
        for shown in
            ["ab;c (d)\\2!q", r"ab;c (d)\\2!q", r"p\xc3\xa4ssw\xc3\xb6rt", "Lk29Qw83Er74", "Zx11Cv22Bn33"]
        {
            assert_eq!(known.hide(shown), MARK);
        }
    }

    #[test]
    fn a_setting_in_a_secret_file_stays_where_the_code_has_it_too() {
        let mut known = knowing("REGION=eu-west-1\nSERVICE=shipping-service\n", Source::Secrets);
        assert_eq!(known.hide("eu-west-1 test_shipping-95"), "[redacted] test_shipping-95");
        known.add_public("assert region() == 'eu-west-1'");
        assert_eq!(known.hide("eu-west-1"), "eu-west-1");
    }

    #[test]
    fn a_variable_counts_by_its_name_or_its_looks() {
        let mut known = Known::default();
        known.add_variable("SENTRY_DSN", "https://9f8e7d6c5b4a3f2e@errors.example.com/7");
        known.add_variable("SHOP", "q7Vx2LmZ9cRb4TkW8nHs3JdY");
        known.add_variable("COMMIT", "3f786850e387550fdab836ed7e6dc881de23001b");
        assert_eq!(known.values, ["9f8e7d6c5b4a3f2e", "q7Vx2LmZ9cRb4TkW8nHs3JdY"]);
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
