//! The templates. Each mends one kind of mistake, is written once over the neutral tree, and has examples
//! at the top of its file that are also its tests.
//!
//! A prior is how likely one particular edit is to be the fix, given that the statement is at fault. So a
//! template that proposes many edits gives each a small one.

use crate::proposals::Proposals;
use crate::site::Site;

pub(crate) struct Template {
    pub name: &'static str,
    pub propose: fn(&Site, &mut Proposals),
    #[cfg(test)]
    manual: &'static str,
}

macro_rules! templates {
    ($($name:ident),* $(,)?) => {
        $(mod $name;)*

        pub(crate) const TEMPLATES: &[Template] = &[$(Template {
            name: stringify!($name),
            propose: $name::propose,
            #[cfg(test)]
            manual: include_str!(concat!(stringify!($name), ".rs")),
        }),*];
    };
}

templates![
    anchor,
    argument,
    brackets,
    callee,
    clause,
    collection,
    condition,
    definition,
    exception,
    excess_operand,
    excess_statement,
    format,
    guard,
    import,
    keyword,
    member,
    missing_call,
    missing_operand,
    missing_statement,
    negation,
    number,
    off_by_one,
    operator,
    order,
    own_class,
    placement,
    presence,
    regex,
    registration,
    signature,
    slice,
    string,
    table,
    type_check,
    unwrap,
    value,
    variable,
    wrapper,
];

#[cfg(test)]
mod tests {
    use regreen_core::Failure;
    use regreen_syntax::{PYTHON, apply};

    use super::*;
    use crate::site::Patterns;
    use crate::{Anchor, Evidence, Source};

    /// An example is a diff. `# clues: JSON` and `# raised: Type` lines stand for the failing run,
    /// and `# anchor: IMPORT` for the sketch.
    fn check(template: &Template, example: &[&str]) {
        let side = |sign: char| -> String {
            let lines = example.iter().filter(|line| line.is_empty() || line.starts_with([' ', sign]));
            lines.flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"]).collect()
        };
        let directive = |name: &str| example.iter().find_map(|line| line.strip_prefix(name));
        let clues = serde_json::from_str(directive("# clues: ").unwrap_or("{}")).unwrap();
        let kind = directive("# raised: ").unwrap_or("AssertionError").into();
        let mut evidence = Evidence::default();
        let anchor = |import: &str| {
            let name = import.rsplit(' ').next().unwrap().to_owned();
            Anchor { is_callable: name != name.to_uppercase(), name, import: Some(import.into()) }
        };
        evidence.add_anchors("a.py", directive("# anchor: ").map(anchor).into_iter().collect());
        evidence.add_failure(&Failure { kind, clues, ..Failure::default() });

        for newline in ["\n", "\r\n"] {
            let (source, patterns) =
                (Source::parse("a.py", PYTHON, side('-').replace('\n', newline)), Patterns::default());
            let mut results = Vec::new();
            for step in source.tree.root().descendants().filter(|node| node.kind().is_step()) {
                let site = Site::new(&source, step, &evidence, &patterns);
                let mut out = Proposals::new(&site);
                (template.propose)(&site, &mut out);
                results.extend(out.found.iter().map(|proposal| apply(source.text(), &proposal.edits)));
            }
            assert!(
                results.contains(&side('+').replace('\n', newline)),
                "{} does not give:\n{}",
                template.name,
                side('+')
            );
        }
    }

    #[test]
    fn every_template_does_what_its_examples_show() {
        for template in TEMPLATES {
            let manual: Vec<&str> =
                template.manual.lines().map_while(|line| line.strip_prefix("//!")).collect();
            let manual: Vec<&str> =
                manual.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
            let examples: Vec<&[&str]> =
                manual.split(|line| line.starts_with("```")).skip(1).step_by(2).collect();
            assert!(!examples.is_empty(), "{} has no example", template.name);
            examples.iter().for_each(|example| check(template, example));
        }
    }
}
