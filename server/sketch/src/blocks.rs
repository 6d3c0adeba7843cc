//! A sketch's Markdown as headings, settings and prose. Blank lines and letter case never change what it says.

use std::ops::Range;

use regreen_spec::Problem;

pub(crate) const FORMAT_COMMENT: &str = "regreen-sketch:";
pub(crate) const FORMAT: &str = "1";
const LARGEST: usize = 1 << 20;
const KEYS: [(Key, &[&str]); 7] = [
    (Key::Scope, &["scope", "scopes"]),
    (Key::Anchors, &["anchors", "anchor"]),
    (Key::Forbid, &["forbid", "forbids", "forbidden"]),
    (Key::Permit, &["permit", "permits", "permitted"]),
    (Key::ForbidPaths, &["forbid paths", "forbid path", "forbidden paths", "forbidden path"]),
    (Key::Prompts, &["prompts", "prompt"]),
    (Key::Judge, &["judge"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Scope,
    Anchors,
    Forbid,
    Permit,
    ForbidPaths,
    Prompts,
    Judge,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub kind: Kind,
    pub line: u32,
    /// Whole lines.
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Heading(usize, String),
    Setting(Key, Vec<String>),
    Prose,
    Comment,
}

struct Line<'t> {
    number: u32,
    range: Range<usize>,
    text: &'t str,
}

pub(crate) fn read(text: &str) -> Result<Vec<Block>, Problem> {
    let lines = lines(text)?;
    let (mut blocks, mut rest) = (Vec::<Block>::new(), &lines[..]);
    // The indentation of the last setting, and whether its list goes on.
    let (mut margin, mut is_open) = (0, false);
    while let Some(first) = rest.first() {
        let (own, fail) = (first.text.trim(), |message: String| Problem::new(first.number, message));
        let count =
            extent(rest).ok_or_else(|| fail("This block or comment does not end. Close it.".into()))?;
        let (part, indent) =
            (rest.split_off(..count).unwrap_or_default(), first.text.len() - first.text.trim_start().len());
        let range = first.range.start..part[count - 1].range.end;
        let kind = match blocks.last_mut() {
            _ if own.starts_with("<!--") => comment(own).map_err(fail)?,
            _ if own.starts_with('#') && indent < 4 => heading(own),
            _ if let Some((key, after)) = setting(own).map_err(fail)? => {
                (margin, is_open) = (indent, after.is_empty() || after.ends_with(','));
                Kind::Setting(key, values(key, after).map_err(fail)?)
            }
            Some(Block { kind: Kind::Setting(key, known), range: whole, .. })
                if is_open || indent > margin =>
            {
                match fence(own) {
                    Some(_) => known.extend(shapes(&part[1..count - 1])),
                    None => known.extend(values(*key, unlisted(own)).map_err(fail)?),
                }
                (whole.end, is_open) = (range.end, own.ends_with(','));
                continue;
            }
            Some(Block { kind: Kind::Prose, range: whole, .. })
                if whole.end == range.start && own.len() > 1 && own.trim_matches(['-', '=']).is_empty() =>
            {
                return Err(fail("An underlined heading opens no clause. Begin the line above with `##`, and remove this one.".into()));
            }
            Some(Block { kind: Kind::Prose, range: whole, .. })
                if whole.end == range.start && unlisted(own) == own =>
            {
                whole.end = range.end;
                continue;
            }
            _ => Kind::Prose,
        };
        blocks.push(Block { kind, line: first.number, range });
    }
    Ok(blocks)
}

/// Those that are not blank.
fn lines(text: &str) -> Result<Vec<Line<'_>>, Problem> {
    if text.len() > LARGEST {
        return Err(Problem::new(1, "A sketch may have 1 MB. Shorten it."));
    }
    let (mut lines, mut start) = (Vec::new(), text.len() - text.trim_start_matches('\u{feff}').len());
    for (number, whole) in (1..).zip(text[start..].split_inclusive('\n')) {
        let (text, range) = (whole.trim_end(), start..start + whole.len());
        start = range.end;
        if text == "======="
            || ["<<<<<<<", ">>>>>>>", "|||||||"].iter().any(|marker| text.starts_with(marker))
        {
            return Err(Problem::new(number, "This is a merge conflict's marker. Resolve the conflict."));
        } else if text.contains('\r') {
            return Err(Problem::new(number, "Its lines end in CR alone. Save it with LF or CRLF."));
        }
        lines.extend((!text.is_empty()).then_some(Line { number, range, text }));
    }
    Ok(lines)
}

/// How many lines go together: one, or a whole fenced block or comment. `None` if that does not end.
fn extent(lines: &[Line]) -> Option<usize> {
    let first = lines[0].text.trim();
    match fence(first) {
        Some(marks) => {
            let closes =
                |line: &Line| fence(line.text.trim()) == Some(line.text.trim()) && line.text.contains(marks);
            Some(lines[1..].iter().position(closes)? + 2)
        }
        None if first.starts_with("<!--") => {
            Some(lines.iter().position(|line| line.text.contains("-->"))? + 1)
        }
        None => Some(1),
    }
}

pub(crate) fn fence(line: &str) -> Option<&str> {
    let info = line.trim_start_matches(['`', '~']);
    Some(&line[..line.len() - info.len()]).filter(|marks| marks.len() >= 3 && !info.contains('`'))
}

/// One for each line of a fenced block, with the lines that are indented below it or that close its brackets.
fn shapes(lines: &[Line]) -> Vec<String> {
    let margin = |line: &Line| line.text.len() - line.text.trim_start().len();
    let goes_on = |line: &Line| {
        let own = line.text.trim_start();
        margin(line) > margin(&lines[0])
            || [")", "]", "}", "else", "elif", "except", "finally"].iter().any(|it| own.starts_with(it))
    };
    lines
        .chunk_by(|_, next| goes_on(next))
        .map(|shape| Vec::from_iter(shape.iter().map(|it| it.text)).join("\n"))
        .collect()
}

fn comment(line: &str) -> Result<Kind, String> {
    let inner = line.trim_start_matches("<!--").trim_end_matches("-->").trim().to_lowercase();
    match inner.strip_prefix(FORMAT_COMMENT).map(str::trim) {
        Some(format) if format != FORMAT => Err(format!(
            "This sketch is in format {format}, and this regreen reads {FORMAT}. Upgrade regreen."
        )),
        _ => Ok(Kind::Comment),
    }
}

fn heading(line: &str) -> Kind {
    let title = line.trim_start_matches('#');
    Kind::Heading(line.len() - title.len(), title.trim().into())
}

fn unlisted(line: &str) -> &str {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() < line.len() {
        numbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+'])
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace)).map_or(line, str::trim_start)
}

/// With what follows the colon. A key that is nearly one is an error, since its rule would be lost.
fn setting(line: &str) -> Result<Option<(Key, &str)>, String> {
    let Some((word, after)) = unlisted(line).split_once(':').filter(|(word, _)| word.len() < 30) else {
        return Ok(None);
    };
    let is_bold = word.starts_with(['*', '_']) && !word.ends_with(['*', '_']);
    let after = if is_bold { after.trim_start_matches(['*', '_']) } else { after }.trim();
    let word = word.trim_matches(['*', '_']).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let spellings = KEYS.iter().flat_map(|(key, names)| {
        names.iter().map(|name| (strsim::osa_distance(name, &word), *key, names[0]))
    });
    match spellings.min_by_key(|(distance, ..)| *distance) {
        Some((0, key, _)) => Ok(Some((key, after))),
        Some((distance, _, name)) if distance <= name.len().div_ceil(5) && after.starts_with('`') => {
            Err(format!("`{word}` is no setting, so it would check nothing. Write `{name}`."))
        }
        _ => Ok(None),
    }
}

/// Code in backticks, with a reason after the last if there is one. Names and paths need no backticks.
fn values(key: Key, text: &str) -> Result<Vec<String>, String> {
    if !text.contains('`') && !matches!(key, Key::Forbid | Key::Permit) {
        return Ok(text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect());
    }
    let (mut found, mut rest) = (Vec::new(), text);
    while let Some((between, _)) = rest.split_once('`') {
        if between
            .split(|c: char| c.is_whitespace() || ",;".contains(c))
            .any(|word| !["", "and", "or"].contains(&word))
        {
            return Err(
                "A setting lists code in backticks, with commas between. Give the words a line of their own."
                    .into(),
            );
        }
        let code = rest[between.len()..].trim_start_matches('`');
        let marks = &rest[between.len()..rest.len() - code.len()];
        let (code, after) = code.split_once(marks).ok_or("A backtick is not closed. Close it.")?;
        found.push(code.trim().to_owned());
        rest = after;
    }
    Ok(found)
}
