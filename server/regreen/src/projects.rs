//! Working from the top of a repository that only holds projects.

use regreen_api::Outcome;
use regreen_core::{Error, Result, listed};
use serde_json::json;

use crate::answer::Answer;
use crate::arguments::Common;
use crate::output::tell;
use crate::text::{DIM, footer, paint};

/// Runs a command in the first project that has a red test, or else just where the user is. One whose tests cannot run
/// is no reason to leave the others, but keeps the whole from being called green.
pub fn wherever_red(
    tests: &[String],
    common: &Common,
    run: impl Fn(&Common) -> Result<Answer>,
) -> Result<Answer> {
    let projects = common.options().inner_projects(tests)?;
    let folders = Vec::from_iter(projects.iter().flat_map(|it| &it.root).map(|it| it.display().to_string()));
    let (mut green, mut trouble, mut notes) = (None, None, Vec::new());
    for (at, project) in projects.into_iter().enumerate() {
        tell(&paint(DIM, &format!("In {}", folders[at])));
        match run(&common.within(project)) {
            Ok(answer) if answer.json["outcome"] == Outcome::AlreadyGreen.name() => green = Some(answer),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                notes.push(format!("The tests of {} could not run. {error}", folders[at]));
                trouble.get_or_insert(error);
            }
            Ok(mut answer) => {
                let left = &folders[at + 1..];
                let unrun =
                    format!("{} did not run. Run this again once these tests are green.", listed(left));
                notes.extend((!left.is_empty()).then_some(unrun));
                answer.text += &footer("", &notes);
                answer.json["notes"]
                    .as_array_mut()
                    .into_iter()
                    .for_each(|it| it.extend(notes.iter().map(|it| json!(it))));
                answer.json["root"] = json!(folders[at]);
                return Ok(answer);
            }
        }
    }
    trouble.map(Err).or(green.map(Ok)).unwrap_or_else(|| run(common))
}
