//! `regreen eval`: replays known fixes and scores the first offered patch.

mod causes;
mod gates;
mod judge;
mod locate;
mod manifest;
mod options;
mod questions;
mod repairs;
mod scored;
mod specs;
mod summary;
mod trial;

use std::path::Path;

use regreen_core::{Error, Result};

use crate::options::Scores;

pub use options::{Measure, Options};

pub fn evaluate(manifest: &Path, options: &Options) -> Result<Scores> {
    let mut cases = manifest::load(manifest)?;
    cases.retain(|case| options.only.as_ref().is_none_or(|text| case.name.contains(text)));
    if cases.is_empty() {
        return Err(Error::Usage(format!(
            "{} has no case to run. Check it, and --only.",
            manifest.display()
        )));
    }
    match options.measure {
        Measure::Repairs => repairs::run(&cases, options),
        Measure::Suspects => locate::run(&cases, options),
        Measure::Specs => specs::run(&cases, options),
        Measure::Causes => causes::run(&cases, options),
        Measure::Gates => gates::run(&cases, options),
    }
}
