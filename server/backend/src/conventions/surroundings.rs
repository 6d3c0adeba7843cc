//! What code says about the things outside the project that it depends on.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

/// What differs from one machine or day to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surroundings {
    TimeZone,
    Locale,
    Date,
}

/// A library's word that a name is retired.
#[derive(Debug, PartialEq, Eq)]
pub struct Deprecation {
    /// The names that it mentions before the successor.
    pub retired: Vec<String>,
    /// Never a private name.
    pub successor: Option<String>,
    /// It says so. Otherwise the successor is only a like spelling.
    pub is_stated: bool,
}

impl Surroundings {
    pub fn name(self) -> &'static str {
        match self {
            Self::TimeZone => "the time zone",
            Self::Locale => "the locale",
            Self::Date => "today's date",
        }
    }

    pub fn is_read_by(self, code: &str) -> bool {
        static ZONE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"fromtimestamp\([^,]*\)|\.astimezone\(\)|\.timestamp\(\)|\blocaltime\(|\bmktime\(",
                r"|\.[gs]et(Hours|Date|Day|Month|FullYear|TimezoneOffset)\(|toLocale(Date|Time)String|new Date\(\w+, ",
                r"|\btime\.(Local\b|Unix\()|\.Local\(\)|\bLocal::|&Local\b|systemDefault\(|TimeZone\.getDefault|SimpleDateFormat|Calendar\.getInstance",
            ))
        });
        static LOCALE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\blocale\.\w+\(|toLocale\w+\(|localeCompare\(|\bIntl\.|NumberFormat\.get|Locale\.getDefault|String\.format\(",
            )
        });
        static DATE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\b(now|utcnow|today|Now|now_utc)\(|new Date\(\)|\btime\.(time\(\)|Since\(|Until\()|currentTimeMillis",
            )
        });
        match self {
            Self::TimeZone => ZONE.is_match(code),
            Self::Locale => LOCALE.is_match(code),
            Self::Date => DATE.is_match(code),
        }
    }
}

/// Where code has a year, and which.
pub fn years_in(code: &str) -> Vec<(usize, i32)> {
    static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(19[5-9]\d|20\d\d)\b"));
    YEAR.find_iter(code).filter_map(|it| Some((it.start(), it.as_str().parse().ok()?))).collect()
}

impl Deprecation {
    pub fn in_a_message(message: &str) -> Option<Self> {
        static STATED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i)deprecat|\bremoved\b|\brenamed\b|no longer|\bmoved to\b|\breplaced (by|with)\b")
        });
        static SUCCESSOR: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r#"(?i:\buse|renamed to|moved to|replaced (?:by|with)|in favou?r of|did you mean:?)(?: the)?"#,
                r#"(?: [`'"]+([\w.:]+)(?:\(\))?[`'"]| ([\w.:]*\w)(?:\(\))?(?: instead|[.?]?$|\. ))"#,
            ))
        });
        static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_][\w.:]*\w"));
        let (is_stated, found) = (STATED.is_match(message), SUCCESSOR.captures(message));
        let before = found.as_ref().map_or(message, |it| &message[..it.get_match().start()]);
        let successor = found.and_then(|it| it.get(1).or(it.get(2))).map(|it| it.as_str().to_owned());
        let successor = successor.filter(|it| !it.split(['.', ':']).any(|part| part.starts_with('_')));
        let retired = NAME.find_iter(before).map(|it| it.as_str().to_owned()).collect();
        (is_stated || successor.is_some()).then_some(Self { retired, successor, is_stated })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_successor_is_read_in_each_librarys_words_and_is_never_private() {
        for (message, successor) in [
            ("`np.NaN` was removed in the NumPy 2.0 release. Use `np.nan` instead.", Some("np.nan")),
            ("The `dict` method is deprecated; use `model_dump` instead.", Some("model_dump")),
            ("DataFrame.applymap has been deprecated. Use DataFrame.map instead.", Some("DataFrame.map")),
            ("fetch() was renamed to get()", Some("get")),
            ("'DataFrame' object has no attribute 'append'. Did you mean: '_append'?", None),
        ] {
            assert_eq!(Deprecation::in_a_message(message).and_then(|it| it.successor).as_deref(), successor);
        }
    }
}
