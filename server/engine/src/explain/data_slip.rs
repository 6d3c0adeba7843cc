//! One wrong word within an addition to a query or a template. Taking the addition back would lose it.

use regreen_backend::conventions::words_mistaken_for;
use regreen_core::Result;
use regreen_search::{tokens, whole_words};

use super::breakage::{Breakage, Part, named};
use super::facts::words;
use super::finding::{Finding, Remedy, may_only_hide};
use super::intent::{Intent, crashes};
use super::nature::SHORTEST_WITH_A_TYPO;
use super::probe::Prober;
use super::three_way::patch_to;
use crate::report::CauseKind;

const MOST_TRIED: usize = 5;
/// In a smaller change, another word would undo it.
const LEAST_NEW_WORDS: usize = 3;

pub(super) fn within_the_change(prober: &mut Prober, breakage: &Breakage) -> Result<Option<Finding>> {
    let [part] = &breakage.parts[..] else { return Ok(None) };
    if !breakage.is_data(prober)
        || part.is_whole
        || words(&part.new_text()).len() < words(&part.old_text()).len() + LEAST_NEW_WORDS
    {
        return Ok(None);
    }
    let Some(source) = prober.snapshot().parsed(&part.file.path).filter(|it| !prober.is_protected(&it.path))
    else {
        return Ok(None);
    };
    let (text, is_a_crash) =
        (source.text().replace("\r\n", "\n"), crashes(prober) || !prober.red.fails_on_an_assertion());
    let Some(start) = text.find(&part.new_text()) else { return Ok(None) };
    for (at, old, new) in alternatives(prober, part).into_iter().take(MOST_TRIED) {
        let edited = [&text[..start + at], &new, &text[start + at + old.len()..]].concat();
        let Some(candidate) = patch_to(prober.snapshot(), [(source.path.clone(), edited)], "data") else {
            continue;
        };
        if prober.is_spent() || prober.passing_with(&candidate)?.len() < prober.red.targets.len() {
            continue;
        }
        let (path, line) = (&source.path, text[..start + at].matches('\n').count() as u32 + 1);
        let message = format!(
            "{} broke the test, which passes with `{new}` for its `{old}` at {path}:{line}.",
            named(&breakage.step)
        );
        let reason = "it keeps the change, and mends one word of it".into();
        return Ok(Some(Finding {
            intent: if is_a_crash { Intent::Slip } else { Intent::Unclear },
            remedies: vec![Remedy { candidate, reason, doubt: None }],
            doubt_about_others: Some(may_only_hide(path)),
            ..Finding::at(CauseKind::Data, path, line, Some(&breakage.step), message)
        }));
    }
    Ok(None)
}

/// Each with its place in the part's new text.
fn alternatives(prober: &Prober, part: &Part) -> Vec<(usize, String, String)> {
    let (old, new) = (part.old_text(), part.new_text());
    let code = prober
        .red
        .involved()
        .into_iter()
        .filter_map(|it| prober.snapshot().source(&it).ok())
        .map(|it| it.text);
    let known_text = String::from_iter(code.chain([part.file.before.clone()]));
    let (known, mut found) = (words(&known_text), Vec::new());
    let mut added = tokens(&new);
    added.retain(|it| whole_words(&new, it).count() > whole_words(&old, it).count() && !it.trim().is_empty());
    for word in added {
        let is_unknown = word.len() >= SHORTEST_WITH_A_TYPO && !known.contains(&word);
        let spellings = known
            .iter()
            .filter(|it| is_unknown && strsim::damerau_levenshtein(it, word) == 1)
            .map(|it| (*it).to_owned());
        for other in spellings.chain(words_mistaken_for(&part.file.path, word)) {
            let own = whole_words(&new, word).map(|at| (at, word.to_owned(), other.clone()));
            found.extend(Vec::from_iter(own.filter(|it| !found.contains(it))));
        }
    }
    found
}
