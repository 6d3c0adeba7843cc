//! What belongs to the tests in a Rust file, besides the test functions.

use std::ops::Range;

use tree_sitter::Node as Raw;

/// The items that are compiled only for tests, and the examples in doc comments.
pub(super) fn of_rust(tree: &tree_sitter::Tree, text: &str) -> Vec<Range<usize>> {
    let mut found = examples(text);
    let mut waiting = vec![tree.root_node()];
    while let Some(list) = waiting.pop() {
        for item in list.named_children(&mut list.walk()) {
            let said =
                text[item.byte_range()].strip_prefix("#[cfg(").filter(|_| item.kind() == "attribute_item");
            if said.is_some_and(|it| it.starts_with("test)") || it.starts_with("all(test,")) {
                let mut after = std::iter::successors(item.next_named_sibling(), Raw::next_named_sibling);
                let marked = after.find(|it| it.kind() != "attribute_item" && !it.is_extra());
                found.extend(marked.map(|it| item.start_byte()..it.end_byte()));
            }
            waiting.extend(item.child_by_field_name("body").filter(|it| it.kind() == "declaration_list"));
        }
    }
    found
}

fn examples(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut opened, mut at) = (Vec::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let doc = ["///", "//!"].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
        match (doc.map(|it| it.trim_start().starts_with("```")), opened) {
            (Some(true), None) => opened = Some(at),
            (Some(true) | None, Some(start)) => {
                found.push(start..at + if doc.is_some() { line.trim_end().len() } else { 0 });
                opened = None;
            }
            _ => {}
        }
        at += line.len();
    }
    found
}
