//! What one side of a merge had, and the merge lost.

use regreen_workspace::Revision;

use super::breakage::{Breakage, named};
use super::finding::{Finding, Remedy};
use super::probe::Prober;
use super::three_way::{Conflict, merged, patch_to};
use crate::report::CauseKind;

/// `None` if the merge has all that its green side had changed in the files that break the test.
pub(super) fn lost(prober: &Prober, breakage: &Breakage) -> Option<Finding> {
    let (step, snapshot) = (&breakage.step, prober.snapshot());
    let base = &step.merged.as_ref()?.base;
    let mut remedies: Vec<Remedy> = Vec::new();
    for conflict in [Conflict::KeepOurs, Conflict::KeepOursFirst, Conflict::TakeTheirs] {
        let restored = breakage.culprit_files().into_iter().filter_map(|file| {
            let base = base.text(&file.path, snapshot).unwrap_or_default();
            let then = merged(&base, &file.before, &file.after, conflict);
            let today = Revision::default().text(&file.path, snapshot)?;
            Some((file.path.clone(), merged(&file.after, &then, &today, conflict)))
        });
        let Some(candidate) = patch_to(snapshot, restored, "merge") else { continue };
        let doubt = (conflict == Conflict::TakeTheirs)
            .then(|| "both sides of the merge changed the same words, and it drops those of one side".into());
        if remedies.iter().all(|it| it.candidate.identity() != candidate.identity()) {
            let reason =
                "it puts back what one side of the merge had, and keeps the other side's changes".into();
            remedies.push(Remedy { candidate, reason, doubt });
        }
    }
    let first = &remedies.first()?.candidate.files[0];
    let (file, line) = (first.source.path.clone(), first.source.tree.line_of(first.span().start));
    let merge = if step.commit.is_some() { named(step) } else { "The merge in progress".into() };
    let message = format!("{merge} lost what one of its sides had changed at {file}:{line}.");
    let doubt_about_others = Some("it does not put back what the merge lost".into());
    Some(Finding {
        remedies,
        doubt_about_others,
        ..Finding::at(CauseKind::Merge, &file, line, Some(step), message)
    })
}
