//! What the grammars' nodes and fields are in the neutral tree.

use crate::{Kind, Role};

const COMPARISONS: [&str; 10] = ["==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "instanceof"];

/// Its children count as its parent's.
pub(super) fn is_spliced(raw: &str) -> bool {
    matches!(
        raw,
        "statement_list"
            | "variable_declarator"
            | "var_spec"
            | "var_spec_list"
            | "const_spec"
            | "for_clause"
            | "range_clause"
            | "enum_body_declarations"
            | "literal_value"
            | "catch_formal_parameter"
    )
}

pub(super) fn is_noise(raw: &str) -> bool {
    matches!(
        raw,
        "modifiers"
            | "decorator"
            | "attribute_item"
            | "inner_attribute_item"
            | "mutable_specifier"
            | "visibility_modifier"
            | "function_modifiers"
            | "accessibility_modifier"
            | "type_parameters"
            | "type_arguments"
            | "where_clause"
            | "throws"
            | "switch_label"
            | "label"
            | "label_name"
            | "statement_identifier"
            | "string_fragment"
            | "escape_sequence"
            | "empty_statement"
            | "hash_bang_line"
            | "optional_chain"
            | "dimensions"
            | "regex_pattern"
            | "regex_flags"
    )
}

pub(super) fn is_type(raw: &str) -> bool {
    raw.ends_with("_type") || raw == "type_annotation"
}

pub(super) fn kind_of<'t>(
    raw: &str,
    role: Role,
    is_a_statement: bool,
    operator: impl Fn() -> &'t str,
) -> Kind {
    let statement = |kind: Kind| if is_a_statement { kind } else { Kind::OtherExpression };
    match raw {
        "block" | "statement_block" | "class_body" | "interface_body" | "enum_body" | "constructor_body"
        | "declaration_list" => Kind::Block,
        "switch_case"
        | "switch_default"
        | "expression_case"
        | "default_case"
        | "type_case"
        | "communication_case"
        | "switch_block_statement_group" => Kind::Block,
        "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "method_declaration"
        | "constructor_declaration"
        | "function_item" => Kind::Function,
        "class_declaration"
        | "abstract_class_declaration"
        | "class"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "impl_item"
        | "trait_item"
        | "mod_item" => Kind::Class,
        "if_statement" => Kind::If,
        "if_expression" => statement(Kind::If),
        "while_statement" | "do_statement" | "while_expression" => Kind::While,
        "loop_expression" => statement(Kind::While),
        "for_statement" | "for_in_statement" | "enhanced_for_statement" | "for_expression" => Kind::For,
        "try_statement" | "try_with_resources_statement" => Kind::Try,
        "catch_clause" => Kind::Catch,
        "match_expression" | "switch_expression" | "unsafe_block" => statement(Kind::OtherStatement),
        "return_statement" | "return_expression" => Kind::Return,
        "throw_statement" => Kind::Raise,
        "assert_statement" => Kind::Assert,
        "break_statement" | "break_expression" => Kind::Break,
        "continue_statement" | "continue_expression" => Kind::Continue,
        "lexical_declaration"
        | "variable_declaration"
        | "local_variable_declaration"
        | "field_declaration"
        | "constant_declaration"
        | "field_definition"
        | "public_field_definition"
        | "short_var_declaration"
        | "var_declaration"
        | "const_declaration"
        | "let_declaration"
        | "const_item"
        | "static_item" => Kind::Assign,
        "assignment_statement" if operator() == "=" => Kind::Assign,
        "assignment_statement" | "inc_statement" | "dec_statement" => Kind::Update,
        "assignment_expression"
            if operator().len() < 5 && operator().len() > 1 && operator().ends_with('=') =>
        {
            statement(Kind::Update)
        }
        "assignment_expression" => statement(Kind::Assign),
        "augmented_assignment_expression" | "compound_assignment_expr" | "update_expression" => {
            statement(Kind::Update)
        }
        "import_statement"
        | "import_declaration"
        | "use_declaration"
        | "extern_crate_declaration"
        | "package_clause"
        | "package_declaration" => Kind::Import,
        "formal_parameters"
        | "parameter_list"
        | "parameters"
        | "closure_parameters"
        | "inferred_parameters" => Kind::Parameters,
        "arguments" | "argument_list" => Kind::Arguments,
        "pair" | "keyed_element" | "field_initializer" => Kind::Pair,
        "identifier" if role == Role::Name => Kind::Label,
        "property_identifier" | "private_property_identifier" | "field_identifier" | "type_identifier" => {
            Kind::Label
        }
        "identifier" | "this" | "self" | "shorthand_property_identifier_pattern" => Kind::Name,
        "number"
        | "int_literal"
        | "float_literal"
        | "integer_literal"
        | "decimal_integer_literal"
        | "hex_integer_literal"
        | "decimal_floating_point_literal" => Kind::Number,
        "string"
        | "template_string"
        | "interpreted_string_literal"
        | "raw_string_literal"
        | "rune_literal"
        | "string_literal"
        | "character_literal"
        | "char_literal" => Kind::Text,
        "true" | "false" | "boolean_literal" => Kind::Bool,
        "null" | "undefined" | "nil" | "null_literal" => Kind::Null,
        "binary_expression" if COMPARISONS.contains(&operator()) => Kind::Comparison,
        "binary_expression" if ["&&", "||", "??"].contains(&operator()) => Kind::Logical,
        "binary_expression" | "range_expression" => Kind::Arithmetic,
        "unary_expression" if operator() == "!" => Kind::Not,
        "unary_expression" | "reference_expression" => Kind::Unary,
        "ternary_expression" => Kind::Conditional,
        "call_expression"
        | "method_invocation"
        | "new_expression"
        | "object_creation_expression"
        | "macro_invocation" => Kind::Call,
        "member_expression"
        | "selector_expression"
        | "field_access"
        | "field_expression"
        | "scoped_identifier" => Kind::Member,
        "subscript_expression" | "index_expression" | "array_access" | "slice_expression" => Kind::Index,
        "array" | "array_pattern" | "array_expression" | "array_initializer" | "composite_literal" => {
            Kind::List
        }
        "expression_list" | "tuple_expression" | "tuple_pattern" => Kind::Tuple,
        "object" => Kind::Map,
        "arrow_function"
        | "function_expression"
        | "generator_function"
        | "func_literal"
        | "lambda_expression"
        | "closure_expression" => Kind::Lambda,
        "yield_expression" => Kind::Yield,
        "parenthesized_expression" => Kind::Brackets,
        "regex" | "class_literal" | "method_reference" => Kind::OtherExpression,
        _ if raw.ends_with("_expression") => Kind::OtherExpression,
        _ => Kind::Other,
    }
}

/// `position` counts the children before it.
pub(super) fn role_of(parent: &str, field: &str, position: usize, raw: &str) -> Role {
    let assigns = parent.contains("assignment") || parent == "short_var_declaration";
    let iterates =
        ["for_in_statement", "range_clause", "enhanced_for_statement", "for_expression"].contains(&parent);
    let declares = ["variable_declarator", "var_spec", "const_spec", "const_item", "static_item"]
        .contains(&parent)
        || parent.contains("parameter")
        || parent.ends_with("field_definition");
    match (parent, field) {
        ("impl_item", "type") => Role::Name,
        (_, "type" | "result" | "return_type" | "constructor") => Role::Type,
        (_, "left") if assigns || iterates => Role::Target,
        (_, "name" | "property") if declares || iterates => Role::Target,
        (_, "right" | "value") if iterates => Role::Iterable,
        (_, "right") if assigns => Role::Value,
        ("update_expression" | "inc_statement" | "dec_statement", _) | ("catch_clause", "parameter") => {
            Role::Target
        }
        ("match_arm", "pattern") => Role::None,
        (_, "pattern") => Role::Target,
        ("for_statement", "") if raw.ends_with("_expression") || raw == "identifier" => Role::Condition,
        ("switch_expression", "condition") => Role::Value,
        (_, "condition") => Role::Condition,
        ("range_expression", _) if position == 0 => Role::Left,
        (_, "left") => Role::Left,
        ("range_expression", _) | (_, "right") => Role::Right,
        ("index_expression", "") if position == 0 => Role::Object,
        ("selector_expression" | "index_expression" | "slice_expression", "operand")
        | ("field_expression", "value")
        | (_, "object" | "array" | "path") => Role::Object,
        ("index_expression", _) | (_, "index" | "key") => Role::Key,
        (_, "start") => Role::Start,
        (_, "end") => Role::Stop,
        (
            "return_statement" | "return_expression" | "throw_statement" | "unary_expression"
            | "yield_expression",
            _,
        ) => Role::Value,
        (_, "value" | "argument" | "operand") => Role::Value,
        (_, "body" | "consequence") => Role::Body,
        (_, "alternative") => Role::Otherwise,
        (_, "function") => Role::Callee,
        (_, "arguments") => Role::Arguments,
        (_, "name" | "property" | "field") => Role::Name,
        (_, "parameters" | "parameter") => Role::Parameters,
        _ => Role::None,
    }
}
