//! Python's values.

use std::cell::RefCell;
use std::rc::Rc;

use regreen_core::{Shape, Value as Neutral};
use regreen_syntax::{PYTHON, Style};

use super::{Function, Outcome, fail};

/// Of a value with all that it holds, in items and bytes.
pub(super) const LARGEST: usize = 2000;

#[derive(Clone)]
pub(crate) enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<str>),
    List(Rc<RefCell<Vec<Value>>>),
    Tuple(Rc<[Value]>),
    Dict(Rc<RefCell<Vec<(Value, Value)>>>),
    Function(Rc<Function>),
    /// Also a type, such as `int` or `ValueError`.
    Builtin(&'static str),
    Method(Rc<Value>, &'static str),
    Module(usize),
    Exception(&'static str, Rc<str>),
    Pytest,
    /// What `pytest.raises` gives: the type, and words that the message must have.
    Raises(&'static str, Rc<str>),
    Approx(f64),
}

impl Value {
    pub fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(Rc::new(RefCell::new(items)))
    }

    pub fn tuple(items: Vec<Self>) -> Self {
        Self::Tuple(items.into())
    }

    /// A sequence of this one's type.
    pub fn like(&self, items: Vec<Self>) -> Self {
        match self {
            Self::Text(_) => Self::text(items.iter().map(Self::shown).collect::<String>()),
            Self::Tuple(_) => Self::tuple(items),
            _ => Self::list(items),
        }
    }

    pub fn type_name(&self) -> &'static str {
        self.sort().0
    }

    pub fn shape(&self) -> Shape {
        self.sort().1
    }

    fn sort(&self) -> (&'static str, Shape) {
        match self {
            Self::None => ("NoneType", Shape::NULL),
            Self::Bool(_) => ("bool", Shape::BOOL),
            Self::Int(_) => ("int", Shape::INT),
            Self::Float(_) => ("float", Shape::FLOAT),
            Self::Text(_) => ("str", Shape::TEXT),
            Self::List(_) => ("list", Shape::LIST),
            Self::Tuple(_) => ("tuple", Shape::TUPLE),
            Self::Dict(_) => ("dict", Shape::MAP),
            Self::Function(_) | Self::Builtin(_) | Self::Method(..) => ("function", Shape::CALLABLE),
            Self::Module(_) | Self::Pytest => ("module", Shape::MODULE),
            Self::Exception(..) | Self::Raises(..) | Self::Approx(_) => ("object", Shape::OBJECT),
        }
    }

    /// Whether [`Self::repr`] is code for it.
    pub fn is_data(&self) -> bool {
        Shape::VALUE.difference(Shape::OBJECT).contains(self.shape())
            && self.parts().iter().all(Self::is_data)
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::None => false,
            _ => self.as_float().map_or_else(|| self.length() != Some(0), |number| number != 0.0),
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Bool(value) => Some(i64::from(*value)),
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(number) = self { Some(*number) } else { self.as_int().map(|number| number as f64) }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.chars().count()),
            Self::List(items) => Some(items.borrow().len()),
            Self::Tuple(items) => Some(items.len()),
            Self::Dict(pairs) => Some(pairs.borrow().len()),
            _ => None,
        }
    }

    /// What a `for` goes through.
    pub fn items(&self) -> Outcome<Vec<Self>> {
        match self {
            Self::Text(text) => Ok(text.chars().map(|c| Self::text(c.to_string())).collect()),
            Self::List(_) | Self::Tuple(_) => Ok(self.parts()),
            Self::Dict(_) => Ok(self.parts().into_iter().step_by(2).collect()),
            _ => fail("TypeError", format!("'{}' object is not iterable", self.type_name())),
        }
    }

    /// For a dict, its first value.
    pub fn first_element(&self) -> Option<Self> {
        self.parts().into_iter().nth(usize::from(matches!(self, Self::Dict(_))))
    }

    /// The values directly inside it. A dict's keys and values take turns.
    fn parts(&self) -> Vec<Self> {
        match self {
            Self::List(items) => items.borrow().clone(),
            Self::Tuple(items) => items.to_vec(),
            Self::Dict(pairs) => {
                pairs.borrow().iter().flat_map(|(key, it)| [key.clone(), it.clone()]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether both are one list or one dict.
    pub fn is_same_object(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) => Rc::ptr_eq(a, b),
            (Self::Dict(a), Self::Dict(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Fails if it is too large.
    pub fn checked(self) -> Outcome<Self> {
        self.checked_for(&Self::None)
    }

    /// Fails too if `holder` has no room for it, or is inside it: nothing could go through such a value to its end.
    pub fn checked_for(self, holder: &Self) -> Outcome<Self> {
        let mut size = holder.length().unwrap_or(0);
        let mut waiting = self.parts();
        let mut next = Some(self.clone());
        while let Some(value) = next {
            size += if let Self::Text(text) = &value { text.len() + 1 } else { 1 };
            if size > LARGEST || value.is_same_object(holder) {
                return fail("MemoryError", "");
            }
            next = waiting.pop();
            waiting.extend(next.iter().flat_map(Self::parts));
        }
        Ok(self)
    }

    /// Python's `str`.
    pub fn shown(&self) -> String {
        if let Self::Text(text) | Self::Exception(_, text) = self { text.to_string() } else { self.repr() }
    }

    pub fn repr(&self) -> String {
        let parts: Vec<String> = self.parts().iter().map(Self::repr).collect();
        match self {
            Self::None => "None".into(),
            Self::Bool(value) => if *value { "True" } else { "False" }.into(),
            Self::Int(number) => number.to_string(),
            Self::Float(number) | Self::Approx(number) => format!("{number:?}"),
            Self::Text(text) => {
                let mut style = Style::default();
                style.quote = '\'';
                PYTHON.quote(text, &style)
            }
            Self::List(_) => format!("[{}]", parts.join(", ")),
            Self::Tuple(_) => format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" }),
            Self::Dict(_) => {
                format!("{{{}}}", parts.chunks(2).map(|it| it.join(": ")).collect::<Vec<_>>().join(", "))
            }
            _ => format!("<{}>", self.type_name()),
        }
    }

    pub fn neutral(&self) -> Neutral {
        let parts = self.parts().iter().map(Self::neutral).collect();
        match self {
            Self::None => Neutral::Null,
            Self::Bool(value) => Neutral::Bool(*value),
            Self::Int(number) => Neutral::Int(*number),
            Self::Float(number) | Self::Approx(number) => Neutral::Float(*number),
            Self::Text(text) => Neutral::Text(text.to_string()),
            Self::List(_) => Neutral::List(parts),
            Self::Tuple(_) => Neutral::Tuple(parts),
            _ => Neutral::Opaque(self.length()),
        }
    }
}
