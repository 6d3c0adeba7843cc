//! The sketch, and what its clauses say.

use std::ops::Range;

use regreen_spec::{Problem, file_name};
use regreen_syntax::CodeShape;

use crate::Scope;
use crate::blocks::{self, Block, Key, Kind};

/// From the project's root.
pub const SKETCH: &str = ".regreen/sketch.md";

#[derive(Clone, Debug, Default)]
pub struct Sketch {
    pub(crate) text: String,
    /// Also the headings with nothing below them.
    pub(crate) sections: Vec<Clause>,
}

#[derive(Clone, Debug, Default)]
pub struct Clause {
    /// In small letters.
    pub id: String,
    pub title: String,
    pub line: u32,
    /// All of it, with LF.
    pub text: String,
    /// Empty for the whole project.
    pub scope: Vec<Scope>,
    pub anchors: Vec<String>,
    pub forbidden: Vec<Shape>,
    /// The exceptions to what it forbids.
    pub permitted: Vec<Shape>,
    pub forbidden_paths: Vec<Scope>,
    /// The files of prose that a fixer may revise.
    pub prompts: Vec<String>,
    judge: Option<bool>,
    pub(crate) heading: Range<usize>,
    pub(crate) blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub text: String,
    pub(crate) code: CodeShape,
}

impl Sketch {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (mut sections, mut is_within) = (Vec::<Clause>::new(), false);
        for block in blocks::read(text)? {
            let fail = |message: String| Problem::new(block.line, message);
            match (&block.kind, sections.last_mut().filter(|_| is_within)) {
                (Kind::Heading(1, _), _) => is_within = false,
                (Kind::Heading(level, heading), _) if *level == 2 || with_an_id(heading).is_some() => {
                    let made_up = || (file_name(heading).replace('_', "-"), heading.as_str());
                    let (id, title) = with_an_id(heading).unwrap_or_else(made_up);
                    let (title, line, heading) = (title.into(), block.line, block.range);
                    sections.push(Clause { id, title, line, heading, ..Clause::default() });
                    is_within = true;
                }
                (Kind::Setting(..), None) => {
                    return Err(fail(
                        "This setting is in no clause. Put `## an-id: A title` above it.".into(),
                    ));
                }
                (kind, Some(clause)) => {
                    if let Kind::Setting(key, values) = kind {
                        clause.set(*key, values).map_err(fail)?;
                    }
                    clause.blocks.push(block);
                }
                (_, None) => {}
            }
        }
        sections.iter_mut().for_each(|it| it.text = text[it.range()].trim_end().replace("\r\n", "\n"));
        let sketch = Self { text: text.into(), sections };
        let mut seen = std::collections::HashMap::new();
        let twice = sketch.clauses().find_map(|it| Some((it, seen.insert(&it.id, it.line)?)));
        match twice {
            Some((it, first)) => {
                Err(Problem::new(it.line, format!("Line {first} has the id `{}` too. Rename one.", it.id)))
            }
            None => Ok(sketch.clone()),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.sections.iter().filter(|it| !it.blocks.is_empty())
    }

    pub fn clause(&self, id: &str) -> Option<&Clause> {
        self.clauses().find(|it| it.id == id)
    }

    /// Each place is a path and a symbol, as [`Scope::covers`] takes them.
    pub fn governing<'s>(&'s self, places: &[(String, String)]) -> Vec<&'s Clause> {
        self.clauses().filter(|it| places.iter().any(|(path, symbol)| it.governs(path, symbol))).collect()
    }
}

fn with_an_id(heading: &str) -> Option<(String, &str)> {
    let (id, title) = heading.split_once(':')?;
    let id = id.trim().trim_matches(['`', '*']);
    (!id.is_empty() && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)))
        .then(|| (id.to_lowercase(), title.trim()))
}

impl Clause {
    pub fn governs(&self, path: &str, symbol: &str) -> bool {
        self.scope.is_empty()
            || self.scope.iter().any(|it| it.covers(path, symbol))
            || self.prompts.iter().any(|it| it == path)
    }

    /// Whether only a model can tell that a patch keeps to it.
    pub fn is_narrative(&self, has_a_case: bool) -> bool {
        let is_encoded = has_a_case || !self.forbidden.is_empty() || !self.forbidden_paths.is_empty();
        let only_names_things = self.blocks.iter().all(|it| it.kind != Kind::Prose)
            && !(self.anchors.is_empty() && self.prompts.is_empty());
        self.judge.unwrap_or(!is_encoded && !only_names_things)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.heading.start..self.blocks.last().map_or(self.heading.end, |last| last.range.end)
    }

    fn set(&mut self, key: Key, values: &[String]) -> Result<(), String> {
        if values.is_empty() || values.iter().any(String::is_empty) {
            return Err("This setting lists nothing, so it would check nothing. Put its code in backticks, or reword the line.".into());
        }
        let scopes = || values.iter().map(|it| Scope::parse(it)).collect::<Result<Vec<_>, _>>();
        let shape = |text: &String| match CodeShape::parse(text) {
            Ok(code) => Ok(Shape { text: text.split_whitespace().collect::<Vec<_>>().join(" "), code }),
            Err(why) => Err(format!("The shape `{text}` {why}. Correct it.")),
        };
        let shapes = || values.iter().map(shape).collect::<Result<Vec<_>, _>>();
        match key {
            Key::Scope => self.scope.extend(scopes()?),
            Key::ForbidPaths => self.forbidden_paths.extend(scopes()?),
            Key::Forbid => self.forbidden.extend(shapes()?),
            Key::Permit => self.permitted.extend(shapes()?),
            Key::Anchors => self.anchors.extend_from_slice(values),
            Key::Prompts => {
                self.prompts.extend(values.iter().map(|it| it.trim_start_matches("./").to_owned()))
            }
            Key::Judge => match values[0].trim_end_matches('.').to_lowercase().as_str() {
                answer @ ("yes" | "no") => self.judge = Some(answer == "yes"),
                _ => return Err("Write `Judge: yes` or `Judge: no`.".into()),
            },
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# Rules\nIntro.\n## Money: No floats\n- Scope: `cart.py`,\n  tax.py\n- **Forbid:** `float($X)` or `$A / $B` for rounding\n\
        - Forbid:\n```python\nexcept $E:\n    pass\nf(\n)\n```\n* anchors: cents\nUse `cents`.\n### Why\nIt rounds.\n## Say it kindly\nNo blame.\n";

    fn gist(text: &str) -> String {
        let line = |it: &Clause| {
            let (scope, shapes) =
                (it.scope.iter().map(|it| &*it.text), it.forbidden.iter().map(|it| &*it.text));
            format!(
                "{} {:?} {:?} {}",
                it.id,
                Vec::from_iter(scope.chain(shapes)),
                it.anchors,
                it.is_narrative(false)
            )
        };
        Sketch::parse(text).unwrap().clauses().map(line).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn a_sketch_reads_the_same_however_it_is_saved() {
        let expected =
            r#"money ["cart.py", "tax.py", "float($X)", "$A / $B", "except $E: pass", "f( )"] ["cents"] false"#
                .to_owned()
                + "\nsay-it-kindly [] [] true";
        let shouted = TEXT.replace("Money", "MONEY").replace("Scope", "SCOPE").replace("Say it", "SAY IT");
        for text in
            [TEXT.into(), format!("\u{feff}{}", TEXT.replace('\n', " \r\n\r\n")), shouted, TEXT.trim().into()]
        {
            assert_eq!(gist(&text), expected);
        }
    }

    #[test]
    fn whatever_would_lose_a_rule_is_an_error_at_its_line() {
        for (text, line) in [
            ("## a: A\n<<<<<<< HEAD\n", 2),
            ("- Forbid: `a`\n", 1),
            ("## a: A\nOne.\n\nMoney\n-----\n- Forbid: `a`\n", 5),
            ("## a: A\n\n- Forbd: `a`\n", 3),
            ("## a: A\n- Forbid: floats\n", 2),
            ("## a: A\n- Forbid: `a`, so use `b`\n", 2),
            ("## a: A\n- Forbid: `f(`\n", 2),
            ("## a: A\nOne.\n## A: B\nTwo.\n", 3),
            ("## a: A\n```\n## b: B\n- Forbid: `a`\n", 2),
            ("<!-- regreen-sketch: 2 -->\n", 1),
        ] {
            assert_eq!(Sketch::parse(text).err().map(|problem| problem.line), Some(line), "{text}");
        }
    }
}
