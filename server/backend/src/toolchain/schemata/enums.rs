//! Rust shows a variant without its enum, so a result that holds one is no code as it stands.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use regreen_core::{Action, Result, Verb};

use super::build::{ProbedBuild, Switches};
use crate::worker::Words;

impl ProbedBuild {
    /// Takes away each result that still does not compile, since an answer with it would reject every patch.
    pub(super) fn name_the_enums<'w>(
        &mut self,
        all: impl Iterator<Item = &'w mut Option<Words>>,
    ) -> Result<()> {
        let mut unproven = Vec::new();
        for slot in all {
            let Some(words) = slot.as_mut().filter(|it| it.module.ends_with(".rs") && !it.raises) else {
                continue;
            };
            let Some(result) = with_enums(&words.result, &self.dir.text(&words.module)) else { continue };
            words.result = result;
            let own = [(Verb::When, &words.input), (Verb::Returns, &words.result)];
            let own = own.map(|(verb, code)| Action { verb, code: code.clone() });
            let test = self.inline_test(&words.module, &[&words.given[..], &own].concat());
            unproven.push((slot, test));
        }
        if !unproven.is_empty() && self.inline_tests.are_new {
            self.build(Switches::new())?;
        }
        for (slot, test) in unproven {
            slot.take_if(|_| test.is_none_or(|it| self.inline_tests.refusal(&it).is_some()));
        }
        Ok(())
    }
}

/// Each of the project's names as the test's file spells it. `None` if the result has no such name.
fn with_enums(result: &str, file: &str) -> Option<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b([A-Z]\w*)"#).expect("it is valid")
    });
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\w+::)*[A-Z]\w*::([A-Z]\w*)").expect("it is valid"));
    let mut has_one = false;
    let spelt = NAME.replace_all(result, |found: &Captures| {
        let name =
            found.get(1).map(|it| it.as_str()).filter(|it| !["Some", "None", "Ok", "Err"].contains(it));
        let Some(name) = name else { return found[0].to_owned() };
        has_one = true;
        let paths = PATH.captures_iter(file).filter(|it| &it[1] == name && !it[0].starts_with("Self::"));
        paths.last().map_or(found[0].to_owned(), |it| it[0].to_owned())
    });
    has_one.then(|| spelt.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_is_spelt_as_in_the_tests_file() {
        let file = "Self::Empty; a::Error::Empty; Error::EmptyLine; Self::Empty; Unit::Day(1)";
        assert_eq!(with_enums("Err(Empty)", file).unwrap(), "Err(a::Error::Empty)");
        assert_eq!(
            with_enums(r#"(Day(2), Cents(3), "Day")"#, file).unwrap(),
            r#"(Unit::Day(2), Cents(3), "Day")"#
        );
        assert_eq!(with_enums(r#"Ok(Some("Empty"))"#, file), None);
    }
}
