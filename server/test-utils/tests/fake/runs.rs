use std::ops::ControlFlow;
use std::time::Duration;

use regreen_backend::{Addition, Ending, Job, Run, Standing, Watcher};
use regreen_core::{Cancel, Status, TestResult};
use regreen_test_utils::{Fake, Fixture};

use crate::{open, run};

const LEAK: &str = "
    # store.py
    seen = []
    # tests/test_store.py
    from store import seen
    def test_adds():
        seen.append(1)
    def test_is_empty():
        assert seen == []
";
const VICTIM: &str = "tests/test_store.py::test_is_empty";

#[test]
fn the_tests_of_one_run_share_their_modules() {
    let (_fixture, backend) = open(LEAK, Fake::default());
    assert_eq!(run(&*backend, &Job::default()).status(VICTIM), Some(Status::Failed));
    assert_eq!(run(&*backend, &Job::only(&[VICTIM.into()])).status(VICTIM), Some(Status::Passed));
}

#[test]
fn a_file_that_does_not_import_is_an_error_of_the_collection() {
    let (_fixture, backend) = open(LEAK, Fake::default());
    let run = run(&*backend, &Job { removed: vec!["store.py".into()], ..Job::default() });
    assert_eq!(run.collection.unwrap().errors["tests/test_store.py"].kind, "ModuleNotFoundError");
}

#[test]
fn a_watcher_can_end_the_run() {
    struct UntilAResult;
    impl Watcher for UntilAResult {
        fn limit(&self, _test: Option<&str>) -> Duration {
            Duration::MAX
        }
        fn saw(&mut self, _run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
            if result.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }
    let (_fixture, backend) = open(LEAK, Fake::default());
    let run = backend.run(&Job::default(), &mut UntilAResult, &Cancel::default()).unwrap();
    assert_eq!((run.results.len(), run.ending), (1, Some(Ending::Abandoned)));
}

#[test]
fn added_names_are_looked_up() {
    let (_fixture, backend) = open(LEAK, Fake::default());
    let changes =
        vec![backend.snapshot().change("store.py", "seen = []\ndef f():\n    return len(sen)\n").unwrap()];
    let ground = vec![Addition { path: "store.py".into(), lines: vec![3], removed: String::new() }];
    let names = run(&*backend, &Job { changes, ground, ..Job::default() }).grounded.unwrap().names.unwrap();
    let standings: Vec<_> = names.iter().map(|it| (it.name.as_str(), it.status)).collect();
    assert_eq!(standings, [("len", Standing::Found), ("sen", Standing::Missing)]);
}

#[test]
fn the_same_history_has_the_same_ids() {
    let history = || {
        let fixture = Fixture::new(LEAK);
        let first = fixture.commit("Begin");
        fixture.replace("store.py", "[]", "[0]");
        [first, fixture.commit("Fill the store")]
    };
    let ids = history();
    assert_ne!(ids[0], ids[1]);
    assert_eq!(ids, history());
}
