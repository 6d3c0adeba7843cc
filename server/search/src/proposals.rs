//! How templates state their edits. Brackets, indentation and line endings are dealt with here, once.

use std::ops::Range;

use regreen_syntax::{Code, Edit, Kind, Node, Precedence, Role};

use crate::site::Site;

/// Edits less likely than this are not worth their place in the queue.
const LEAST_PRIOR: f32 = 0.0004;

pub(crate) struct Proposal {
    pub edits: Vec<Edit>,
    /// How likely this very edit is to be the fix, given that the fault is in this statement. At most 1.
    pub prior: f32,
    pub speculative: bool,
}

pub(crate) struct Proposals<'s, 'a> {
    site: &'s Site<'a>,
    pub found: Vec<Proposal>,
    /// Marks what is proposed from now on as [`crate::Candidate::speculative`].
    pub speculative: bool,
    least_prior: f32,
}

impl<'s, 'a> Proposals<'s, 'a> {
    pub fn new(site: &'s Site<'a>) -> Self {
        Self::at_least(site, LEAST_PRIOR)
    }

    pub fn at_least(site: &'s Site<'a>, least_prior: f32) -> Self {
        Self { site, found: Vec::new(), speculative: false, least_prior: least_prior.max(LEAST_PRIOR) }
    }

    /// For a template that could spare itself the writing of an edit.
    pub fn wants(&self, prior: f32) -> bool {
        prior >= self.least_prior
    }

    pub fn edits(&mut self, mut edits: Vec<Edit>, prior: f32) {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        if self.wants(prior) && edits.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start) {
            self.found.push(Proposal { edits, prior: prior.min(1.0), speculative: self.speculative });
        }
    }

    /// Rewrites a range as plain text.
    pub fn text(&mut self, range: Range<usize>, text: &str, prior: f32) {
        self.edits(vec![Edit::replace(range, text)], prior);
    }

    /// Puts another expression in the place of `node`.
    pub fn replace(&mut self, node: Node, code: &Code, prior: f32) {
        if self.wants(prior)
            && !self.site.would_hide_its_type(node, &code.text)
            && !self.site.would_misplace_a_pattern(node, &code.text)
        {
            self.edits(vec![replacement(node, code)], prior);
        }
    }

    /// Puts each of two expressions in the other's place.
    pub fn exchange(&mut self, a: Node, b: Node, prior: f32) {
        let edits = vec![replacement(a, &b.code()), replacement(b, &a.code())];
        // On one line it reads best as a single change.
        if a.line() == b.last_line() && edits[0].range.end <= edits[1].range.start {
            let between = &a.tree().text()[edits[0].range.end..edits[1].range.start];
            let text = [&*edits[0].text, between, &edits[1].text].concat();
            self.text(edits[0].range.start..edits[1].range.end, &text, prior);
        } else {
            self.edits(edits, prior);
        }
    }

    /// Removes one of a list of elements or arguments, with its separator.
    pub fn remove_element(&mut self, element: Node, prior: f32) {
        let range = match (element.previous_sibling(), element.next_sibling()) {
            (_, Some(next)) => element.start()..next.start(),
            (Some(previous), None) => previous.end()..element.end(),
            (None, None) => element.range(),
        };
        self.text(range, "", prior);
    }

    /// Adds to a list of elements or arguments, on a line of its own if `neighbour` has one.
    pub fn add_element(&mut self, neighbour: Node, text: &str, prior: f32) {
        let separator = match neighbour.indentation() {
            Some(indent) => format!(",{}{indent}", self.site.source.newline_at(neighbour.end())),
            None => ", ".into(),
        };
        self.text(neighbour.end()..neighbour.end(), &(separator + text), prior);
    }

    pub fn before(&mut self, statement: Node, lines: &str, prior: f32) {
        if self.wants(prior) {
            self.edits(vec![self.site.insertion_before(statement, lines)], prior);
        }
    }

    pub fn after(&mut self, statement: Node, lines: &str, prior: f32) {
        if self.wants(prior) {
            self.edits(vec![self.site.insertion_after(statement, lines)], prior);
        }
    }

    /// Rewrites the statements from `first` to `last`.
    pub fn rewrite(&mut self, first: Node, last: Node, lines: &str, prior: f32) {
        if self.wants(prior) {
            let range = first.lines().start..last.lines().end;
            let mut text = self.site.laid_out(first, lines);
            if !self.site.source.text()[range.clone()].ends_with('\n') {
                text.truncate(text.trim_end_matches(['\r', '\n']).len());
            }
            self.text(range, &text, prior);
        }
    }
}

impl Site<'_> {
    /// Fills one of the language's statement forms. Lines are joined by `\n`, and not yet indented.
    pub fn form(&self, form: &str, holes: &[&str]) -> String {
        let line = |line: &str| {
            let indent = if line.starts_with('\t') { self.style.indent.as_str() } else { "" };
            let mut parts = line.trim_start_matches('\t').split('$');
            let mut text = format!("{indent}{}", parts.next().unwrap_or_default());
            for part in parts {
                let hole = holes[usize::from(part.as_bytes()[0] - b'0')];
                text.extend([hole.replace('\n', &format!("\n{indent}")).as_str(), &part[1..]]);
            }
            text
        };
        let form = if self.style.semicolons { form } else { form.trim_end_matches(';') };
        form.lines().map(line).collect::<Vec<_>>().join("\n")
    }

    /// The statements from `first` to `last` with their comments, as [`Site::form`] would give them.
    pub fn lines_of(&self, first: Node, last: Node) -> String {
        let indent = first.indentation().unwrap_or_default();
        let lines = self.source.text()[first.start()..last.lines().end].lines();
        lines.map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
    }

    /// Goes above the statement's own comments too.
    pub fn insertion_before(&self, statement: Node, lines: &str) -> Edit {
        let tree = &self.source.tree;
        let floor =
            statement.previous_sibling().map_or(statement.line(), |previous| previous.last_line() + 1);
        let is_blank = |line: u32| tree.text()[tree.line_range(line)].trim().is_empty();
        let top = (floor..statement.line()).rev().take_while(|line| !is_blank(*line)).last();
        let start = tree.line_range(top.unwrap_or(statement.line())).start;
        let after_mark = tree.text().len() - tree.text().trim_start_matches('\u{feff}').len();
        Edit::insert(start.max(after_mark), self.laid_out(statement, lines))
    }

    pub fn insertion_after(&self, statement: Node, lines: &str) -> Edit {
        let (end, text) = (statement.lines().end, self.laid_out(statement, lines));
        if self.source.text()[..end].ends_with('\n') {
            return Edit::insert(end, text);
        }
        Edit::insert(end, format!("{}{}", self.source.newline_at(end), text.trim_end_matches(['\r', '\n'])))
    }

    /// Whole lines, indented and ended like those of `model`.
    fn laid_out(&self, model: Node, lines: &str) -> String {
        let (indent, newline) =
            (model.indentation().unwrap_or_default(), self.source.newline_at(model.start()));
        lines
            .lines()
            .flat_map(|line| if line.trim().is_empty() { ["", "", newline] } else { [indent, line, newline] })
            .collect()
    }
}

/// Adds the brackets that `code` needs there, and drops those that only the old expression needed.
pub(crate) fn replacement(node: Node, code: &Code) -> Edit {
    if node.role() == Role::Arguments {
        return Edit::replace(node.range(), format!("({})", code.text));
    }
    if let Some(brackets) = node.parent().filter(|p| p.is(Kind::Brackets) && p.line() == p.last_line()) {
        let slot: Precedence = brackets.slot();
        let touches_a_word = node.tree().text()[..brackets.start()].ends_with(char::is_alphanumeric);
        if node.code().precedence < slot && code.precedence >= slot && !touches_a_word {
            return Edit::replace(brackets.range(), &code.text);
        }
    }
    Edit::replace(node.range(), code.at(node.slot()))
}
