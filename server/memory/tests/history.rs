use std::path::Path;

use regreen_memory::{Applied, Fate, History, KeptPatch, Run};

fn open(state: &Path, root: &str) -> History {
    History::open(state, Path::new(root)).unwrap()
}

#[test]
fn writers_that_start_together_lose_no_run() {
    let state = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..25).for_each(|_| _ = open(state.path(), "/a").record(&Run::default(), &[], &[]).unwrap())
            });
        }
    });
    assert_eq!(open(state.path(), "/a").runs(1000).unwrap().len(), 100);
    assert!(open(state.path(), "/b").runs(1000).unwrap().is_empty());
}

#[test]
fn the_oldest_runs_go_when_there_are_too_many_or_they_are_too_large() {
    let state = tempfile::tempdir().unwrap();
    let history = open(state.path(), "/a");
    (0..510).for_each(|_| _ = history.record(&Run::default(), &[], &[]).unwrap());
    assert_eq!(history.runs(1000).unwrap().last().unwrap().id, 11);
    let large = [Applied { path: "a.py".into(), before: None, after: vec![0; 8 << 20] }];
    for _ in 0..14 {
        history
            .take(history.record(&Run::default(), &[], &[]).unwrap(), &KeptPatch::default(), &large)
            .unwrap();
    }
    assert!(std::fs::metadata(state.path().join("history.sqlite")).unwrap().len() < 80 << 20);
    assert_eq!(history.last_applied().unwrap().unwrap().0, 524);
}

#[test]
fn a_patch_counts_for_its_family_until_it_is_rejected() {
    let state = tempfile::tempdir().unwrap();
    let history = open(state.path(), "/a");
    let id = history.record(&Run::default(), &[], &[("flaky", "t")]).unwrap();
    let patch = KeptPatch { family: "operator".into(), fingerprint: "f".into(), ..KeptPatch::default() };
    history.take(id, &patch, &[]).unwrap();
    assert_eq!(history.experience().unwrap().taken["operator"], 1);
    history.settle(id, Some(Fate::Rejected)).unwrap();
    let experience = history.experience().unwrap();
    assert!(
        experience.taken.is_empty()
            && experience.rejected["f"] == id
            && experience.values_of("flaky").eq(["t"])
    );
}
