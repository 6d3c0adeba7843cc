//! Candidates that compute the same values at their site share one run of the test.
//!
//! A site is an expression that only reads. One candidate's value is used there, and the others' are compared with it
//! each time. Whichever never departs from it would have had the same run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regreen_syntax::{Kind, Node, Role, language_of};

use super::Comparer;
use crate::worker::Batch;

/// The candidates of a batch, and then its companions, by what they have in common so far.
#[derive(Default)]
pub(super) struct Groups {
    /// They have got no further than the unpatched code.
    pub ruled_out: BTreeSet<usize>,
    open: BTreeMap<usize, Sharer>,
}

struct Sharer {
    site: Site,
    expression: String,
    /// In each run that it has departed from, the way in which it did.
    ways: Vec<usize>,
}

#[derive(Clone, PartialEq)]
struct Site {
    unit: usize,
    /// In the unit's own text.
    range: Range<usize>,
    is_a_condition: bool,
}

/// One run for several candidates, with the values of the first.
pub(super) struct SharedRun {
    members: Vec<usize>,
    /// The one variant that compares them.
    pub batch: Batch,
}

impl Groups {
    pub fn of(batch: &Batch, comparer: &dyn Comparer) -> Self {
        let sites = Vec::from_iter((0..batch.units.len()).map(|unit| sites_in(batch, unit, comparer)));
        let sharer = |swaps: &[(usize, String)]| {
            let [(unit, text)] = swaps else { return None };
            let old = &batch.units[*unit];
            sites[*unit].iter().find_map(|site| {
                let (before, after) = (&old.text[..site.range.start], &old.text[site.range.end..]);
                let expression = text.strip_prefix(before)?.strip_suffix(after)?;
                let tree = Some(language_of(&old.file)?.parse(text.clone())).filter(|it| !it.has_errors())?;
                let range = before.len()..before.len() + expression.len();
                let node =
                    tree.root().descendants().find(|it| it.range() == range && it.kind().is_expression())?;
                only_reads(node, comparer).then(|| Sharer {
                    site: site.clone(),
                    expression: expression.into(),
                    ways: Vec::new(),
                })
            })
        };
        let all = batch.candidates.iter().chain(&batch.companions).enumerate();
        Self { open: all.filter_map(|(at, swaps)| Some((at, sharer(swaps)?))).collect(), ..Self::default() }
    }

    /// `None` if no later candidate could share this one's run.
    pub fn run_for(&self, first: usize, batch: &Batch, comparer: &dyn Comparer) -> Option<SharedRun> {
        let Sharer { site, ways, .. } = self.open.get(&first)?;
        let alike = self.open.range(first..).filter(|(_, it)| it.site == *site && it.ways == *ways);
        let (members, expressions): (Vec<usize>, Vec<&str>) =
            alike.map(|(at, it)| (at, &*it.expression)).unzip();
        if members.len() < 2 {
            return None;
        }
        let unit = batch.units[site.unit].clone();
        let mut text = unit.text.clone();
        text.replace_range(site.range.clone(), &comparer.comparing(&expressions, site.is_a_condition));
        let batch = Batch { units: vec![unit], candidates: vec![vec![(0, text)]], ..Batch::default() };
        Some(SharedRun { members, batch })
    }

    /// `departures` are by the position among the run's members. The others have had the run of the first.
    pub fn hear(&mut self, run: &SharedRun, departures: &[(usize, usize)], is_ruled_out: bool) {
        tracing::debug!(target: "regreen", "{} candidates shared a run", run.members.len() - departures.len());
        for (position, member) in run.members.iter().enumerate() {
            match departures.iter().find(|(at, _)| *at == position) {
                Some((_, way)) => self.open.get_mut(member).into_iter().for_each(|it| it.ways.push(*way)),
                None => {
                    self.open.remove(member);
                    self.ruled_out.extend(is_ruled_out.then_some(*member));
                }
            }
        }
    }
}

/// The largest expressions that only read, in places where any expression fits.
fn sites_in(batch: &Batch, unit: usize, comparer: &dyn Comparer) -> Vec<Site> {
    let Some(language) = language_of(&batch.units[unit].file) else { return Vec::new() };
    let tree = language.parse(batch.units[unit].text.clone());
    let body = tree.root().descendants().find(|it| it.is(Kind::Function)).and_then(|it| it.child(Role::Body));
    let mut sites: Vec<Site> = Vec::new();
    for node in body.into_iter().flat_map(Node::descendants) {
        let is_inside_one = sites.last().is_some_and(|it| it.range.contains(&node.start()));
        if !is_inside_one && is_only_evaluated(node) && only_reads(node, comparer) {
            sites.push(Site { unit, range: node.range(), is_a_condition: node.role() == Role::Condition });
        }
    }
    sites
}

fn is_only_evaluated(node: Node) -> bool {
    let is_in_markup =
        node.parent().is_some_and(|it| it.is(Kind::OtherExpression) && it.text().starts_with('{'));
    let has_the_role = matches!(node.role(), Role::Condition | Role::Value | Role::Left | Role::Right);
    node.kind().is_expression()
        && !node.parent_is(Kind::Unary)
        && (has_the_role || is_in_markup || node.parent_is(Kind::Arguments))
}

fn only_reads(expression: Node, comparer: &dyn Comparer) -> bool {
    expression.descendants().all(|node| match node.kind() {
        Kind::Name | Kind::Label | Kind::Member | Kind::Index | Kind::Brackets | Kind::Arguments => true,
        Kind::Operator
        | Kind::Arithmetic
        | Kind::Comparison
        | Kind::Logical
        | Kind::Not
        | Kind::Conditional => true,
        Kind::Unary => !node.text().starts_with("delete"),
        Kind::Call => node
            .child(Role::Callee)
            .is_some_and(|it| comparer.only_reads(it.child(Role::Name).unwrap_or(it).text())),
        kind => kind.is_literal() || (kind == Kind::Other && node.parent_is(Kind::Text)),
    })
}

#[cfg(test)]
mod tests {
    use regreen_core::Unit;

    use super::*;

    struct Plain;

    impl Comparer for Plain {
        fn only_reads(&self, function: &str) -> bool {
            function == "abs"
        }

        fn comparing(&self, expressions: &[&str], is_a_condition: bool) -> String {
            format!("«{}{}»", if is_a_condition { "if " } else { "" }, expressions.join(" | "))
        }
    }

    fn batch_of(old: &str, new: &[&str]) -> Batch {
        let function = |body: &str| format!("function f() {{ {body} }}");
        let unit = Unit {
            file: "a.jsx".into(),
            name: "f".into(),
            lines: [1, 1],
            text: function(old),
            guards: Vec::new(),
        };
        Batch {
            units: vec![unit],
            candidates: new.iter().map(|it| vec![(0, function(it))]).collect(),
            ..Batch::default()
        }
    }

    fn shared(groups: &Groups, first: usize, batch: &Batch) -> Option<String> {
        let (_, text) = &groups.run_for(first, batch, &Plain)?.batch.candidates[0][0];
        Some(text.split(['«', '»']).nth(1)?.into())
    }

    #[test]
    fn only_expressions_that_read_and_stand_alone_are_compared() {
        for (old, new, expected) in [
            ("return a + b", ["return a - b", "return Math.abs(a)"], Some("a - b | Math.abs(a)")),
            ("g(`${a}`, b)", ["g(`${c}`, b)", "g(a.b[0], b)"], Some("`${c}` | a.b[0]")),
            (
                "return <p>{a && <b />}</p>",
                ["return <p>{!a && <b />}</p>", "return <p>{c && <b />}</p>"],
                Some("!a | c"),
            ),
            ("x = a ? g() : b", ["x = !a ? g() : b", "x = c ? g() : b"], Some("if !a | c")),
            ("return a", ["return b", "return a.pop()"], None),
            ("return a", ["return b", "return a++"], None),
            ("return a", ["return b", "return (c = a)"], None),
            ("return a", ["return b", "return delete a.b"], None),
            ("return a", ["return b", "return a; g()"], None),
            ("g(a)", ["g(b)", "g(a, b)"], None),
            ("a.b = 1", ["a.c = 1", "a.d = 1"], None),
            ("a.b()", ["a.c()", "a.d()"], None),
            ("delete a.b", ["delete a.c", "delete a.d"], None),
            ("return g() * a", ["return g() * b", "return g() * b + c"], None),
            ("return <p id='a' />", ["return <p id='b' />", "return <p id='c' />"], None),
        ] {
            let batch = batch_of(old, &new);
            assert_eq!(shared(&Groups::of(&batch, &Plain), 0, &batch).as_deref(), expected, "{new:?}");
        }
    }

    #[test]
    fn those_that_depart_alike_share_the_next_run() {
        let batch = batch_of("return a", &["return b", "return c", "return d", "return e", "return f"]);
        let mut groups = Groups::of(&batch, &Plain);
        groups.hear(&groups.run_for(0, &batch, &Plain).unwrap(), &[(1, 0), (2, 1), (4, 0)], true);
        assert_eq!([1, 2, 3].map(|it| shared(&groups, it, &batch)), [Some("c | f".into()), None, None]);
        groups.hear(&groups.run_for(1, &batch, &Plain).unwrap(), &[], false);
        assert_eq!(groups.ruled_out, BTreeSet::from([0, 3]));
    }
}
