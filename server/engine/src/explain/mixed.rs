//! Red tests of which a slip breaks some, while a change that may have been meant breaks others.

use regreen_core::{Result, function_of};

use super::probe::Prober;
use super::{Effort, Finding, investigate};
use crate::reproduce::{Red, Sources};
use crate::snapshot::Project;

/// Each takes a few cold runs.
const MOST_CAUSES: usize = 6;

/// The targets that a slip breaks. Empty unless another target has a cause that is no slip.
pub(crate) fn broken_by_a_slip(project: &Project, red: &Red, sources: &Sources) -> Result<Vec<String>> {
    let mut left = Vec::from_iter(red.failing.iter().map(|it| it.id.clone()));
    let (mut slipped, mut has_another_cause) = (Vec::new(), false);
    if red.fails_to_import || left.iter().all(|it| function_of(it) == function_of(&left[0])) {
        return Ok(slipped);
    }
    for _ in 0..MOST_CAUSES {
        let Some(first) = left.first().cloned() else { break };
        let mut own = Vec::from_iter(left.extract_if(.., |it| function_of(it) == function_of(&first)));
        let finding = investigate(project, &red.of_only(&own), sources, Effort::Full)?;
        if let Some(reversal) =
            finding.as_ref().and_then(|it| it.remedies.last()).filter(|_| !left.is_empty())
        {
            let mended =
                Prober::new(project, &red.of_only(&left), sources).passing_with(&reversal.candidate)?;
            own.extend(left.extract_if(.., |it| mended.contains(it)));
        }
        match finding.as_ref().is_some_and(Finding::is_surely_a_slip) {
            true => slipped.extend(own),
            false => has_another_cause = true,
        }
    }
    slipped.retain(|_| has_another_cause);
    Ok(slipped)
}
