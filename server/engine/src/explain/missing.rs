//! A test of a function that does not exist yet: where it belongs, and what it takes.

use regreen_backend::conventions::{homes_of, signature};
use regreen_core::file_of;
use regreen_search::tokens;
use regreen_syntax::{Kind, Node, Role};

use crate::reproduce::{Red, Sources};
use crate::snapshot::Project;

/// How much of its spelling a name shares with one that is a slip for it.
const ALIKE: f64 = 0.7;

/// A sentence, if the failure is for a name that a test calls and that nothing defines.
pub(crate) fn missing_definition(project: &Project, red: &Red, sources: &Sources) -> Option<String> {
    let (snapshot, failure) = (project.backend.snapshot(), red.failing[0].failure.as_ref()?);
    let name =
        failure.clues.missing_name.as_ref().filter(|it| project.index().graph.definitions(it).is_empty())?;
    let frames = failure.frames.iter().map(|it| &*it.file);
    let mut tests = [file_of(&red.targets[0])].into_iter().chain(frames).filter_map(|it| snapshot.parsed(it));
    let test = tests.find(|it| it.tree.root().descendants().any(|it| is_a_call_of(it, name)))?;
    let call = test.tree.root().descendants().find(|it| is_a_call_of(*it, name))?;

    let receiver = call.child(Role::Callee)?.child(Role::Object);
    let class = receiver.and_then(|it| class_of(project, it));
    let imports =
        test.tree.root().children().filter(|it| it.is(Kind::Import) || it.text().contains("require("));
    let wanted = receiver.map_or(&**name, Node::text);
    let import = imports.map(Node::text).find(|it| tokens(it).contains(&wanted));
    let paths = Vec::from_iter(snapshot.files().map(|it| it.0).filter(|it| sources.may_patch(it)));
    let home = match &class {
        Some((class, file)) => format!("`{class}` in {file}"),
        None => homes_of(&test.path, import, &paths)?.to_owned(),
    };
    let parameters = Vec::from_iter((1..).zip(call.arguments()).map(|(at, it)| (parameter_name(it, at), it)));
    let signature = signature(&test.path, name, &parameters, class.is_some());
    Some(format!(
        "The test needs `{name}`, which does not exist yet. It belongs in {home}, as `{signature}`."
    ))
}

/// Whether no edit to the code that there is could help: nothing is called anything like the missing definition.
pub(crate) fn awaits_a_definition(project: &Project, red: &Red, sources: &Sources) -> bool {
    let Some(failure) = &red.failing[0].failure else { return false };
    let is_alike = |word: &str| {
        failure
            .clues
            .missing_name
            .as_ref()
            .is_some_and(|it| strsim::normalized_damerau_levenshtein(it, word) > ALIKE)
    };
    let index = project.index();
    let files = project.backend.snapshot().files().map(|it| it.0).filter(|it| sources.may_patch(it));
    let mut defined = files.flat_map(|it| index.graph.sites_in(&index.absolute(it)));
    missing_definition(project, red, sources).is_some()
        && failure.clues.spellings.is_empty()
        && failure.frames.last().is_none_or(|it| !sources.may_patch(&it.file))
        && failure.clues.library.is_none()
        && !defined.any(|it| is_alike(it.symbol.name().rsplit('.').next().unwrap_or_default()))
}

fn is_a_call_of(node: Node, name: &str) -> bool {
    let callee = node.child(Role::Callee).filter(|_| node.is(Kind::Call));
    callee.is_some_and(|it| it.child(Role::Name).unwrap_or(it).text() == name)
}

/// The project's class that a receiver is, or is made of, with its file.
fn class_of(project: &Project, receiver: Node) -> Option<(String, String)> {
    let is_its_value = |it: &Node| {
        it.is(Kind::Assign) && it.child(Role::Target).is_some_and(|it| it.text() == receiver.text())
    };
    let assigned = receiver.tree().root().descendants().filter(is_its_value).last();
    let index = project.index();
    tokens(assigned.unwrap_or(receiver).text())
        .into_iter()
        .filter(|it| it.starts_with(char::is_uppercase))
        .find_map(|word| {
            let sites = index.graph.definitions(word);
            let site = sites
                .iter()
                .find(|it| matches!(it.kind, regreen_graph::Kind::Class | regreen_graph::Kind::Type))?;
            Some((word.to_owned(), index.relative(site.symbol.file())?.to_owned()))
        })
}

fn parameter_name(argument: Node, position: usize) -> String {
    let named = match argument.kind() {
        Kind::Name => Some(argument),
        Kind::NamedArgument | Kind::Member => argument.child(Role::Name),
        _ => None,
    };
    let kind = match argument.kind() {
        Kind::Text => "text",
        Kind::Number => "number",
        Kind::List => "items",
        _ => "value",
    };
    let is_alone = argument
        .parent()
        .is_none_or(|it| it.children().filter(|it| it.kind() == argument.kind()).count() == 1);
    named.map_or_else(
        || if is_alone { kind.into() } else { format!("{kind}{position}") },
        |it| it.text().into(),
    )
}
