//! A value seen in a running test, in a form that is the same for every language.

use serde::Deserialize;

use crate::shape::Shape;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    /// Anything else, with its length if it has one.
    Opaque(Option<usize>),
}

impl Value {
    pub fn shape(&self) -> Shape {
        match self {
            Self::Null => Shape::NULL,
            Self::Bool(_) => Shape::BOOL,
            Self::Int(_) => Shape::INT,
            Self::Float(_) => Shape::FLOAT,
            Self::Text(_) => Shape::TEXT,
            Self::List(_) => Shape::LIST,
            Self::Tuple(_) => Shape::TUPLE,
            Self::Opaque(_) => Shape::UNKNOWN,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) | Self::Tuple(items) => Some(items),
            _ => None,
        }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.chars().count()),
            Self::Opaque(length) => *length,
            _ => self.items().map(<[Value]>::len),
        }
    }
}
