//! From the trees of JavaScript, TypeScript, Rust, Go and Java to the neutral one. Their grammars name like things
//! alike, so one lowering serves them all.
//!
//! A block includes its braces. A body that has none is a block too, whose only statement has the role `Body`.

use std::ops::Range;

use tree_sitter::Node as Raw;

use super::kinds::{is_noise, is_spliced, is_type, kind_of, role_of};
use crate::tree::NodeData;
use crate::{Grammar, Kind, Role};

/// Anything nested deeper is kept as one opaque node, which bounds every recursion over a tree.
const MAX_DEPTH: usize = 150;

pub(super) fn lower(grammar: Grammar, tree: &tree_sitter::Tree, text: &str) -> Vec<NodeData> {
    let children = Lowering { grammar, text }.statements(tree.root_node(), 0);
    let mut nodes = Vec::new();
    Part { kind: Kind::File, role: Role::None, range: 0..text.len(), children }.flatten(0, &mut nodes);
    nodes
}

struct Lowering<'a> {
    grammar: Grammar,
    text: &'a str,
}

struct Part {
    kind: Kind,
    role: Role,
    range: Range<usize>,
    children: Vec<Part>,
}

impl Part {
    fn leaf(kind: Kind, role: Role, range: Range<usize>) -> Self {
        Self { kind, role, range, children: Vec::new() }
    }

    fn inside(self, kind: Kind, own_role: Role) -> Self {
        Self {
            kind,
            role: self.role,
            range: self.range.clone(),
            children: vec![Self { role: own_role, ..self }],
        }
    }

    fn shift(&mut self, by: usize) {
        self.range = self.range.start + by..self.range.end + by;
        self.children.iter_mut().for_each(|child| child.shift(by));
    }

    fn position(&self, role: Role) -> Option<usize> {
        self.children.iter().position(|child| child.role == role)
    }

    /// Puts a run of children into a new one.
    fn group(&mut self, run: Range<usize>, kind: Kind, role: Role) {
        let (first, children) = (run.start, Vec::from_iter(self.children.drain(run)));
        if let (Some(a), Some(z)) = (children.first(), children.last()) {
            self.children.insert(first, Self { kind, role, range: a.range.start..z.range.end, children });
        }
    }

    fn flatten(self, parent: u32, nodes: &mut Vec<NodeData>) {
        let (id, Self { kind, role, range, children }) = (nodes.len(), self);
        nodes.push(NodeData { kind, role, range: range.start as u32..range.end as u32, parent, end: 0 });
        children.into_iter().for_each(|child| child.flatten(id as u32, nodes));
        nodes[id].end = nodes.len() as u32;
    }
}

/// The children that count, each with its parent's kind and its field.
fn fields(raw: Raw<'_>) -> Vec<(Raw<'_>, &str, &str)> {
    if raw.child_count() == 0 {
        return Vec::new();
    }
    let (mut cursor, mut found, parent) = (raw.walk(), Vec::new(), raw.kind());
    let mut more = cursor.goto_first_child();
    while more {
        let (child, field) = (cursor.node(), cursor.field_name().unwrap_or(""));
        more = cursor.goto_next_sibling();
        if is_spliced(child.kind()) {
            found.extend(fields(child));
        } else if !child.is_extra() && !is_noise(child.kind()) {
            found.push((child, parent, field));
        }
    }
    found
}

fn first_named(raw: Raw<'_>) -> Option<Raw<'_>> {
    fields(raw).into_iter().map(|(child, ..)| child).find(Raw::is_named)
}

impl Lowering<'_> {
    fn statements(&self, block: Raw, depth: usize) -> Vec<Part> {
        let is_a_label = |parent: &str, field: &str| {
            parent.ends_with("_case") && ["value", "type", "communication"].contains(&field)
        };
        let own = fields(block)
            .into_iter()
            .filter(|(raw, parent, field)| raw.is_named() && !is_a_label(parent, field));
        own.map(|(raw, ..)| self.statement(raw, depth + 1)).collect()
    }

    fn statement(&self, outer: Raw, depth: usize) -> Part {
        let raw = match outer.kind() {
            "export_statement" => {
                outer.child_by_field_name("declaration").or(outer.child_by_field_name("value"))
            }
            "expression_statement" => first_named(outer),
            _ => None,
        };
        let mut part = self.part(raw.unwrap_or(outer), Role::None, true, depth);
        let is_a_result = self.grammar == Grammar::Rust && raw.is_none() && !is_in_a_loop(outer);
        part = match part.kind {
            Kind::Text if self.grammar.family() == Grammar::JavaScript => {
                part.inside(Kind::Docstring, Role::Value)
            }
            Kind::Lambda if outer.kind() == "export_statement" => as_a_function(part),
            kind if kind.is_expression() => {
                part.inside(if is_a_result { Kind::Return } else { Kind::Evaluate }, Role::Value)
            }
            Kind::Block => part.inside(Kind::OtherStatement, Role::Body),
            kind if !kind.is_statement() => Part { kind: Kind::OtherStatement, ..part },
            _ => part,
        };
        // A lambda of Java has no signature of its own, and its value is no statement that could return.
        let part = if self.grammar == Grammar::Java { part } else { named_function(part) };
        Part { range: outer.byte_range(), ..part }
    }

    fn part(&self, raw: Raw, role: Role, is_a_statement: bool, depth: usize) -> Part {
        let operator = || {
            raw.child_by_field_name("operator").or(raw.child(0)).map_or("", |it| &self.text[it.byte_range()])
        };
        let kind = match role {
            Role::Operator => Kind::Operator,
            Role::Type => Kind::Type,
            _ if is_type(raw.kind()) => Kind::Type,
            _ => kind_of(raw.kind(), role, is_a_statement, operator),
        };
        let mut part = Part::leaf(kind, role, raw.byte_range());
        let is_plain_text = kind == Kind::Text && raw.kind() != "template_string";
        match raw.kind() {
            _ if is_plain_text
                || matches!(kind, Kind::Type | Kind::Operator | Kind::Import)
                || depth > MAX_DEPTH => {}
            wrapper @ ("expression_list" | "literal_element" | "mut_pattern")
                if let Some(only) = first_named(raw)
                    && (wrapper == "mut_pattern"
                        || (raw.named_child_count() == 1 && raw.named_child(0) == Some(only))) =>
            {
                return self.part(only, role, false, depth + 1);
            }
            // These brackets belong to the statement.
            "parenthesized_expression"
                if role == Role::Condition
                    && self.has_bracketed_conditions(raw)
                    && let Some(inner) = first_named(raw) =>
            {
                return self.part(inner, role, false, depth + 1);
            }
            owner @ ("generic_function" | "else_clause") if let Some(inner) = first_named(raw) => {
                return self.part_as(inner, owner, role, depth + 1);
            }
            "macro_invocation" if let Some(name) = first_named(raw) => {
                return self.invocation(raw, name, role, is_a_statement);
            }
            _ if kind == Kind::Block => part.children = self.statements(raw, depth),
            _ => self.fill(&mut part, raw, depth),
        }
        part
    }

    fn has_bracketed_conditions(&self, condition: Raw) -> bool {
        !matches!(self.grammar, Grammar::Rust | Grammar::Go)
            && condition
                .parent()
                .is_some_and(|it| it.kind() != "ternary_expression" && it.kind() != "for_statement")
    }

    /// A child as its role demands: the body of a statement is a block, whatever it is written as.
    fn part_as(&self, raw: Raw, owner: &str, role: Role, depth: usize) -> Part {
        let controls = owner == "else_clause"
            || owner == "if_expression"
            || (owner.ends_with("_statement") && owner != "switch_statement");
        if !controls || !matches!(role, Role::Body | Role::Otherwise) || raw.kind() == "else_clause" {
            let is_in_a_header = role == Role::None && ["for_statement", "for_clause"].contains(&owner);
            return self.part(raw, role, is_in_a_header, depth);
        }
        let block = match kind_of(raw.kind(), role, true, || "") {
            Kind::If if role == Role::Otherwise => {
                return Part { kind: Kind::ElseIf, ..self.part(raw, role, true, depth) };
            }
            Kind::Block => self.part(raw, role, false, depth),
            _ => Part { role, ..self.statement(raw, depth) }.inside(Kind::Block, Role::Body),
        };
        if role == Role::Otherwise { block.inside(Kind::Else, Role::Body) } else { block }
    }

    /// A clause of a switch in Go. Where the switch has no value, the clause's label is a condition.
    fn case_of(&self, switch: Raw, clause: Raw, depth: usize) -> Vec<Part> {
        let mut block = self.part(clause, Role::None, false, depth);
        match (switch.child_by_field_name("value"), clause.child_by_field_name("value")) {
            (None, Some(label)) if label.named_child_count() == 1 => {
                block.range.start = label.end_byte();
                vec![self.part(label, Role::Condition, false, depth), block]
            }
            _ => vec![block],
        }
    }

    fn fill(&self, part: &mut Part, raw: Raw, depth: usize) {
        for (child, parent, field) in fields(raw) {
            let text = &self.text[child.byte_range()];
            let is_operator = !child.is_named()
                && (["++", "--", "..", "..="].contains(&text)
                    || (field == "operator" && !["=", "of", "in"].contains(&text))
                    || (parent == "unary_expression" && text != "!")
                    || (parent == "binary_expression" && field == "operator"));
            if is_operator && part.kind != Kind::Not {
                part.children.push(Part::leaf(Kind::Operator, Role::Operator, child.byte_range()));
            } else if child.kind() == "expression_case" {
                part.children.extend(self.case_of(raw, child, depth + 1));
            } else if child.is_named() {
                let role = role_of(parent, field, part.children.len(), child.kind());
                part.children.push(self.part_as(child, parent, role, depth + 1));
            }
        }
        match (part.kind, raw.kind()) {
            (Kind::Parameters, _) => part.children = part.children.drain(..).map(as_a_parameter).collect(),
            (Kind::Lambda, _) => {
                if let Some(at) =
                    part.position(Role::Parameters).filter(|at| part.children[*at].kind == Kind::Name)
                {
                    let only = part.children.remove(at);
                    part.children.insert(at, as_a_parameter(only).inside(Kind::Parameters, Role::None));
                }
            }
            (_, "method_invocation") => match (part.position(Role::Object), part.position(Role::Name)) {
                (Some(object), Some(name)) => part.group(object..name + 1, Kind::Member, Role::Callee),
                (None, Some(name)) => {
                    (part.children[name].kind, part.children[name].role) = (Kind::Name, Role::Callee)
                }
                _ => {}
            },
            (_, "slice_expression") if !part.children.is_empty() => {
                let (inner, bounds) =
                    (part.children[0].range.end + 1..part.range.end - 1, part.children.split_off(1));
                part.children.push(Part {
                    kind: Kind::Slice,
                    role: Role::Key,
                    range: inner,
                    children: bounds,
                });
            }
            (_, "range_expression") if part.children.len() != 3 => part.kind = Kind::OtherExpression,
            (_, "scoped_identifier") => part
                .children
                .iter_mut()
                .filter(|it| it.role == Role::Object)
                .for_each(|path| *path = Part::leaf(Kind::Type, Role::Object, path.range.clone())),
            (_, "composite_literal") if raw.child_by_field_name("type").is_some_and(is_named_type) => {
                let pairs = part.children.iter_mut().filter(|it| it.kind == Kind::Pair);
                let keys = pairs.filter_map(|it| it.children.first_mut()).filter(|it| it.kind == Kind::Name);
                keys.for_each(|it| it.kind = Kind::Label);
            }
            (_, "object") => part.children = part.children.drain(..).map(named_function).collect(),
            _ => {}
        }
    }

    /// Most of Rust's macros take what a function would.
    fn invocation(&self, raw: Raw, name: Raw, role: Role, is_a_statement: bool) -> Part {
        let word = &self.text[name.byte_range()];
        let kind = match word {
            _ if is_a_statement && word.contains("assert") => Kind::Assert,
            "panic" | "unreachable" | "bail" if is_a_statement => Kind::Raise,
            _ => Kind::Call,
        };
        let mut call = Part {
            children: vec![Part::leaf(Kind::Label, Role::Callee, name.byte_range())],
            ..Part::leaf(kind, role, raw.byte_range())
        };
        let arguments = || {
            let tokens = raw.named_child(1)?.byte_range();
            let content = self.text.get(tokens.start + 1..tokens.end - 1).filter(|it| it.len() < 2000)?;
            let text =
                format!("f({});", if word == "vec" { content.replace(';', ",") } else { content.into() });
            let tree = self.grammar.parse(&text).filter(|tree| !tree.root_node().has_error())?;
            let list = tree.root_node().child(0)?.child(0)?.child_by_field_name("arguments")?;
            let mut list = Lowering { grammar: self.grammar, text: &text }.part(
                list,
                Role::Arguments,
                false,
                MAX_DEPTH - 20,
            );
            list.shift(tokens.start - 1);
            Some(list)
        };
        call.children.extend(arguments());
        call
    }
}

/// The keys in a literal of such a type are mostly the fields of a struct.
fn is_named_type(written: Raw) -> bool {
    ["type_identifier", "qualified_type", "generic_type"].contains(&written.kind())
}

/// Whether the value of the block that this ends is dropped.
fn is_in_a_loop(last: Raw) -> bool {
    let passes_on = ["block", "if_expression", "else_clause", "expression_statement"];
    let owner = std::iter::successors(last.parent(), Raw::parent).find(|it| !passes_on.contains(&it.kind()));
    owner.is_some_and(|it| ["for_expression", "while_expression", "loop_expression"].contains(&it.kind()))
}

fn as_a_parameter(part: Part) -> Part {
    match part.position(Role::Target) {
        Some(_) => Part { kind: Kind::Parameter, ..part },
        None => part.inside(Kind::Parameter, Role::Target),
    }
}

/// `const total = (prices) => …` defines a function, and so does an entry of an object.
fn named_function(mut part: Part) -> Part {
    let values = || part.children.iter().filter(|it| it.role == Role::Value);
    let is_one = matches!(part.kind, Kind::Assign | Kind::Pair)
        && values().count() == 1
        && values().all(|it| it.kind == Kind::Lambda)
        && part.children.len() > 1;
    let Some(lambda) = part.children.pop_if(|last| is_one && last.kind == Kind::Lambda) else { return part };
    let named = part.children.iter().find(|it| matches!(it.role, Role::Target | Role::Key));
    let name =
        named.map(|it| it.children.last().filter(|_| it.kind == Kind::Member).unwrap_or(it).range.clone());
    let mut function = as_a_function(lambda);
    function.children.retain(|it| it.role != Role::Name);
    function.children.splice(..0, name.map(|name| Part::leaf(Kind::Label, Role::Name, name)));
    Part { role: part.role, range: part.range, ..function }
}

fn as_a_function(mut lambda: Part) -> Part {
    if let Some(value) = lambda.children.pop_if(|body| body.kind != Kind::Block) {
        lambda.children.push(value.inside(Kind::Return, Role::Value).inside(Kind::Block, Role::Body));
    }
    Part { kind: Kind::Function, ..lambda }
}
