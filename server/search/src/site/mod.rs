//! One suspect statement, with all that a template may want to know about it.

mod compiler;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use regreen_core::Value;
use regreen_syntax::{Code, Habits, Idiom, Idioms, Kind, Node, Pattern, Role, Shape, Style};

use crate::scope::{Scope, callee_name};
use crate::{Evidence, Source};
use compiler::is_no_value;
pub(crate) use compiler::{is_a_tail, is_spread};

const MOST_TERMS: usize = 36;
const MOST_EXPRESSIONS: usize = 150;
const MOST_LITERALS: usize = 16;
const MOST_ENTRIES: usize = 16;
const LONGEST_COMMENT: usize = 1500;
const LONGEST_TERM: usize = 40;

pub(crate) struct Site<'a> {
    pub source: &'a Source,
    pub step: Node<'a>,
    /// The outermost function around the statement, or the statement itself outside any.
    pub region: Node<'a>,
    pub scope: Scope<'a>,
    pub evidence: &'a Evidence,
    pub idioms: &'static Idioms,
    pub style: Style,
    patterns: &'a Patterns,
    nodes: Vec<Node<'a>>,
    values: Vec<Node<'a>>,
    occurrences: OnceCell<HashMap<&'a str, Vec<Node<'a>>>>,
    terms: RefCell<HashMap<Option<u32>, Vec<Term>>>,
    literals: RefCell<HashMap<Kind, Vec<Node<'a>>>>,
}

/// Parsed patterns, kept for a whole search.
#[derive(Default)]
pub(crate) struct Patterns(RefCell<HashMap<&'static str, Pattern>>);

/// A piece to build with: a variable, or a small expression that the function already has.
#[derive(Clone)]
pub(crate) struct Term {
    pub code: Code,
    pub shape: Shape,
    pub weight: f32,
    pub is_variable: bool,
}

impl<'a> Site<'a> {
    pub fn new(source: &'a Source, step: Node<'a>, evidence: &'a Evidence, patterns: &'a Patterns) -> Self {
        let region = step.outermost_function().unwrap_or(step);
        let style = source.style.refined_by(region).refined_by(step);
        let (scope, idioms) = (Scope::around(step, &source.path, evidence), source.tree.language().idioms());
        let mut nodes = relevant_nodes(step, evidence);
        let mut values = Vec::from_iter(nodes.iter().copied().filter(|node| is_value(*node)));
        values.retain(|node| !is_no_value(*node, |name| scope.binds(name)));
        values.truncate(MOST_EXPRESSIONS);
        nodes.retain(|node| !node.is(Kind::Name) || !is_no_value(*node, |name| scope.binds(name)));
        Self {
            source,
            step,
            region,
            scope,
            evidence,
            idioms,
            style,
            patterns,
            nodes,
            values,
            occurrences: OnceCell::new(),
            terms: RefCell::default(),
            literals: RefCell::default(),
        }
    }

    /// The statement's own nodes, without the statements nested in it.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.nodes.clone().into_iter()
    }

    /// Every node of the file that has this text.
    pub fn occurrences(&self, text: &str) -> &[Node<'a>] {
        let index = self.occurrences.get_or_init(|| {
            let mut index: HashMap<&str, Vec<Node>> = HashMap::new();
            let small =
                self.source.tree.root().descendants().filter(|node| node.text().len() <= 2 * LONGEST_TERM);
            small.for_each(|node| index.entry(node.text()).or_default().push(node));
            index
        });
        index.get(text).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.nodes().filter(move |node| node.is(kind))
    }

    /// The expressions whose value the statement uses.
    pub fn values(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.values.clone().into_iter()
    }

    /// The expressions that choose a branch, a turn of a loop or an element.
    pub fn conditions(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.nodes().filter(|node| node.role() == Role::Condition).map(Node::unbracketed)
    }

    /// The statement, if it stands on lines of its own inside a function, so that others can go beside it.
    pub fn statement(&self) -> Option<Node<'a>> {
        let in_function = self.step.enclosing(Kind::Function).is_some();
        (in_function && stands_alone(self.step)).then_some(self.step)
    }

    pub fn has(&self, habit: Habits) -> bool {
        self.idioms.habits.contains(habit)
    }

    pub fn shape(&self, node: Node) -> Shape {
        self.scope.shape(node)
    }

    pub fn fill(&self, pattern: &'static str, holes: &[&Code]) -> Code {
        let mut patterns = self.patterns.0.borrow_mut();
        let parsed =
            patterns.entry(pattern).or_insert_with(|| Pattern::parse(self.source.tree.language(), pattern));
        parsed.fill(holes, &self.style)
    }

    /// How well an idiom suits a value of this shape, from 0 to its weight.
    pub fn suits(&self, idiom: &Idiom, shape: Shape) -> f32 {
        let module = idiom
            .pattern
            .split_once('.')
            .and_then(|(before, _)| before.rsplit(['(', '!']).next())
            .filter(|name| !name.is_empty())
            .filter(|name| name.chars().all(char::is_lowercase));
        if module.is_some_and(|module| !self.scope.globals().any(|(name, _)| name == module)) {
            return 0.0;
        }
        // Half of all numbers fit a check of parity by chance.
        let is_far_fetched = idiom.pattern.contains("% 2 =") && !self.speaks_of_parity();
        idiom.weight * fit(shape, idiom.takes) * if is_far_fetched { 0.2 } else { 1.0 }
    }

    /// In the function, or in the comment before it.
    fn speaks_of_parity(&self) -> bool {
        let text = self.source.text();
        let near = &text[text.floor_char_boundary(self.region.start().saturating_sub(LONGEST_COMMENT))
            ..self.region.end()];
        ["%", "even", "Even", "odd", "Odd", "parity"].iter().any(|word| near.contains(word))
    }

    /// The terms that can be used at `at`, the likeliest first.
    pub fn terms(&self, at: Node) -> Vec<Term> {
        // Within a statement only a lambda or a comprehension brings names of its own.
        let owner =
            at.ancestors().find(|n| matches!(n.kind(), Kind::Lambda | Kind::Comprehension)).map(Node::id);
        self.terms.borrow_mut().entry(owner).or_insert_with(|| self.terms_from(at, at.start())).clone()
    }

    /// The terms that can be used once the statement has run.
    pub fn terms_after(&self) -> Vec<Term> {
        self.terms_from(self.step, self.step.end())
    }

    fn terms_from(&self, at: Node, position: usize) -> Vec<Term> {
        let variables = self.scope.variables_from(at, position);
        let mut terms: Vec<Term> = Vec::new();
        let mut add = |code: Code, shape: Shape, weight: f32, is_variable: bool| {
            if shape.may_be(Shape::VALUE) && !terms.iter().any(|term| term.code == code) {
                terms.push(Term { code, shape, weight, is_variable });
            }
        };
        for variable in &variables {
            add(Code::atom(variable.name), variable.shape, variable.weight, true);
        }
        let is_usable =
            |name: Node| !self.scope.binds(name.text()) || variables.iter().any(|v| v.name == name.text());
        let mut reusable: Vec<Node> = self.region.descendants().filter(|node| self.is_term(*node)).collect();
        reusable.sort_by_key(|node| node.line().abs_diff(at.line()));
        for node in
            reusable.into_iter().filter(|node| node.descendants().filter(|n| n.is_read()).all(is_usable))
        {
            let weight =
                if node.is(Kind::Member) { 0.8 } else { 1.6 / node.descendants().count().max(3) as f32 };
            add(node.code(), self.shape(node), weight, node.is(Kind::Member));
        }
        for variable in
            variables.iter().filter(|variable| variable.is_local && variable.shape.intersects(Shape::SIZED))
        {
            let other = self.idioms.other_lengths.iter().find(|(shape, _)| variable.shape.intersects(*shape));
            add(
                self.fill(other.map_or(self.idioms.length, |it| it.1), &[&Code::atom(variable.name)]),
                Shape::INT,
                0.4,
                false,
            );
        }
        let receiver =
            self.region.descendants().find(|n| n.is(Kind::Name) && self.idioms.receivers.contains(&n.text()));
        for (name, shape) in receiver.map(|receiver| self.scope.members(receiver)).unwrap_or_default() {
            add(Code::atom(format!("{}.{name}", receiver.map_or("", Node::text))), shape, 0.35, true);
        }
        terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        terms.truncate(MOST_TERMS);
        terms
    }

    /// Small, and safe to evaluate a second time.
    fn is_term(&self, node: Node) -> bool {
        let is_pure = |call: Node| {
            let name = callee_name(call).map_or("", Node::text);
            let consumes = |shape: Shape| shape.intersects(Shape::NULL | Shape::ITERATOR);
            self.idioms.returns.iter().any(|(shape, names)| !consumes(*shape) && names.contains(&name))
        };
        matches!(node.kind(), Kind::Member | Kind::Index | Kind::Call | Kind::Arithmetic)
            && node.role() != Role::Callee
            && !node
                .descendants()
                .any(|n| n.is(Kind::Lambda) || n.is(Kind::OtherExpression) && n.child(Role::Target).is_some())
            && node.text().len() <= LONGEST_TERM
            && node.line() == node.last_line()
            && node.descendants().all(|n| !n.is(Kind::Call) || is_pure(n))
    }

    /// The literals of one kind near the statement, each once, the nearest first.
    pub fn literals(&self, kind: Kind, most: usize) -> Vec<Node<'a>> {
        let mut known = self.literals.borrow_mut();
        known.entry(kind).or_insert_with(|| self.find_literals(kind)).iter().copied().take(most).collect()
    }

    fn find_literals(&self, kind: Kind) -> Vec<Node<'a>> {
        let mut found: Vec<Node> =
            self.source.tree.root().descendants().filter(|node| node.is(kind)).collect();
        found.sort_by_key(|node| (!self.region.contains(*node), node.start().abs_diff(self.step.start())));
        let mut distinct: Vec<Node> = Vec::new();
        for node in
            found.into_iter().filter(|node| node.children().next().is_none() && node.text().len() < 80)
        {
            if distinct.len() < MOST_LITERALS && !distinct.iter().any(|other| other.text() == node.text()) {
                distinct.push(node);
            }
        }
        distinct
    }

    /// Text that can take a literal's place, which for a character is only another.
    pub fn text_like(&self, literal: Node, text: &str) -> Option<Code> {
        if !self.has(Habits::TYPED) || !literal.text().starts_with('\'') {
            return self.literal(&Value::Text(text.into()));
        }
        let mut style = self.style.clone();
        style.quote = '\'';
        (text.chars().count() == 1).then(|| Code::atom(self.source.tree.language().quote(text, &style)))
    }

    /// A literal with this value, if one can be written.
    pub fn literal(&self, value: &Value) -> Option<Code> {
        let number = |text: String| match text.strip_prefix('-') {
            Some(digits) => self.fill("-$0", &[&Code::atom(digits)]),
            None => Code::atom(text),
        };
        Some(match value {
            Value::Null => Code::atom(self.idioms.null),
            Value::Bool(truth) => Code::atom(self.idioms.booleans[usize::from(*truth)]),
            Value::Int(whole) => number(whole.to_string()),
            Value::Float(real) => number(format!("{real:?}")),
            Value::Text(text) => Code::atom(self.source.tree.language().quote(text, &self.style)),
            Value::List(items) | Value::Tuple(items) if items.is_empty() => self.blank(value.shape())?,
            _ => return None,
        })
    }

    /// The empty or neutral value of a shape.
    pub fn blank(&self, shape: Shape) -> Option<Code> {
        let (_, pattern) = self.idioms.blanks.iter().find(|(blank, _)| shape.intersects(*blank))?;
        Some(self.fill(pattern, &[]))
    }
}

/// 1 if a value is known to have one of the wanted shapes, 0 if it is known not to, and a guess otherwise.
pub(crate) fn fit(shape: Shape, wanted: Shape) -> f32 {
    if shape.is_empty() { 0.35 } else { f32::from(shape.intersects(wanted)) }
}

/// Of a long table, only the entries that have most in common with the failing test.
fn relevant_nodes<'a>(step: Node<'a>, evidence: &Evidence) -> Vec<Node<'a>> {
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|w| !w.is_empty())
            .map(str::to_lowercase)
            .collect::<Vec<_>>()
    };
    let mut left_out: Vec<Node> = Vec::new();
    for table in own_nodes(step).filter(|node| node.children().nth(MOST_ENTRIES).is_some()) {
        let values = evidence.test_literals.iter().chain(evidence.compared());
        let wanted: Vec<String> =
            values.flat_map(|value| words(&format!("{value:?}")).into_iter().skip(1)).collect();
        let mut entries: Vec<Node> = table.children().collect();
        entries.sort_by_cached_key(|entry| {
            let closest =
                |word: &String| wanted.iter().map(|other| likeness(word, other).powi(4)).fold(0.0, f32::max);
            std::cmp::Reverse((words(entry.text()).iter().map(closest).sum::<f32>() * 100.0) as u32)
        });
        left_out.extend(entries.into_iter().skip(MOST_ENTRIES));
    }
    let left_out: HashSet<u32> = left_out.into_iter().flat_map(Node::descendants).map(Node::id).collect();
    own_nodes(step).filter(|node| !left_out.contains(&node.id())).collect()
}

pub(crate) fn own_nodes(step: Node) -> impl Iterator<Item = Node> {
    // An assertion is a check of its own: weakening it would hide the fault.
    step.own_nodes().skip(1).take_while(move |_| !step.is(Kind::Assert))
}

pub(crate) fn is_value(node: Node) -> bool {
    node.kind().is_expression()
        && !node.is(Kind::Brackets)
        && !node.is_target()
        && node.role() != Role::Callee
        && !node.parent_is(Kind::Evaluate)
}

/// Whether nothing but a comment shares the statement's lines.
pub(crate) fn stands_alone(node: Node) -> bool {
    node.kind().is_statement()
        && node.role() != Role::Body
        && node.indentation().is_some()
        && node.parent().is_some_and(|it| {
            matches!(it.kind(), Kind::Block | Kind::File)
                && (!it.has_braces() || it.last_line() > node.last_line())
        })
        && node.next_sibling().is_none_or(|next| next.line() > node.last_line())
}

/// The text of `node` with some of the nodes inside it rewritten.
pub(crate) fn rewritten<'t>(node: Node<'t>, rewrite: impl Fn(Node<'t>) -> Option<&'t str>) -> String {
    let edit = |inner: Node<'t>| {
        Some(regreen_syntax::Edit::replace(inner.range(), rewrite(inner)?).within(node.start()))
    };
    let leaves = node.descendants().filter(|inner| inner.children().next().is_none());
    regreen_syntax::apply(node.text(), &leaves.filter_map(edit).collect::<Vec<_>>())
}

/// How alike two names are, from 0 to 1.
pub(crate) fn likeness(a: &str, b: &str) -> f32 {
    strsim::normalized_damerau_levenshtein(a, b) as f32
}
