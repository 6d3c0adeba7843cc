//! A case as the target of a repair. It becomes tests that only the trial trees have.

use regreen_backend::Selector;
use regreen_core::{Error, Result, counted};
use regreen_sketch::CASES;

use crate::report::Report;
use crate::request::Request;
use crate::specify::as_a_test;
use crate::stored::{KeptCase, StoredCases};

pub(crate) struct CaseTarget {
    pub request: Request,
    file: String,
}

impl CaseTarget {
    /// `None` unless the request names a case, or their folder, which stands for the newest that fails.
    pub fn named_by(request: &Request) -> Result<Option<Self>> {
        let path_of = |selector: &Selector| match selector {
            Selector::Folder(path) | Selector::Scenario { file: path, .. } => Some(path.clone()),
            _ => None,
        };
        let Some(path) = request
            .selectors
            .iter()
            .filter_map(path_of)
            .find(|it| std::path::Path::new(it).starts_with(CASES))
        else {
            return Ok(None);
        };
        if request.selectors.len() > 1 {
            return Err(Error::Usage("One case is repaired at a time. Name it alone.".into()));
        }
        let stored = StoredCases::of(request)?;
        let mut cases: Vec<&KeptCase> =
            stored.approved().filter(|it| std::path::Path::new(&it.file).starts_with(&path)).collect();
        cases.sort_by(|a, b| b.stamp.at.cmp(&a.stamp.at));
        if cases.is_empty() {
            return Err(Error::Usage(format!(
                "{path} holds no approved case. Approve one with `regreen case approve ID` first."
            )));
        }
        let (at, request) = as_a_test(request, cases.iter().map(|it| it.feature.clone()).collect())?;
        Ok(Some(Self { request, file: cases[at].file.clone() }))
    }

    /// Puts the case in the place of its tests.
    pub fn rename(&self, mut report: Report) -> Report {
        let tests = std::mem::replace(&mut report.targets, vec![self.file.clone()]);
        let all = counted(tests.len(), "test");
        report.message = report
            .message
            .replace(&format!("All {all} already pass"), &format!("{} already passes", self.file));
        for name in tests.iter().chain([&all]) {
            report.message = report.message.replace(name, &self.file);
        }
        report
    }
}
