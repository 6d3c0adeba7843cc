//! What each line says, whatever its layout.

use crate::{Kind, Tree};

pub(super) fn gist(tree: &Tree) -> Vec<String> {
    let (text, mut strings) = (tree.text(), Vec::<std::ops::Range<usize>>::new());
    for node in tree.root().descendants().filter(|node| node.is(Kind::Text) || node.is(Kind::Docstring)) {
        if strings.last().is_none_or(|last| last.end <= node.start()) {
            strings.push(node.range());
        }
    }
    let of_line = |line: u32| {
        let range = tree.line_range(line);
        let first = strings.partition_point(|string| string.end <= range.start);
        let here: Vec<_> = strings[first..].iter().take_while(|string| string.start < range.end).collect();
        if here.iter().any(|string| {
            string.start < range.start || string.end > range.end - 1 && text[range.clone()].ends_with('\n')
        }) {
            return text[range].to_owned();
        }
        let (mut gist, mut done) = (String::new(), range.start);
        for string in here {
            let content = &text[string.clone()];
            let is_plain = content.matches(['"', '\'']).count() == 2;
            gist += &(squeezed(&text[done..string.start])
                + &if is_plain { content.replace('\'', "\"") } else { content.into() });
            done = string.end;
        }
        gist += &squeezed(text[done..range.end].split('#').next().unwrap_or_default());
        let whole = &text[range];
        if gist.is_empty() {
            gist
        } else {
            whole[..whole.len() - whole.trim_start().len()].to_owned() + &gist
        }
    };
    (1..=text.lines().count() as u32).map(of_line).collect()
}

/// Keeps a space only between two words.
fn squeezed(code: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut text = String::new();
    for piece in code.split_whitespace() {
        if text.ends_with(is_word) && piece.starts_with(is_word) {
            text.push(' ');
        }
        text += piece;
    }
    text
}
