//! From tree-sitter's Python tree to the neutral one.

use tree_sitter::Node as Raw;

use crate::tree::NodeData;
use crate::{Kind, Role};

/// Anything nested deeper is kept as one opaque node, which bounds every recursion over a tree.
const MAX_DEPTH: usize = 200;

pub(super) fn lower(tree: &tree_sitter::Tree, text: &str) -> Vec<NodeData> {
    let mut lowering = Lowering { text, nodes: Vec::new() };
    lowering.node(tree.root_node(), Role::None, 0, 0);
    lowering.nodes[0].range = 0..text.len() as u32;
    lowering.nodes
}

struct Lowering<'a> {
    text: &'a str,
    nodes: Vec<NodeData>,
}

impl Lowering<'_> {
    fn node(&mut self, outer: Raw, role: Role, parent: u32, depth: usize) {
        let raw = unwrapped(outer);
        let parent_kind = self.nodes.get(parent as usize).map(|node| node.kind);
        let kind = kind_of(raw, role, parent_kind);
        let id = self.nodes.len() as u32;
        let range = outer.start_byte() as u32..outer.end_byte() as u32;
        self.nodes.push(NodeData { kind, role, range, parent, end: id + 1 });
        if raw.kind() == "identifier" && kind == Kind::Parameter {
            let range = self.nodes[id as usize].range.clone();
            self.nodes.push(NodeData {
                kind: Kind::Name,
                role: Role::Target,
                range,
                parent: id,
                end: id + 2,
            });
        } else if !matches!(kind, Kind::Docstring | Kind::Import | Kind::Operator) && depth < MAX_DEPTH {
            self.children(raw, id, depth);
        }
        self.nodes[id as usize].end = self.nodes.len() as u32;
        // tree-sitter counts the comments after a block's last statement as part of the block.
        let last = self.nodes[id as usize + 1..].iter().rfind(|node| node.parent == id);
        if let Some(last) = last.filter(|last| kind == Kind::Block || ends_with_block(last.kind)) {
            self.nodes[id as usize].range.end = last.range.end;
        }
    }

    fn children(&mut self, raw: Raw, id: u32, depth: usize) {
        let mut cursor = raw.walk();
        let mut more = cursor.goto_first_child();
        let (mut position, mut colons) = (0, 0);
        while more {
            let (child, field) = (cursor.node(), cursor.field_name().unwrap_or(""));
            more = cursor.goto_next_sibling();
            colons += usize::from(&self.text[child.byte_range()] == ":");
            let is_operator = matches!(field, "operator" | "operators");
            let is_noise = child.is_extra() || child.kind().starts_with("string_") || child.kind() == "type";
            if is_operator {
                self.node(child, Role::Operator, id, depth + 1);
            } else if child.is_named() && !is_noise {
                let role = match raw.kind() {
                    "slice" => [Role::Start, Role::Stop, Role::Step][colons.min(2)],
                    parent => role_of(parent, field, position),
                };
                position += 1;
                self.node(child, role, id, depth + 1);
            }
        }
    }
}

fn ends_with_block(kind: Kind) -> bool {
    matches!(kind, Kind::Block | Kind::Else | Kind::ElseIf | Kind::Catch)
}

/// Skips the wrappers that add nothing to the neutral view.
fn unwrapped(raw: Raw) -> Raw {
    let inner = match raw.kind() {
        "decorated_definition" => raw.child_by_field_name("definition"),
        "expression_statement" => raw.named_child(0).filter(|child| child.kind().ends_with("assignment")),
        _ => None,
    };
    inner.unwrap_or(raw)
}

fn kind_of(raw: Raw, role: Role, parent: Option<Kind>) -> Kind {
    let in_block = matches!(parent, Some(Kind::Block | Kind::File));
    match raw.kind() {
        _ if parent.is_none() => Kind::File,
        _ if role == Role::Operator => Kind::Operator,
        _ if parent == Some(Kind::Parameters) => Kind::Parameter,
        "block" => Kind::Block,
        "function_definition" => Kind::Function,
        "class_definition" => Kind::Class,
        "if_statement" => Kind::If,
        "elif_clause" => Kind::ElseIf,
        "else_clause" => Kind::Else,
        "while_statement" => Kind::While,
        "for_statement" => Kind::For,
        "try_statement" => Kind::Try,
        "except_clause" => Kind::Catch,
        "with_statement" => Kind::With,
        "return_statement" => Kind::Return,
        "raise_statement" => Kind::Raise,
        "assert_statement" => Kind::Assert,
        "break_statement" => Kind::Break,
        "continue_statement" => Kind::Continue,
        "assignment" if in_block => Kind::Assign,
        "augmented_assignment" => Kind::Update,
        "expression_statement" if raw.named_child(0).is_some_and(|c| c.kind() == "string") => Kind::Docstring,
        "expression_statement" => Kind::Evaluate,
        "import_statement" | "import_from_statement" | "future_import_statement" => Kind::Import,
        _ if in_block => Kind::OtherStatement,
        "for_in_clause" => Kind::ForClause,
        "if_clause" => Kind::IfClause,
        "parameters" | "lambda_parameters" => Kind::Parameters,
        "argument_list" => Kind::Arguments,
        "keyword_argument" => Kind::NamedArgument,
        "pair" => Kind::Pair,
        "slice" => Kind::Slice,
        "identifier" if role == Role::Name => Kind::Label,
        "identifier" => Kind::Name,
        "integer" | "float" => Kind::Number,
        "string" => Kind::Text,
        "true" | "false" => Kind::Bool,
        "none" => Kind::Null,
        "binary_operator" => Kind::Arithmetic,
        "comparison_operator" => Kind::Comparison,
        "boolean_operator" => Kind::Logical,
        "not_operator" => Kind::Not,
        "unary_operator" => Kind::Unary,
        "conditional_expression" => Kind::Conditional,
        "call" => Kind::Call,
        "attribute" => Kind::Member,
        "subscript" => Kind::Index,
        "list" | "list_pattern" => Kind::List,
        "tuple" | "expression_list" | "pattern_list" | "tuple_pattern" => Kind::Tuple,
        "set" => Kind::Set,
        "dictionary" => Kind::Map,
        "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression" => {
            Kind::Comprehension
        }
        "lambda" => Kind::Lambda,
        "yield" => Kind::Yield,
        "parenthesized_expression" => Kind::Brackets,
        "await" | "named_expression" | "concatenated_string" => Kind::OtherExpression,
        _ => Kind::Other,
    }
}

fn role_of(parent: &str, field: &str, position: usize) -> Role {
    match (parent, field, position) {
        ("assignment" | "augmented_assignment" | "for_statement" | "for_in_clause", "left", _) => {
            Role::Target
        }
        ("assignment" | "augmented_assignment", "right", _) => Role::Value,
        ("for_statement" | "for_in_clause", "right", _) => Role::Iterable,
        ("default_parameter" | "typed_default_parameter" | "named_expression", "name", _) => Role::Target,
        ("typed_parameter" | "list_splat_pattern" | "dictionary_splat_pattern", _, 0) => Role::Target,
        (_, "alias", _) => Role::Target,
        ("conditional_expression", _, _) => [Role::Body, Role::Condition, Role::Otherwise][position.min(2)],
        ("comparison_operator", _, 0) | (_, "left", _) => Role::Left,
        ("comparison_operator", ..) | (_, "right", _) => Role::Right,
        ("if_clause", ..) | (_, "condition", _) => Role::Condition,
        ("subscript", "value", _) | (_, "object", _) => Role::Object,
        (_, "subscript" | "key", _) => Role::Key,
        ("return_statement" | "raise_statement" | "yield" | "expression_statement", "", 0) => Role::Value,
        (_, "value" | "argument", _) => Role::Value,
        (_, "body" | "consequence", _) | ("except_clause", "", _) => Role::Body,
        (_, "alternative", _) => Role::Otherwise,
        (_, "function", _) => Role::Callee,
        (_, "arguments", _) => Role::Arguments,
        (_, "name" | "attribute", _) => Role::Name,
        (_, "parameters", _) => Role::Parameters,
        _ => Role::None,
    }
}
