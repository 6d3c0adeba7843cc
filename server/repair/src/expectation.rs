//! Making a test expect what the code gives today. That is no repair, and is done only when a person asks for it.

use regreen_search::{Candidate, Family, FileEdits, Source};
use regreen_syntax::{Edit, Kind, Node, Role, Style, Tree, apply};
use regreen_trial::{Ending, Error, Failure, Job, Lab, Limits, ObserveRequest, Result, Status, Value};

use crate::baseline::{files_of, job_for};
use crate::diagnosis::diagnose;
use crate::report::{counted, listed};
use crate::selector::file_of;
use crate::{BlastRadius, Gate, Outcome, Patch, Progress, Report, Request};

const MOST_UPDATES: usize = 20;

/// If the report has a patch, it changes only expected values in one file of tests, and the targets pass cold with it.
pub fn update_expectation(request: &Request, progress: &dyn Progress) -> Result<Report> {
    diagnose(request, progress, |diagnosis, report| {
        let (lab, red, cancel) = (diagnosis.setup.lab, diagnosis.setup.red, &request.cancel);
        let path = file_of(&red.targets[0]);
        if files_of(&red.targets).len() > 1 {
            return Err(Error::Usage(format!(
                "Tests are red in {}. Name those of one file.",
                listed(&files_of(&red.targets))
            )));
        }
        let file = lab.snapshot().source(path)?;
        let source = Source::parse(path, file.language, file.text);
        let (mut edits, mut failure) = (Vec::<Edit>::new(), red.failing[0].failure.clone());
        while let Some(failed) = failure.filter(|_| edits.len() < MOST_UPDATES) {
            let now = file.language.parse(apply(source.text(), &edits));
            let Some(edit) = update(&now, path, &failed) else {
                report.message = format!(
                    "The test does not fail on a plain expected value, so it must be updated by hand: {}",
                    failed.headline()
                );
                return Ok(());
            };
            if regreen_secrets::holds_a_secret(&edit.text) {
                report.message = "What the code gives holds a secret, which must not be written into a test. Update it by hand.".into();
                return Ok(());
            }
            edits = regreen_syntax::compose(&edits, &[edit]).unwrap_or_default();
            failure = next_failure(lab, request, &red.targets, path, &apply(source.text(), &edits))?
                .filter(|_| !edits.is_empty());
        }
        let candidate = Candidate {
            files: vec![FileEdits { source, edits }],
            score: 0.0,
            family: Family::Template("expectation"),
            speculative: false,
            undoes: None,
        };
        let (limit, changes) =
            (request.workspace.settings.test_timeout, crate::screening::changes_of(lab, &candidate)?);
        let run = lab.run(
            &Job { changes, only: None, ..job_for(&red.targets) },
            &mut Limits { test: limit, runner: limit },
            cancel,
        )?;
        let is_a_target = |id: &String| {
            red.targets
                .iter()
                .any(|target| crate::selector::function_of(target) == crate::selector::function_of(id))
        };
        let own: Vec<Status> =
            run.results.values().filter(|it| is_a_target(&it.id)).map(|it| it.status).collect();
        if run.ending != Some(Ending::Complete)
            || !own.contains(&Status::Passed)
            || own.iter().any(|status| status.is_red())
        {
            report.message =
                "The test still fails with the values that the code gives, so it must be updated by hand."
                    .into();
            return Ok(());
        }
        let gates =
            vec![Gate::passed("target", format!("{} passed in a fresh process", counted(own.len(), "test")))];
        report.message = format!(
            "This makes {} expect what the code gives now. It is no repair: check that the new values are right.",
            listed(&red.targets)
        );
        report.outcome = Outcome::Updated;
        report.patch = Some(Patch::new(lab, &candidate, gates, BlastRadius::default())?);
        Ok(())
    })
}

fn next_failure(
    lab: &Lab,
    request: &Request,
    tests: &[String],
    path: &str,
    text: &str,
) -> Result<Option<Failure>> {
    lab.require_a_runtime()?;
    let mut worker = lab.worker_on(
        vec![lab.snapshot().change(path, text)?],
        &[path.into()],
        request.seed,
        &request.cancel,
    )?;
    // An instance's id may have changed with its value.
    let collected = worker.collected()?.tests;
    let tests =
        &Vec::from_iter(tests.iter().filter(|id| collected.iter().any(|test| test.id == **id)).cloned());
    let patience = request.workspace.settings.hang_timeout.as_secs_f64();
    let seen = worker.observe(&ObserveRequest {
        tests,
        seconds: 10.0 * patience,
        patience,
        patient: true,
        variables: true,
        in_place: false,
    })?;
    Ok(seen.tests.into_iter().find_map(|test| test.failure.filter(|_| test.status == Status::Failed)))
}

/// The expected value is the side of the comparison that stands as a constant: in the assertion, or else once in the test.
fn update(tree: &Tree, path: &str, failure: &Failure) -> Option<Edit> {
    let step = tree.step_at(failure.frames.iter().rfind(|frame| frame.file == path)?.line)?;
    let ([first, second], style) =
        (<&[Value; 2]>::try_from(&failure.clues.compared[..]).ok()?, Style::of(tree.root()));
    let sides = step.descendants().find_map(|node| match (node.binary(), node.child(Role::Callee)) {
        (Some((left, operator, right)), _) if operator.text() == "==" => Some([left, right]),
        (_, Some(callee))
            if callee.text().contains(".assert")
                && callee.text().ends_with("Equal")
                && !callee.text().contains("Not") =>
        {
            node.arguments().get(..2)?.try_into().ok()
        }
        _ => None,
    })?;
    let sides = sides.map(|side| {
        side.child(Role::Callee)
            .filter(|it| it.text().ends_with("approx"))
            .and_then(|_| side.arguments().first().copied())
            .unwrap_or(side)
    });
    let is_constant = |node: Node| !node.descendants().any(|it| matches!(it.kind(), Kind::Name | Kind::Call));
    let code = |value: &Value| code_of(value, tree, &style);
    let in_the_test = |value: &Value| {
        let (wanted, test) = (code(value)?, step.enclosing(Kind::Function)?);
        // The tree has no nodes for decorators, which is where a parameter's rows are.
        let is_a_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
        let stands_alone = |at: &usize| {
            !test.text()[..*at].ends_with(is_a_word)
                && !test.text()[at + wanted.len()..].starts_with(is_a_word)
        };
        let mut spelt = test.text().match_indices(&wanted).map(|(at, _)| at).filter(stands_alone);
        let start = test.start() + spelt.next().filter(|_| spelt.next().is_none())?;
        Some(start..start + wanted.len())
    };
    let (old, new) = match sides.map(is_constant) {
        [false, true] => (sides[1].range(), first),
        [true, false] => (sides[0].range(), second),
        [false, false] if sides[1].is(Kind::Name) => (in_the_test(second)?, first),
        _ => return None,
    };
    Some(Edit::replace(old, code(new)?))
}

fn code_of(value: &Value, tree: &Tree, style: &Style) -> Option<String> {
    let all = |items: &[Value]| {
        items
            .iter()
            .map(|item| code_of(item, tree, style))
            .collect::<Option<Vec<_>>>()
            .map(|it| it.join(", "))
    };
    Some(match value {
        Value::Null => "None".into(),
        Value::Bool(value) => if *value { "True" } else { "False" }.into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(text) => tree.language().quote(text, style),
        Value::List(items) => format!("[{}]", all(items)?),
        Value::Tuple(items) => format!("({}{})", all(items)?, if items.len() == 1 { "," } else { "" }),
        Value::Opaque(_) => return None,
    })
}
