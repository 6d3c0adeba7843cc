//! JSX as calls of a helper, so that a component can be swapped without a compiler.

use tree_sitter::Node as Raw;

use crate::Grammar;

const MOST_CHILDREN: usize = 24;

impl Grammar {
    pub fn has_markup(self, text: &str) -> bool {
        (text.contains("</") || text.contains("/>"))
            && self.parse(text).is_some_and(|tree| tree.root_node().to_sexp().contains("(jsx_"))
    }

    /// Defines what markup is turned into, in markup, so that the project's own compiler picks the library.
    pub fn markup_helper() -> String {
        let case = |count: usize| {
            let children: String = (0..count).map(|at| format!("{{c[{at}]}}")).collect();
            format!("case {count}:return <T key={{key}} {{...p}}>{children}</T>;")
        };
        let cases: String = (0..=MOST_CHILDREN).map(case).collect();
        format!(
            "\nfunction __regreenJsx(T,{{key,...p}},c){{if(T===0)T=(<></>).type;switch(c.length){{{cases}}}}}"
        )
    }
}

/// An element as a call of the helper: the expressions that stay, each with the text before it, and the text after all.
pub(super) fn as_a_call<'t>(element: Raw<'t>, text: &str) -> Option<(Vec<(String, Raw<'t>)>, String)> {
    let parts = |it: Raw<'t>| -> Vec<Raw<'t>> {
        it.named_children(&mut it.walk()).filter(|it| it.kind() != "comment").collect()
    };
    let tag = element.child_by_field_name("open_tag").unwrap_or(element);
    let (mut kept, mut code) = (Vec::new(), String::from("__regreenJsx("));
    code += &match tag.child_by_field_name("name").map(|it| &text[it.byte_range()]) {
        None => "0".into(),
        Some(name) if name.starts_with(char::is_lowercase) && !name.contains('.') => quoted(name)?,
        Some(name) => name.into(),
    };
    code += ",{";
    for attribute in tag.children_by_field_name("attribute", &mut tag.walk()) {
        let inner = parts(attribute);
        let value = match attribute.kind() {
            "jsx_attribute" => {
                code += &(quoted(&text[inner.first()?.byte_range()])? + ":");
                inner.get(1).copied()
            }
            _ => Some(attribute),
        };
        match value.map(|it| (it.kind(), it)) {
            None => code += "true",
            Some(("string", it)) => code += &quoted(&text[it.start_byte() + 1..it.end_byte() - 1])?,
            Some(("jsx_expression", it)) => kept.push((std::mem::take(&mut code), *parts(it).first()?)),
            Some((_, it)) => kept.push((std::mem::take(&mut code), it)),
        }
        code += ",";
    }
    code += "},[";
    let (mut done, mut count) = (tag.end_byte(), 0);
    let inside = parts(element).into_iter().skip(1).filter(|_| tag != element);
    for child in inside.filter(|it| !["jsx_text", "html_character_reference"].contains(&it.kind())) {
        let words = collapsed(&text[done..child.start_byte()]);
        if !words.is_empty() {
            code += &(quoted(&words)? + ",");
            count += 1;
        }
        done = child.end_byte();
        let value = match child.kind() {
            "jsx_closing_element" => None,
            "jsx_expression" => parts(child).first().copied(),
            _ => Some(child),
        };
        if let Some(value) = value {
            kept.push((std::mem::replace(&mut code, ",".into()), value));
            count += 1;
        }
    }
    (count <= MOST_CHILDREN).then(|| (kept, code + "])"))
}

/// Text between tags, without the blanks around its line breaks.
fn collapsed(text: &str) -> String {
    let (blank, last) = ([' ', '\t', '\r'], text.matches('\n').count());
    let lines = text.split('\n').enumerate().map(|(at, line)| {
        let line = if at > 0 { line.trim_start_matches(blank) } else { line };
        if at < last { line.trim_end_matches(blank) } else { line }
    });
    lines.filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
}

/// `None` for an entity that is not known here.
fn quoted(text: &str) -> Option<String> {
    let known =
        [("nbsp;", '\u{a0}'), ("amp;", '&'), ("lt;", '<'), ("gt;", '>'), ("quot;", '"'), ("apos;", '\'')];
    let mut pieces = text.split('&');
    let mut plain = pieces.next()?.to_owned();
    for piece in pieces {
        match known.iter().find(|(name, _)| piece.starts_with(name)) {
            Some((name, sign)) => plain += &format!("{sign}{}", &piece[name.len()..]),
            None if piece.split(' ').next()?.contains(';') => return None,
            None => plain += &format!("&{piece}"),
        }
    }
    Some(format!("{plain:?}"))
}
