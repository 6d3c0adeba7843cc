//! Rewriting the expected value of a failed assertion.

use regreen_core::{Failure, Value};
use regreen_syntax::{Edit, Kind, Node, Role, Style, Tree};

/// The expected value is the side of the comparison that stands as a constant: in the assertion, or else once in the test.
pub(super) fn update(tree: &Tree, path: &str, failure: &Failure) -> Option<Edit> {
    let step = tree.step_at(failure.frames.iter().rfind(|frame| frame.file == path)?.line)?;
    let ([first, second], style) =
        (<&[Value; 2]>::try_from(&failure.clues.compared[..]).ok()?, Style::of(tree.root()));
    let sides = step.descendants().find_map(|node| match (node.binary(), node.child(Role::Callee)) {
        (Some((left, operator, right)), _) if operator.text() == "==" => Some([left, right]),
        (_, Some(callee))
            if callee.text().contains(".assert")
                && callee.text().ends_with("Equal")
                && !callee.text().contains("Not") =>
        {
            node.arguments().get(..2)?.try_into().ok()
        }
        _ => None,
    })?;
    let sides = sides.map(|side| {
        side.child(Role::Callee)
            .filter(|it| it.text().ends_with("approx"))
            .and_then(|_| side.arguments().first().copied())
            .unwrap_or(side)
    });
    let is_constant = |node: Node| !node.descendants().any(|it| matches!(it.kind(), Kind::Name | Kind::Call));
    let code = |value: &Value| code_of(value, tree, &style);
    let in_the_test = |value: &Value| {
        let (wanted, test) = (code(value)?, step.enclosing(Kind::Function)?);
        // The tree has no nodes for decorators, which is where a parameter's rows are.
        let is_a_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
        let stands_alone = |at: &usize| {
            !test.text()[..*at].ends_with(is_a_word)
                && !test.text()[at + wanted.len()..].starts_with(is_a_word)
        };
        let mut spelt = test.text().match_indices(&wanted).map(|(at, _)| at).filter(stands_alone);
        let start = test.start() + spelt.next().filter(|_| spelt.next().is_none())?;
        Some(start..start + wanted.len())
    };
    let (old, new) = match sides.map(is_constant) {
        [false, true] => (sides[1].range(), first),
        [true, false] => (sides[0].range(), second),
        [false, false] if sides[1].is(Kind::Name) => (in_the_test(second)?, first),
        _ => return None,
    };
    Some(Edit::replace(old, code(new)?))
}

fn code_of(value: &Value, tree: &Tree, style: &Style) -> Option<String> {
    let all = |items: &[Value]| {
        items
            .iter()
            .map(|item| code_of(item, tree, style))
            .collect::<Option<Vec<_>>>()
            .map(|it| it.join(", "))
    };
    Some(match value {
        Value::Null => "None".into(),
        Value::Bool(value) => if *value { "True" } else { "False" }.into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => tree.language().quote(text, style),
        Value::List(items) => format!("[{}]", all(items)?),
        Value::Tuple(items) => format!("({}{})", all(items)?, if items.len() == 1 { "," } else { "" }),
        Value::Opaque(_) => return None,
    })
}
