//! What ranks the suspects.

use serde_json::{Value as Json, json};

use crate::project::*;

fn pipeline() -> Project {
    Project::new(
        r#"
        # pipeline.py
        def clean(text):
            return text.strip()

        def split(text):
            return text.split(",")

        def count(words):
            return len(words)

        def size(text):
            return count(split(clean(text)))
        # test_pipeline.py
        from pipeline import size

        def test_size():
            assert size('a,b') == 2
        "#,
    )
}

fn suspects(project: &Project) -> Vec<Json> {
    let answer = Answer::of(regreen_api::locate(&project.request(&[]), &()).unwrap(), project);
    let found = items(&answer["suspects"]).to_vec();
    assert!(found.iter().all(|it| !items(&it["reasons"]).is_empty()));
    found
}

#[test]
fn of_equally_covered_functions_the_one_nearest_the_failing_line_is_first() {
    let project = pipeline();
    project.replace("pipeline.py", "len(words)", "len(words) + 1");
    let found = suspects(&project);
    assert_eq!(found[0]["symbol"], "size");
    assert_says(&found[0]["reasons"], "used by the failing line");
    assert_eq!(found.len(), 4);
    for other in &found[1..] {
        assert!(other["score"].as_f64() < found[0]["score"].as_f64());
        assert_says(&other["reasons"], "used by size");
    }
}

#[test]
fn an_uncommitted_edit_comes_before_a_commit_and_that_before_the_rest() {
    let project = pipeline();
    project.commit("Change");
    project.replace("pipeline.py", "strip()", "strip(' ')");
    let commit = project.commit("Change");
    project.replace("pipeline.py", r#"",""#, r#"";""#);
    let found = suspects(&project);
    assert_eq!([&found[0]["symbol"], &found[0]["reasons"][0]], ["split", "changed in an uncommitted edit"]);
    assert_eq!(found[1]["symbol"], "clean");
    assert_says(&found[1]["reasons"][0], &format!("changed in commit {}", &commit[..7]));
}

#[test]
fn an_edit_from_before_the_last_pass_is_not_blamed() {
    let project = pipeline();
    project.commit("Change");
    project.replace("pipeline.py", "strip()", "strip(' ')");
    project.repair(&[]).is("already_green");
    project.replace("pipeline.py", "len(words)", "len(words[0])");
    let found = suspects(&project);
    assert_eq!(found[0]["symbol"], "count");
    assert_eq!(found[0]["reasons"][0], "changed in an uncommitted edit, since the test last passed");
    assert!(!json!(found[1..]).to_string().contains("changed"));
}

#[test]
fn without_git_the_last_pass_still_shows_what_changed() {
    let project = pipeline();
    project.repair(&[]).is("already_green");
    project.replace("pipeline.py", r#"text.split(",")"#, "[text.upper()]");
    assert_eq!(suspects(&project)[0]["reasons"][0], "changed since the test last passed");
    assert_says(
        &project.repair(&[]).is("repaired")["patch"]["summary"],
        "Undo a change made since the test last passed",
    );
}

#[test]
fn a_constant_is_found_through_aliases_and_other_constants_and_not_by_spelling() {
    let project = Project::new(
        "
        # units.py
        MINUTE = 61
        TABLE = {'hour': 60 * MINUTE}
        # decoy.py
        SECONDS = 1
        MINUTE = 2
        # clock.py
        import decoy
        from units import TABLE as SECONDS

        def seconds(unit):
            return SECONDS[unit]
        # test_clock.py
        from clock import seconds

        def test_hour():
            assert seconds('hour') == 3600
        ",
    );
    let found: Json = suspects(&project)[1..].iter().map(|it| json!([it["file"], it["reasons"]])).collect();
    let wanted =
        [("units.py", ["sets TABLE, which seconds reads"]), ("units.py", ["sets MINUTE, which TABLE reads"])];
    assert_eq!(found, json!(wanted));
}

#[test]
fn of_functions_that_a_test_reaches_alike_the_one_in_its_name_is_first() {
    for (title, function) in [("cleaning_keeps_commas", "clean"), ("counting_words", "count")] {
        let project = pipeline();
        project.replace("test_pipeline.py", "test_size", &format!("test_{title}"));
        project.replace("test_pipeline.py", "== 2", "== 3");
        project.replace(
            "pipeline.py",
            "def split(text):\n",
            &format!("def split(text):\n{}", "    a = 1\n".repeat(25)),
        );
        let found = suspects(&project);
        assert_eq!(found.iter().find(|it| it["symbol"] != "size").unwrap()["symbol"], function);
    }
}
