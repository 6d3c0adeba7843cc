//! From a piece of TypeScript to JavaScript that `eval` takes.

use super::markup::as_a_call;
use crate::Grammar;

const TYPES: [&str; 5] = [
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "interface_declaration",
    "type_alias_declaration",
];

impl Grammar {
    /// A function's body without its types. `None` if it needs a compiler or a module around it.
    pub fn as_plain_javascript(self, body: &str) -> Option<String> {
        const OPENING: &str = "async()=>";
        if body.contains("import.meta")
            || (self == Self::JavaScript && !body.contains("</") && !body.contains("/>"))
        {
            return (!body.contains("import.meta")).then(|| body.into());
        }
        let text = format!("{OPENING}{body}");
        let (tree, mut cuts) = (self.parse(&text)?, Vec::new());
        let mut waiting = vec![tree.root_node()];
        while let Some(node) = waiting.pop() {
            match node.kind() {
                "enum_declaration" => return None,
                "jsx_element" | "jsx_self_closing_element" => {
                    let mut done = node.start_byte();
                    let (inner, rest) = as_a_call(node, &text)?;
                    for (before, kept) in inner {
                        cuts.push((done..kept.start_byte(), before));
                        done = kept.end_byte();
                        waiting.push(kept);
                    }
                    cuts.push((done..node.end_byte(), rest));
                }
                kind if TYPES.contains(&kind) || kind == "type_predicate_annotation" => {
                    cuts.push((node.byte_range(), String::new()))
                }
                "as_expression" | "satisfies_expression" | "non_null_expression" => {
                    cuts.push((node.child(0)?.end_byte()..node.end_byte(), String::new()));
                    waiting.extend(node.child(0));
                }
                "?" | "!"
                    if node.parent().is_some_and(|it| {
                        ["optional_parameter", "variable_declarator"].contains(&it.kind())
                    }) =>
                {
                    cuts.push((node.byte_range(), String::new()))
                }
                _ => waiting.extend(node.children(&mut node.walk())),
            }
        }
        cuts.sort_by_key(|(it, _)| (it.start, it.end));
        let (mut plain, mut done) = (String::new(), OPENING.len());
        for (cut, instead) in cuts {
            plain += text.get(done..cut.start)?;
            plain += &instead;
            done = cut.end;
        }
        Some(plain + &text[done..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_go_and_markup_becomes_calls() {
        let body = "{ const a: number[] = f<T>(b! as C, (d?: E): d is F => d); return a }";
        assert_eq!(
            Grammar::TypeScript.as_plain_javascript(body).unwrap(),
            "{ const a = f(b, (d) => d); return a }"
        );
        assert_eq!(
            Grammar::JavaScript.as_plain_javascript("{ return <a/> }").unwrap(),
            r#"{ return __regreenJsx("a",{},[]) }"#
        );
    }
}
