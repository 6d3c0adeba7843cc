//! A cold run: one fresh interpreter, whose modules all the tests share.

use regreen_backend::{Addition, ColdRun, Ending, Grounded, Job, Looked, Run, Standing, Watcher};
use regreen_core::{Cancel, Result};
use regreen_syntax::{Kind, Node, Role};

use super::python::{MOST_STEPS, Sources, Value, imports_in};
use super::suite::Suite;

pub(super) fn run(
    sources: &Sources,
    kind: ColdRun,
    job: &Job,
    watcher: &mut dyn Watcher,
    cancel: &Cancel,
) -> Result<Run> {
    cancel.check()?;
    let mut sources = sources.with(&job.changes);
    job.removed.iter().for_each(|path| sources.remove(path));
    let error = job.changes.iter().find_map(|it| Some((&it.path, sources.syntax_error_in(&it.path)?)));
    if let Some((path, line)) = error {
        let compiled = Some(Err(format!("{path}:{line}: invalid syntax")));
        return Ok(Run { compiled, ending: Some(Ending::Abandoned), ..Run::default() });
    }
    job.generated.iter().for_each(|file| sources.insert_generated(file));

    let (files, only) = match kind {
        ColdRun::WholeSuite => (&[][..], None),
        // As Cargo, Maven and the runners of Node.js do.
        ColdRun::Batched => (&job.files[..], None),
        ColdRun::Streamed => (&job.files[..], job.only.as_ref()),
    };
    let mut suite = Suite::collect(&sources, files);
    let mut collection = suite.collection.clone();
    collection.import_lines.clear();
    let mut tests: Vec<String> = collection.tests.iter().map(|test| test.id.clone()).collect();
    tests.retain(|id| only.is_none_or(|only| only.contains(id)));
    let is_streamed = kind == ColdRun::Streamed;
    tests.extend(job.generated.iter().flat_map(|file| file.tests.clone()));

    let mut run = Run { compiled: Some(Ok(())), collection: Some(collection), ..Run::default() };
    if is_streamed && watcher.saw(&run, None).is_break() {
        return Ok(Run { ending: Some(Ending::Abandoned), ..run });
    }
    for id in &tests {
        cancel.check()?;
        let result = suite.result_of(id, MOST_STEPS);
        run.record(result.clone());
        if is_streamed && watcher.saw(&run, Some(&result)).is_break() {
            return Ok(Run { ending: Some(Ending::Abandoned), ..run });
        }
    }
    if !job.ground.is_empty() {
        let names = job.ground.iter().flat_map(|addition| look_up(&sources, addition)).collect();
        run.grounded = Some(Grounded { names: Some(names), seconds: 0.0 });
    }
    run.ending = Some(Ending::Complete);
    if !is_streamed {
        // It is over, so there is nothing for the watcher to stop.
        let _ = watcher.saw(&run, None);
    }
    Ok(run)
}

/// A name counts as found if anything in its file binds it.
fn look_up(sources: &Sources, addition: &Addition) -> Vec<Looked> {
    let Some(tree) = sources.get(&addition.path) else { return Vec::new() };
    let binds = |node: Node, name: &str| match node.kind() {
        Kind::Import => imports_in(node.text()).iter().any(|it| it.bound() == name || it.name == Some("*")),
        Kind::Function => node.child(Role::Name).is_some_and(|it| it.text() == name),
        _ => node.is_target() && node.text() == name,
    };
    let look = |used: Node| {
        let name = used.text();
        let is_bound = Value::builtin(name).is_some() || tree.root().descendants().any(|it| binds(it, name));
        let (status, why) =
            if is_bound { (Standing::Found, "") } else { (Standing::Missing, "is not defined") };
        Looked { file: addition.path.clone(), line: used.line(), name: name.into(), status, why: why.into() }
    };
    let added = tree.root().descendants().filter(|node| addition.lines.contains(&node.line()));
    added.filter(|node| node.is(Kind::Name) && !node.is_target()).map(look).collect()
}
