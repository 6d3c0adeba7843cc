//! The same project and seed give the same answer, however fast the workers are and however many.

use regreen_backend::ColdRun;
use regreen_test_utils::Fake;
use serde_json::json;

use crate::project::*;

#[track_caller]
fn check(new_project: fn() -> Project) {
    for kind in [ColdRun::Streamed, ColdRun::Batched] {
        let answer_with = |seed: u64| {
            let mut project = new_project();
            project.backend =
                if seed == 0 { Fake::claiming(kind) } else { Fake::claiming(kind).with_jitter(seed) };
            let mut request = project.request(&[]);
            request.workspace.settings.jobs = std::num::NonZero::new(1 + seed as usize);
            let answer = project.run(&request);
            let fields = ["outcome", "patch", "guesses", "question", "confidence", "suspects"];
            json!([fields.map(|it| &answer[it]), &answer["stats"]["tried_by_family"]])
        };
        let first = answer_with(0);
        for seed in 1..4 {
            assert_eq!(answer_with(seed), first, "{kind:?}, jitter {seed}");
        }
    }
}

#[test]
fn a_patch() {
    check(Project::cart);
}

#[test]
fn guesses_and_their_question() {
    check(Project::sizes);
}

#[test]
fn a_patch_of_two_edits() {
    check(|| {
        Project::lib(
            "def least(xs):\n    return max(xs)\ndef double(n):\n    return n + 2\n",
            &["double(5) == 10 and double(7) == 14 and least([3, 1, double(0)]) == 0"],
        )
    });
}
