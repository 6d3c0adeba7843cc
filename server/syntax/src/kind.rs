//! What the nodes of the language-neutral tree can be.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Block,
    // Statements
    Function,
    Class,
    If,
    While,
    For,
    Try,
    With,
    Return,
    Raise,
    Assert,
    Break,
    Continue,
    Assign,
    /// `x += 1` and its like.
    Update,
    Evaluate,
    Import,
    Docstring,
    OtherStatement,
    // Clauses and other parts
    ElseIf,
    Else,
    Catch,
    ForClause,
    IfClause,
    Parameters,
    Parameter,
    Arguments,
    NamedArgument,
    Pair,
    Slice,
    Operator,
    /// A name that is not a variable: a member, or the keyword of an argument.
    Label,
    /// A type as it is written.
    Type,
    Other,
    // Expressions
    Name,
    Number,
    Text,
    Bool,
    Null,
    Arithmetic,
    Comparison,
    Logical,
    Not,
    Unary,
    Conditional,
    Call,
    Member,
    Index,
    List,
    Tuple,
    Set,
    Map,
    Comprehension,
    Lambda,
    Yield,
    Brackets,
    OtherExpression,
}

/// What a node is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    None,
    Left,
    Right,
    Operator,
    Condition,
    Body,
    Otherwise,
    Callee,
    Arguments,
    Object,
    Key,
    /// What is assigned or bound.
    Target,
    Value,
    Iterable,
    Name,
    Parameters,
    Start,
    Stop,
    Step,
    Type,
}

impl Kind {
    pub fn is_statement(self) -> bool {
        (Self::Function as u8..=Self::OtherStatement as u8).contains(&(self as u8))
    }

    pub fn is_expression(self) -> bool {
        self as u8 >= Self::Name as u8
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::Number | Self::Text | Self::Bool | Self::Null)
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Self::While | Self::For)
    }

    /// Whether the rest of the block is skipped after it.
    pub fn is_jump(self) -> bool {
        matches!(self, Self::Return | Self::Raise | Self::Break | Self::Continue)
    }

    /// Whether it is a statement, or a clause that runs like one.
    pub fn is_step(self) -> bool {
        self.is_statement() || matches!(self, Self::ElseIf | Self::Catch)
    }
}
