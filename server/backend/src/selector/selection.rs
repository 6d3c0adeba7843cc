//! Many selectors at once. One slip can turn thousands of tests red, and each is then named by its id.

use std::collections::HashSet;

use regreen_core::{TestInfo, file_of};

use super::Selector;

pub struct Selection<'s> {
    ids: HashSet<&'s str>,
    /// Those that may stand for several tests.
    pub wider: Vec<&'s Selector>,
}

impl<'s> Selection<'s> {
    pub fn of(selectors: &'s [Selector], is_a_test: impl Fn(&str) -> bool) -> Self {
        let mut selection = Self { ids: HashSet::new(), wider: Vec::new() };
        for selector in selectors {
            match selector {
                // In other languages a test can have subtests.
                Selector::Id(id) if file_of(id).ends_with(".py") && is_a_test(id) => {
                    _ = selection.ids.insert(id)
                }
                _ => selection.wider.push(selector),
            }
        }
        selection
    }

    pub fn has(&self, test: &TestInfo) -> bool {
        self.ids.contains(&*test.id) || self.wider.iter().any(|selector| selector.matches(test))
    }

    pub fn has_id(&self, test: &str) -> bool {
        self.ids.contains(test) || self.wider.iter().any(|selector| selector.matches_id(test))
    }
}
