//! A change to a definition with which another file no longer builds, where nothing says how to finish it.

use super::super::breakage::{Breakage, named};
use super::super::finding::Finding;
use super::super::nature::Novelty;
use super::super::probe::Prober;
use crate::report::CauseKind;

pub(in super::super) fn left_behind(prober: &Prober, breakage: &Breakage) -> Option<Finding> {
    let is_built = prober.red.fails_to_import && prober.project.backend.costs().builds_batches;
    let frame = prober.red.failures().next().filter(|_| is_built)?.frames.last()?;
    let is_elsewhere =
        prober.sources.may_patch(&frame.file) && breakage.parts.iter().all(|it| it.file.path != frame.file);
    if !is_elsewhere || breakage.is_data(prober) || Novelty::of(breakage).is_a_typo() {
        return None;
    }
    let part = breakage.parts.iter().min_by_key(|it| (!it.alters_code(), it.distance))?;
    let (which, what) = (named(&breakage.step), part.describe());
    let message =
        format!("{which} is unfinished: it {what}, and {}:{} no longer builds.", frame.file, frame.line);
    Some(Finding {
        doubt_about_others: Some("nothing shows that it finishes the change as that was meant".into()),
        ..Finding::at(CauseKind::Refactoring, &part.file.path, part.line, Some(&breakage.step), message)
    })
}
