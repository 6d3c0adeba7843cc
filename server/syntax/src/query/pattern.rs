//! Reading the text of a query.

use std::sync::OnceLock;

use regex::Regex;
use tree_sitter::{Language, Node};

pub(super) type FieldId = std::num::NonZeroU16;

pub(super) struct Pattern {
    pub root: Step,
    pub predicates: Vec<Predicate>,
    pub source: usize,
}

pub(super) struct Step {
    pub test: Test,
    pub field: Option<FieldId>,
    pub children: Vec<Step>,
    /// The fields that it must not have.
    pub absent: Vec<FieldId>,
    pub captures: Vec<usize>,
    pub is_optional: bool,
    /// Anchors: no named sibling comes between it and the step before, or after it.
    pub is_next: bool,
    pub is_last: bool,
}

pub(super) enum Test {
    Kind(u16),
    Named,
    Any(Vec<Step>),
}

pub(super) struct Predicate {
    capture: usize,
    texts: Vec<String>,
    /// Set for `#match?`, and compiled when first needed.
    regex: Option<OnceLock<Regex>>,
    is_negated: bool,
}

impl Predicate {
    pub fn holds(&self, captures: &[(usize, Node)], text: &str) -> bool {
        captures.iter().filter(|(name, _)| *name == self.capture).all(|(_, node)| {
            let captured = text.get(node.byte_range()).unwrap_or_default();
            self.is_negated
                ^ match &self.regex {
                    Some(regex) => regex
                        .get_or_init(|| Regex::new(&self.texts[0]).expect("a query's regex is valid"))
                        .is_match(captured),
                    None => self.texts.iter().any(|wanted| wanted == captured),
                }
        })
    }
}

pub(super) fn parse(
    text: &str,
    source: usize,
    language: &Language,
    names: &mut Vec<String>,
) -> Result<Vec<Pattern>, String> {
    let (mut reader, mut patterns) =
        (Reader { rest: text, language, names, predicates: Vec::new() }, Vec::new());
    while reader.peek().is_some() {
        let Some(root) = reader.step() else {
            let line = text[..text.len() - reader.rest.len()].matches('\n').count() + 1;
            return Err(format!(
                "line {line}: not understood before `{}`",
                reader.rest.lines().next().unwrap_or_default()
            ));
        };
        patterns.push(Pattern { root, predicates: std::mem::take(&mut reader.predicates), source });
    }
    Ok(patterns)
}

/// Each method gives `None` where the text is not valid.
struct Reader<'r> {
    rest: &'r str,
    language: &'r Language,
    names: &'r mut Vec<String>,
    predicates: Vec<Predicate>,
}

impl<'r> Reader<'r> {
    fn step(&mut self) -> Option<Step> {
        let field = match self.peek()? {
            '(' | '[' | '"' => None,
            _ => Some(self.field().filter(|_| self.eat(":"))?),
        };
        let mut step = if self.eat("[") {
            Step::new(Test::Any(
                std::iter::from_fn(|| (!self.eat("]")).then(|| self.step())).collect::<Option<_>>()?,
            ))
        } else if self.eat("(") {
            if matches!(self.peek()?, '(' | '[') { self.with_predicates()? } else { self.node()? }
        } else {
            let token = self.string()?;
            Step::new(self.kind(&token, false)?)
        };
        (step.field, step.is_optional) = (field, self.eat("?"));
        while self.eat("@") {
            step.captures.push(self.capture());
        }
        Some(step)
    }

    /// After its `(`.
    fn node(&mut self) -> Option<Step> {
        let mut step = Step::new(match self.word() {
            "_" => Test::Named,
            kind => self.kind(kind, true)?,
        });
        loop {
            let is_anchored = self.eat(".");
            if self.eat(")") {
                step.children.last_mut().into_iter().for_each(|last| last.is_last = is_anchored);
                return Some(step);
            } else if self.eat("!") {
                step.absent.push(self.field()?);
            } else {
                step.children.push(Step { is_next: is_anchored, ..self.step()? });
            }
        }
    }

    /// After its `(`.
    fn with_predicates(&mut self) -> Option<Step> {
        let step = self.step()?;
        while self.eat("(#") {
            let word = self.word();
            let regex = match (word.trim_start_matches("not-"), self.eat("?"), self.eat("@")) {
                ("match", true, true) => Some(OnceLock::new()),
                ("eq" | "any-of", true, true) => None,
                _ => return None,
            };
            let capture = self.capture();
            let texts =
                std::iter::from_fn(|| (!self.eat(")")).then(|| self.string())).collect::<Option<_>>()?;
            self.predicates.push(Predicate { capture, texts, regex, is_negated: word.starts_with("not-") });
        }
        self.eat(")").then_some(step)
    }

    fn kind(&self, name: &str, is_named: bool) -> Option<Test> {
        let kind = self.language.id_for_node_kind(name, is_named);
        (kind != 0 && self.language.node_kind_is_visible(kind)).then_some(Test::Kind(kind))
    }

    fn field(&mut self) -> Option<FieldId> {
        self.language.field_id_for_name(self.word())
    }

    fn capture(&mut self) -> usize {
        let name = self.word();
        self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    fn string(&mut self) -> Option<String> {
        self.eat("\"").then_some(())?;
        let (mut value, mut characters) = (String::new(), self.rest.chars());
        loop {
            match characters.next()? {
                '"' => break,
                '\\' => value.push(characters.next()?),
                c => value.push(c),
            }
        }
        self.rest = characters.as_str();
        Some(value)
    }

    fn word(&mut self) -> &'r str {
        let end =
            self.rest.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(end);
        word
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    /// Skips spaces and comments.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with(';') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        self.rest.chars().next()
    }
}

impl Step {
    fn new(test: Test) -> Self {
        let (field, children, absent, captures, is_optional, is_next, is_last) = Default::default();
        Self { test, field, children, absent, captures, is_optional, is_next, is_last }
    }
}
