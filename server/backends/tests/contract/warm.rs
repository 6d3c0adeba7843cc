//! What every worker must do.

use regreen_backend::{
    Batch, CompiledScenario, Control, Distance, Generated, Job, ObserveRequest, Plan, PlannedTest, Scenarios,
    Seeds, Verdict, Worker,
};
use regreen_core::{Observation, Observed, ProbeRequest, Row, Status, Value};

use crate::samples::{BUG, MALFORMED, OVERFITTED, RIGHT, WRONG};
use crate::subject::{AMPLE_SECONDS, Subject};

pub fn observing_shows_the_faulty_line(subject: &Subject, worker: &mut dyn Worker) -> Observation {
    let sample = &subject.sample;
    assert_eq!(worker.collection().tests.len(), if subject.backend.costs().is_streamed() { 2 } else { 0 });
    let observation = observe(worker, &[sample.red.into(), sample.green.into()]);
    let statuses: Vec<_> = observation.tests.iter().map(|test| (test.id.as_str(), test.status)).collect();
    assert_eq!(statuses, [(sample.red, Status::Failed), (sample.green, Status::Passed)]);
    for test in &observation.tests {
        assert!(test.lines[sample.source.0].contains_key(&subject.faulty_line()), "{test:#?}");
    }
    observation
}

pub fn screening_keeps_the_order_of_candidates(
    subject: &Subject,
    worker: &mut dyn Worker,
    seen: &Observation,
) {
    let plan = Plan {
        targets: vec![planned(&seen.tests[0])],
        guards: vec![planned(&seen.tests[1])],
        names: seen.names.clone(),
        modules: seen.modules.clone(),
        ..Plan::default()
    };
    assert_eq!(worker.plan(&plan).unwrap().trouble, None);
    let (candidates, mut verdicts) = ([WRONG, RIGHT, MALFORMED, OVERFITTED], Vec::new());
    // A worker may answer for only the first part of a batch.
    while verdicts.len() < candidates.len() {
        let screened = worker.screen(&subject.batch(&candidates[verdicts.len()..])).unwrap();
        assert_eq!(screened.control, Control::Same);
        assert!(!screened.verdicts.is_empty());
        verdicts.extend(screened.verdicts);
    }
    let failed = Verdict::Failed { progress: 0.0 };
    assert_eq!(verdicts, [failed, Verdict::Passed, Verdict::Invalid, failed]);
    assert!(worker.confirm(&subject.batch(&[RIGHT])).unwrap().passed);
}

pub fn forcing_finds_the_value_that_the_test_wants(subject: &Subject, worker: &mut dyn Worker) {
    let Batch { mut units, mut candidates, .. } = subject.batch(&[ProbeRequest::HOLE]);
    let request = ProbeRequest {
        unit: units.remove(0),
        source: candidates.remove(0).remove(0).1,
        expression: BUG.into(),
        terms: vec!["price".into(), "count".into()],
        condition: false,
    };
    let rows = worker.probe(&request).unwrap();
    let seen = |row: &Row| [&row.terms[..], &[row.was.clone(), Some(row.wanted.clone())]].concat();
    let expected = [[5, 3, 8, 15], [2, 2, 4, 4]].map(|row| row.map(|it| Some(Value::Int(it))));
    assert_eq!(Vec::from_iter(rows.iter().map(seen)), expected);
}

pub fn inputs_tell_candidates_apart(subject: &Subject, worker: &mut dyn Worker) {
    let (tests, files) = (vec![subject.sample.red.into()], vec![subject.sample.source.0.into()]);
    let seeds = Seeds { tests, files, functions: Vec::new(), seconds: AMPLE_SECONDS };
    let inputs = worker.vary(&subject.batch(&[RIGHT]), &seeds).unwrap().remove(0).unwrap();
    let results = worker.evaluate(&subject.batch(&[RIGHT, "count * price", BUG]), &inputs).unwrap();
    let [Some(right), Some(alike), Some(other)] = &results[..] else { panic!("{results:?}") };
    assert_eq!(right.len(), inputs.len());
    assert_eq!(right, alike);
    let own =
        inputs.iter().position(|it| it.distance == Distance::Own).expect("the test's call is among them");
    assert!(
        inputs.iter().any(|it| it.distance == Distance::Near && it.seed == inputs[own].seed),
        "{inputs:?}"
    );
    assert_eq!(inputs[own].test, subject.sample.red);
    let unpatched = Batch { candidates: vec![Vec::new()], ..subject.batch(&[]) };
    let old = worker.evaluate(&unpatched, &inputs).unwrap().remove(0).unwrap();
    assert_eq!(&old, other);
    assert_ne!(old[own], right[own]);
    assert!(right.iter().zip(other).any(|(a, b)| a.is_some() && b.is_some() && a != b), "{results:?}");
}

pub fn a_scenario_fails_on_the_bug(subject: &Subject, worker: &mut dyn Worker) {
    let facts = worker.facts(&[(subject.sample.red, AMPLE_SECONDS)], &[], &[]).unwrap();
    let fact = facts.iter().find(|fact| fact.failure.is_some()).unwrap_or_else(|| panic!("{facts:#?}"));
    let files = subject.test_files();
    let scenarios =
        Scenarios { title: "Totals", files: &files, all: vec![("Three at five", &fact.forms[0])] };
    let compiled = worker.compile(&scenarios).unwrap();
    let id = match &compiled.scenarios[0] {
        CompiledScenario::Test { name, .. } => format!("{}::{name}", compiled.path),
        CompiledScenario::Refused { mistake } => panic!("{mistake:?}"),
    };
    let generated = vec![Generated {
        path: compiled.path,
        text: compiled.text,
        beside: scenarios.beside().into(),
        tests: vec![id.clone()],
        inline_tests: compiled.inline_tests,
    }];
    worker.load(&generated).unwrap();
    assert_eq!(observe(worker, std::slice::from_ref(&id)).tests[0].status, Status::Failed);
    let mended = subject.run(&Job { files, generated, ..subject.job_with(RIGHT) });
    assert_eq!(mended.status(&id), Some(Status::Passed), "{mended:#?}");
}

fn observe(worker: &mut dyn Worker, tests: &[String]) -> Observation {
    let (seconds, patience) = (AMPLE_SECONDS, AMPLE_SECONDS);
    let request =
        ObserveRequest { tests, seconds, patience, patient: true, variables: true, in_place: false };
    worker.observe(&request).unwrap()
}

fn planned(test: &Observed) -> PlannedTest {
    let kind = test.failure.as_ref().map(|failure| failure.kind.clone());
    PlannedTest { id: test.id.clone(), steps: 10_000, seconds: 1.0, kind, line: test.line_reached }
}
