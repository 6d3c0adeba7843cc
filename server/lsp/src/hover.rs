//! On hover: what a spec says changes and stays, as it last ran, and the clauses that govern a symbol.

use regreen_graph::Kind;
use regreen_sketch::SKETCH;
use regreen_spec::{Outcome, State};
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use crate::commands::SETTLE_ROW;
use crate::documents::{Document, is_ours};
use crate::rows::{self, Row};
use crate::session::Session;
use crate::specs;
use crate::specs::Known;

const MOST_SCENARIOS: usize = 15;
const MOST_LINES: usize = 150;

/// On the name of a test or a function, and on the `Feature:` line of a spec.
pub fn at(session: &Session, document: &Document, position: Position) -> Option<Hover> {
    let units = session.capabilities().units;
    let offset = units.offset(&document.text, position);
    let (sections, range): (Vec<String>, _) = if is_ours(document) {
        let line = document.text.lines().nth(position.line as usize)?;
        let known = Known::of(session, document).filter(|it| {
            it.record.as_ref().is_some_and(|it| line.trim_end().ends_with(&format!(": {}", it.checked.name)))
        })?;
        (vec![states(session, &known)], None)
    } else {
        let named = specs::name_at(document, offset);
        let known = named.iter().flat_map(|(symbol, _)| specs::about(session, document, symbol));
        let specs = known.map(|known| states(session, &known) + &fenced("gherkin", &known.text));
        (
            specs.chain(clauses(session, document, offset)).collect(),
            named.map(|(_, range)| units.range(&document.text, range)),
        )
    };
    let value = Some(sections.join("\n---\n\n")).filter(|value| !value.is_empty())?;
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range,
    })
}

/// Those that govern the definition of the name at a byte.
fn clauses(session: &Session, document: &Document, offset: usize) -> Option<String> {
    let workspace = session.workspace_of(&document.path).ok()?;
    let (sketch, before) = (regreen_api::read_sketch(&workspace.root).ok()??, &document.text[..offset]);
    let (line, column) = (before.split('\n').count(), before.rsplit('\n').next()?.chars().count() + 1);
    let sites =
        session.live.graph().definitions_at(document.path.to_str()?, line as u32, Some(column as u32));
    let sites = sites
        .iter()
        .filter(|(site, _)| !site.is_local && site.kind != Kind::Test)
        .map(|(site, _)| site.symbol);
    let places = sites.filter_map(|it| Some((workspace.relative(it.file().as_ref())?, it.name().to_owned())));
    let clauses =
        sketch.governing(&Vec::from_iter(places.filter(|(path, _)| !regreen_audit::is_test_file(path))));
    let text = Vec::from_iter(clauses.iter().map(|it| &*it.text)).join("\n\n");
    (!clauses.is_empty())
        .then(|| format!("**Governed by** {}\n\n{}", code(SKETCH), fenced("markdown", &text)))
}

fn states(session: &Session, known: &Known) -> String {
    let place = match known.file.strip_prefix(&known.root) {
        Ok(path) => code(&path.to_string_lossy()),
        Err(_) => "a draft".into(),
    };
    let Some(record) = &known.record else {
        return format!("**Spec: approved** ({place}). It has not run on this machine yet.\n\n");
    };
    let checked = &record.checked;
    let stale = known.stale_because(session);
    let mut text = match &stale {
        Some(what) => format!(
            "**Spec: stale** ({place}). {} has changed since it ran; it was {} then.\n\n",
            code(what),
            checked.standing()
        ),
        None => {
            format!("**Spec: {}** ({place}). {}\n\n", checked.standing(), escaped(&checked.detail))
        }
    };
    if stale.is_some() {
        return text;
    }
    let (changing, staying): (Vec<Row>, Vec<Row>) = rows::of(known).into_iter().partition(Row::changes);
    for (title, rows) in [("What changes", changing), ("What stays", staying)] {
        text.extend((!rows.is_empty()).then(|| format!("**{title}**\n\n")));
        for row in rows.iter().take(MOST_SCENARIOS) {
            let has_links = row.is_open() && session.capabilities().shows.links;
            text += &scenario(&row.outcome);
            text.extend(has_links.then(|| links(&row.as_an_argument(known))));
            text += if row.is_accepted { " · accepted\n" } else { "\n" };
        }
        if let more @ 1.. = rows.len().saturating_sub(MOST_SCENARIOS) {
            text += &format!("- and {more} more\n");
        }
        text += "\n";
    }
    text
}

/// The second is the plug-in's own command, which asks for the right result.
fn links(row: &Json) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") }
    };
    let arguments: String =
        regreen_core::secrets::redact(&json!([row]).to_string()).bytes().map(escape).collect();
    format!(
        " · [Accept](command:{SETTLE_ROW}?{arguments}) · [Correct…](command:regreen.correctRow?{arguments})"
    )
}

fn scenario(Outcome { name, now, on_reference, with_patch, generated, .. }: &Outcome) -> String {
    let word = |state: &State| match state {
        State::Passed => "passes",
        State::Failed(_) => "fails",
        State::Broken(_) => "cannot run",
    };
    let how = match now {
        State::Passed => String::new(),
        State::Failed(how) | State::Broken(how) => format!(": {}", code(how)),
    };
    let elsewhere = [(on_reference, "on the earlier code"), (with_patch, "with the patch")].into_iter();
    let elsewhere: String = elsewhere
        .filter_map(|(state, place)| {
            state.as_ref().filter(|state| *state != now).map(|state| format!("; {} {place}", word(state)))
        })
        .collect();
    if *generated {
        let other = match (now, with_patch) {
            (State::Failed(how), _) => format!("; without the patch {}", escaped(how)),
            (_, Some(State::Failed(how))) => format!("; with the patch {}", escaped(how)),
            _ => String::new(),
        };
        return format!("- {}{other} (generated)", code(name));
    }
    format!(
        "- {} {} {}{how}{elsewhere}",
        if *now == State::Passed { '✓' } else { '✗' },
        code(name),
        word(now)
    )
}

/// Delimiters longer than any in the text keep it from becoming Markdown.
fn ticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn code(text: &str) -> String {
    let (ticks, text) = (ticks(text, 1), text.replace(char::is_control, " "));
    let padding = if text.is_empty() || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

fn fenced(language: &str, text: &str) -> String {
    let shown: Vec<&str> =
        text.lines().take(MOST_LINES).chain(text.lines().nth(MOST_LINES).map(|_| "# …")).collect();
    format!("{0}{language}\n{1}\n{0}\n", ticks(text, 3), shown.join("\n"))
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_cannot_leave_its_span_or_its_fence() {
        assert_eq!(code("a`` [x](y)\n# b`"), "``` a`` [x](y) # b` ```");
        assert_eq!(fenced("gherkin", "```\n![x](y)"), "````gherkin\n```\n![x](y)\n````\n");
        assert_eq!(escaped("[x](command:y) <b>"), r"\[x\](command:y) \<b\>");
    }
}
