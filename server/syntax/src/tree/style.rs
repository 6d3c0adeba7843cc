//! The habits of a piece of code, which new code beside it should share.

use crate::{Habits, Kind, Node};

#[derive(Clone, Debug)]
pub struct Style {
    /// One level of indentation.
    pub indent: String,
    pub quote: char,
    /// Whether statements end in a semicolon, where that is a choice.
    pub semicolons: bool,
    tight_arithmetic: bool,
    tight_comparisons: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            indent: "    ".into(),
            quote: '"',
            semicolons: true,
            tight_arithmetic: false,
            tight_comparisons: false,
        }
    }
}

impl Style {
    pub fn of(node: Node) -> Self {
        Self::default().refined_by(node)
    }

    /// Takes each habit that `node` shows by majority, and keeps the others.
    pub fn refined_by(&self, node: Node) -> Self {
        let text = node.tree().text();
        let tight = |kind: Kind| {
            let operators = node.descendants().filter(|n| n.is(Kind::Operator) && n.parent_is(kind));
            let symbols = operators.filter(|n| n.text() != "**" && !n.text().contains(char::is_alphabetic));
            majority(symbols.map(|n| !text[..n.start()].ends_with(char::is_whitespace)))
        };
        let habits = node.tree().language().idioms().habits;
        let strings = node.descendants().filter(|n| n.is(Kind::Text) && !habits.contains(Habits::TYPED));
        let has_a_choice = |n: &Node| {
            habits == Habits::BRACES
                && matches!(n.kind(), Kind::Assign | Kind::Return | Kind::Evaluate)
                && n.parent().is_some_and(Node::has_braces)
        };
        let semicolons = majority(node.descendants().filter(has_a_choice).map(|n| n.text().ends_with(';')));
        let single_quotes = majority(strings.map(|n| n.text().ends_with('\'')));
        let indent = node.descendants().filter(|n| n.is(Kind::Block)).find_map(|block| {
            let step =
                block.children().next()?.indentation()?.strip_prefix(block.parent()?.indentation()?)?;
            (!step.is_empty()).then(|| step.to_owned())
        });
        Self {
            indent: indent.unwrap_or_else(|| self.indent.clone()),
            quote: single_quotes.map_or(self.quote, |single| if single { '\'' } else { '"' }),
            semicolons: semicolons.unwrap_or(self.semicolons),
            tight_arithmetic: tight(Kind::Arithmetic).unwrap_or(self.tight_arithmetic),
            tight_comparisons: tight(Kind::Comparison).unwrap_or(self.tight_comparisons),
        }
    }

    pub(crate) fn space_around(&self, kind: Kind) -> &'static str {
        match kind {
            Kind::Arithmetic if self.tight_arithmetic => "",
            Kind::Comparison if self.tight_comparisons => "",
            _ => " ",
        }
    }
}

fn majority(votes: impl Iterator<Item = bool>) -> Option<bool> {
    let lead: i64 = votes.map(|vote| if vote { 1 } else { -1 }).sum();
    (lead != 0).then_some(lead > 0)
}
