//! The tests of a document.

use regreen_syntax::TestItem;

use crate::documents::Document;
use crate::session::Session;

/// The tests that a document shows by itself, and the classes that only their bases make groups of tests.
pub fn tests_of(session: &Session, document: &Document) -> Vec<TestItem> {
    let (path, graph) = (document.path.to_string_lossy(), session.live.graph());
    let mut classes: Vec<(Vec<String>, u32)> = Vec::new();
    for test in graph.tests_in(&path) {
        classes.extend(
            test.groups.first().map(|lines| (test.path[..test.path.len() - 1].to_vec(), *lines.start())),
        );
    }
    classes.dedup();
    let group = |(names, first_line): (Vec<String>, u32)| {
        let site = graph.site(graph.symbol_on(&path, first_line)?)?;
        let line = document.text.split_inclusive('\n').nth(site.position.line as usize - 1)?;
        let at = line.char_indices().nth(site.position.column as usize - 1)?.0;
        let start = line.as_ptr() as usize - document.text.as_ptr() as usize + at;
        let name_range = start..start + names.last().filter(|name| line[at..].starts_with(*name))?.len();
        let (lines, name_line, range) = (site.lines, site.position.line, name_range.clone());
        Some(TestItem {
            path: names,
            lines,
            range,
            name_range,
            name_line,
            is_group: true,
            is_parametrised: false,
        })
    };
    let groups = classes.into_iter().filter_map(group).collect();
    drop(graph);
    document.tests(groups)
}
