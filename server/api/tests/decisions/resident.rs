//! What a resident session reruns after a change, and what it repairs.

use std::sync::Mutex;

use regreen_api::{Check, Foresight, Resident};
use regreen_backend::ColdRun;
use regreen_test_utils::Fake;

use crate::project::*;

const TAX: &str = "def rate():\n    return 20\n";

/// Green, with no repository, and checked once.
fn shop() -> (Project, Resident) {
    let (project, mut resident) = (Project::cart(), Resident::default());
    project.with("cart.py", &fixed_cart()).with("tax.py", TAX);
    project.write("tests/test_tax.py", "from tax import rate\ndef test_rate():\n    assert rate() == 20\n");
    let first = check(&project, &mut resident);
    assert_eq!((first.ran, first.total, first.red.len()), (4, 4, 0));
    (project, resident)
}

#[track_caller]
fn check(project: &Project, resident: &mut Resident) -> Check {
    resident.check(&project.request(&[]), &drop).unwrap().expect("something has changed")
}

fn red(check: &Check) -> Vec<&str> {
    check.red.iter().map(|it| &*it.id).collect()
}

#[test]
fn only_what_a_change_can_reach_runs_again() {
    let (project, mut resident) = shop();
    project.write("tax.py", &TAX.replace("20", "10 + 10"));
    let after = check(&project, &mut resident);
    assert_eq!((after.ran, after.total, after.is_complete), (1, 4, true));
    assert_eq!(after.changed, ["tax.py"]);
}

#[test]
fn the_same_text_a_document_or_an_ignored_log_runs_nothing() {
    let (project, mut resident) = shop();
    project.write(".gitignore", "*.log\n");
    project.with("tax.py", TAX).with("README.md", "A shop.\n").with("server.log", "GET /\n");
    assert!(resident.check(&project.request(&[]), &drop).unwrap().is_none());
}

#[test]
fn data_and_code_that_nothing_imports_could_reach_any_test() {
    for (path, text) in [("rates.json", "[20]"), ("routes.py", "from tax import rate\n")] {
        let (project, mut resident) = shop();
        project.write(path, text);
        assert_eq!(check(&project, &mut resident).ran, 4, "{path}");
        project.write("tax.py", &TAX.replace("20", "10 + 10"));
        assert_eq!(check(&project, &mut resident).ran, if path == "routes.py" { 4 } else { 1 });
    }
}

#[test]
fn a_use_that_the_change_has_broken_is_still_reached() {
    let (project, mut resident) = shop();
    project.write("tax.py", &TAX.replace("rate", "share"));
    let broken = check(&project, &mut resident);
    assert_eq!((red(&broken), broken.repairs.len()), (vec!["tests/test_tax.py"], 1));
    project.write("tax.py", TAX);
    let mended = check(&project, &mut resident);
    assert_eq!((red(&mended), mended.total), (vec![], 4));
}

#[test]
fn a_slip_is_repaired_from_the_last_green_state() {
    let (project, mut resident) = shop();
    project.write("cart.py", CART);
    let after = check(&project, &mut resident);
    assert_eq!(red(&after), [BULK]);
    let answer = project.run(&after.repairs[0]).is("repaired");
    assert_eq!((answer.added(), &answer["stats"]["candidates_tried"]), (FIX.to_vec(), &1.into()));
    assert_says(&answer.gate("suite")["detail"], "4 tests passed");
    project.write("cart.py", &fixed_cart());
    assert_eq!(check(&project, &mut resident).turned_green, [BULK]);
}

#[test]
fn what_was_red_from_the_start_is_repaired_only_once_it_has_been_green() {
    let (project, mut resident) = (Project::cart(), Resident::default());
    for (text, repairs) in
        [(CART.into(), 0), (CART.replace("0.9", "9 / 10"), 0), (fixed_cart(), 0), (CART.into(), 1)]
    {
        project.write("cart.py", &text);
        assert_eq!(check(&project, &mut resident).repairs.len(), repairs, "{text}");
    }
}

#[test]
fn a_result_that_is_out_of_date_excuses_no_patch() {
    let (project, mut resident) = shop();
    project.write("cart.py", CART);
    project.write(
        "tests/test_ten.py",
        "from cart import total\ndef test_ten():\n    assert total([5] * 10) == 51\n",
    );
    let mut request = check(&project, &mut resident).repairs.remove(0);
    request.selectors = project.request(&[BULK]).selectors;
    // Now it passes without the patch, and fails with it.
    project.replace("tests/test_ten.py", "51", "50");
    assert!(project.run(&request)["patch"].is_null());
}

#[test]
fn a_check_that_is_cancelled_loses_no_change() {
    let (project, mut resident) = shop();
    project.write("cart.py", CART);
    let request = project.request(&[]);
    request.cancel.cancel();
    assert!(resident.check(&request, &drop).is_err());
    assert_eq!(red(&check(&project, &mut resident)), [BULK]);
}

#[test]
fn a_red_test_that_is_deleted_is_not_passed_over() {
    let (project, mut resident) = shop();
    project.write("tax.py", &TAX.replace("20", "21"));
    check(&project, &mut resident);
    project.write("tests/test_tax.py", "def test_other():\n    assert True\n");
    let after = check(&project, &mut resident);
    assert_eq!((red(&after), after.no_longer_run.join(" ")), (vec![], "tests/test_tax.py::test_rate".into()));
}

/// With no waiting worker, since its runner builds.
fn built(mut project: Project) -> (Project, Resident) {
    project.backend = Fake::claiming(ColdRun::Batched);
    let mut resident = Resident::default();
    assert_eq!(red(&check(&project, &mut resident)), [""; 0]);
    (project, resident)
}

/// And the diffs that it showed early.
fn check_and_listen(project: &Project, resident: &mut Resident) -> (Check, Vec<String>) {
    let shown = Mutex::new(Vec::new());
    let tell = |it: Foresight| shown.lock().unwrap().push(it.patch.diff());
    (resident.check(&project.request(&[]), &tell).unwrap().unwrap(), shown.into_inner().unwrap())
}

#[test]
fn with_no_worker_the_way_back_is_shown_once_a_test_is_red_and_keeps_earlier_saves() {
    let project = Project::cart();
    project.write("cart.py", &fixed_cart());
    let (project, mut resident) = built(project);
    project.write("cart.py", &fixed_cart().replace("0.9", "0.90"));
    assert_eq!(check_and_listen(&project, &mut resident).1, [""; 0]);
    project.write("cart.py", &CART.replace("0.9", "0.90"));
    let (after, shown) = check_and_listen(&project, &mut resident);
    let answer = project.run(&after.repairs[0]).is("repaired");
    assert_eq!(answer.added(), FIX);
    assert_eq!(shown, [answer["patch"]["diff"].as_str().unwrap()]);
}

#[test]
fn a_save_with_a_harmless_edit_beside_its_slip_is_not_taken_back_whole() {
    let project = Project::cart();
    project.write("cart.py", &fixed_cart());
    let (project, mut resident) = built(project);
    project.write("cart.py", &CART.replace("0.9", "0.90"));
    let (after, shown) = check_and_listen(&project, &mut resident);
    assert_eq!((shown.len(), project.run(&after.repairs[0]).is("repaired").added()), (0, FIX.to_vec()));
}

#[test]
fn a_test_that_is_red_only_for_running_without_another_file_gets_no_patch() {
    let (project, mut resident) = built(Project::new(
        "# state.py\nseen = []\n# tax.py\ndef rate():\n    return 20\n\
         # tests/test_a.py\nfrom state import seen\ndef test_a():\n    seen.append(1)\n    assert seen\n\
         # tests/test_b.py\nfrom state import seen\nfrom tax import rate\ndef test_b():\n    assert seen and rate() > 0\n",
    ));
    project.write("tax.py", &TAX.replace("20", "21"));
    let after = check(&project, &mut resident);
    assert_eq!(red(&after), ["tests/test_b.py::test_b"]);
    assert!(project.run(&after.repairs[0])["patch"].is_null());
}

#[test]
fn a_run_that_was_begun_ahead_does_not_stand_for_files_that_have_changed_since() {
    let (project, mut resident) = shop();
    project.write("cart.py", CART);
    let after = check(&project, &mut resident);
    project.write(
        "tests/test_ten.py",
        "from cart import total\ndef test_ten():\n    assert total([5] * 10) == 50\n",
    );
    assert!(project.run(&after.repairs[0])["patch"].is_null());
}
