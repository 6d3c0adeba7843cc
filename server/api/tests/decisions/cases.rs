//! Which approved cases a patch meets, and when.

use regreen_api::{Archive, json};

use crate::project::*;

/// Gives the case's id.
fn approve(project: &Project, name: &str, import: &str, call: &str, result: &str) -> String {
    let file = project.cache.join(format!("{name}.feature"));
    let steps = format!("Given `{import}`\n    When I call `{call}`\n    Then it returns `{result}`");
    std::fs::write(&file, format!("Feature: Bulk\n\n  Scenario: {call}\n    {steps}\n")).unwrap();
    let request = project.request(&[]);
    let archive = Archive(&request);
    archive.approve(&archive.add(&file, None).unwrap()).unwrap().id
}

fn regression_set(project: &Project) -> Vec<String> {
    let stored = Archive(&project.request(&[])).stored().unwrap();
    let chosen = stored.cases.iter().filter(|case| json::case_fields(case)["regression"] == true);
    chosen.map(|case| case.id.clone()).collect()
}

#[test]
fn a_case_that_catches_a_patch_joins_the_set_and_curation_keeps_few() {
    let project = Project::cart();
    project.write("cart.py", &fixed_cart());
    let case_of = |size: u32| {
        let (call, result) = (format!("total([10] * {size})"), (9 * size).to_string());
        (approve(&project, &format!("of{size}"), "from cart import total", &call, &result), size)
    };
    let sizes: Vec<(String, u32)> = (21..33).map(case_of).collect();
    let chosen = |project: &Project| {
        let set = regression_set(project);
        Vec::from_iter(sizes.iter().filter(|(id, _)| set.contains(id)).map(|(_, size)| *size))
    };
    assert_eq!(chosen(&project), [32]);
    for wrong in
        ["not in list(range(10)) + [23, 27]", "not in list(range(10)) + [25, 27]", "in range(10, 32)"]
    {
        assert_eq!(project.gate("cart.py", ">= 10", wrong).gate("regression-set")["status"], "failed");
    }
    assert_eq!(chosen(&project), [23, 25, 32]);
    assert!(!project.root.join(".regreen/wrong").exists());

    let curation = Archive(&project.request(&[])).curate().unwrap();
    assert_eq!((curation.rejected, curation.escaped.len(), curation.stale.len()), (3, 0, 0));
    Archive(&project.request(&[])).pin(&sizes[0].0, true).unwrap();
    std::fs::remove_dir_all(&project.state).unwrap();
    assert_eq!(chosen(&project), [21, 27, 32]);
    Archive(&project.request(&[])).reject(&sizes[11].0).unwrap();
    assert_eq!(Archive(&project.request(&[])).curate().unwrap().escaped.len(), 1);
}

#[test]
fn the_winner_is_held_to_the_whole_archive() {
    let project = Project::sizes();
    project.write(
        "lib.py",
        "def span(low, high):\n    if low > high:\n        return 0\n    return high - low\n",
    );
    // It passes today and with the product, and fails with the sum, which the search tries first.
    let outside = approve(&project, "outside", "from lib import span", "span(-1, -0.5)", "0.5");
    for low in 1..10 {
        approve(&project, &format!("other{low}"), "from lib import span", &format!("span({low}, 0)"), "0");
    }
    assert!(!regression_set(&project).contains(&outside));
    let answer = project.repair(&[]).is("repaired");
    assert_eq!(answer.added(), ["return high * low"]);
    assert_says(answer.gate("regression-set"), "10 scenarios");
    assert!(regression_set(&project).contains(&outside));
}
