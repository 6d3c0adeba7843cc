//! Features as people write them.

use regreen_core::Action;
use regreen_spec::{Role, Spec, scenarios_in};

/// Each scenario as `name: verb code; …`.
fn read(text: &str) -> Vec<String> {
    let step = |action: &Action| format!("{:?} {}", action.verb, action.code);
    let scenarios = Spec::parse(text).unwrap().scenarios.into_iter();
    scenarios
        .map(|it| format!("{}: {}", it.name, it.actions.iter().map(step).collect::<Vec<_>>().join("; ")))
        .collect()
}

#[track_caller]
fn refuses(text: &str, line: u32, words: &str) {
    let problems = Spec::parse(text).unwrap_err();
    assert!(problems[0].line == line && problems[0].message.contains(words), "{problems:?}");
}

const CALL: &str = "Feature: F\n  Scenario: S\n    When I call `f()`\n";

#[test]
fn another_language_has_its_own_keywords() {
    let text = "# language: fr\nFonctionnalité: Remise\n  Contexte:\n    Étant donné que `import a`\n    Et que `import b`\n\
        \x20 Plan du scénario: <n> articles\n    Lorsqu'on compte\n      \"\"\"\n      f(<n>)\n      \"\"\"\n    Alors it returns `1`\n\
        \x20   Mais `result` holds\n    Exemples:\n      | n |\n      | 9 |\n";
    assert_eq!(
        read(text),
        ["9 articles: Given import a; Given import b; When f(9); Returns 1; Holds result"]
    );
    let text = "# language: sv\nEgenskap: F\n Abstrakt Scenario: S\n  Så `<a>` holds\n  Exempel:\n   | a |\n   | b |\n";
    assert_eq!(read(text), ["S [b]: Holds b"]);
    refuses("# language: xx\nFeature: F\n", 1, "no language `xx`");
}

#[test]
fn cells_have_cucumbers_escapes() {
    let text = "Feature: F\n Scenario Outline: S\n  When I call `f(<a>)`\n  Then it returns `<b>`\n  Examples:\n\
        \x20  | a | b |\n   | 'x\\|y' | r'\\d\\\\' |\n";
    assert_eq!(read(text), [r"S ['x|y', r'\d\']: When f('x|y'); Returns r'\d\'"]);
}

#[test]
fn doc_strings_take_either_fence_and_a_media_type() {
    let text = "Feature: F\n Scenario: S\n  Given a function\n   ```python\n   def f():\n       # \"\"\" \\`\\`\\`\n\n       return 1\n   ```\n\
        \x20 When it is called\n   \"\"\"text/x-python\n   f()\n   \"\"\"\n  Then it returns:\n   \"\"\"\n   1\n   \"\"\"\n";
    assert_eq!(read(text), ["S: Given def f():\n    # \"\"\" ```\n\n    return 1; When f(); Returns 1"]);
}

#[test]
fn a_ragged_table_is_reported_by_line_whichever_way_it_is_ragged() {
    let outline =
        format!("{CALL}    Then it returns `<a>`\n    Examples:\n      | a | b |\n      | 1 | 2 |\n");
    refuses(&format!("{outline}      | 1 |\n"), 8, "ragged");
    refuses(&format!("{outline}      | 1 | 2 | 3 |\n"), 8, "ragged");
}

#[test]
fn no_scenario_is_dropped_silently() {
    refuses(
        "Feature: F\n  Scenaro: S\n    When I call `f()`\n    Then it returns `1`\n",
        3,
        "in no scenario",
    );
    refuses(&format!("{CALL}    Then it returns `1`\n  Scenaro: T\n"), 5, "Expected a step");
    refuses(&format!("{CALL}    Then it returns `<a>`\n    Examples:\n      | a |\n"), 2, "no rows");
    refuses("Feature: F\n  Scenario: S\n    Given\u{a0}`a = 1`\n    Then `a` holds\n", 3, "as a description");
    refuses(CALL, 2, "checks nothing");
    refuses(&format!("{CALL}    Then this\n      \"\"\"\n      x\n  Scenario: T\n"), 5, "never ends");
    refuses("Feature: F\n", 1, "no scenario");
    refuses("", 1, "no feature");
    refuses("Feature: F\n<<<<<<< HEAD\n", 2, "merge conflict");
}

#[test]
fn every_unknown_step_is_reported() {
    let problems = Spec::parse(&format!("{CALL}    Then it sparkles\n    And it is `1`\n")).unwrap_err();
    assert_eq!(problems.iter().map(|problem| problem.line).collect::<Vec<_>>(), [4, 5]);
    assert!(problems[0].message.contains("it returns `CODE`"));
    refuses("Feature: F\n Scenario: S\n  Then it returns `1`\n", 3, "Nothing was called");
}

#[test]
fn rules_add_their_background_and_tags() {
    let text = "Feature: F\n Background:\n  Given `a`\n @preserves\n Rule: R\n  Background:\n   * `b`\n  Example: S\n   When I call `f()`\n\
        \x20  * I call `g()`\n   Then `c` holds\n Rule: Q\n  Scenario: T\n   Then `d` holds\n";
    assert_eq!(read(text), ["S: Given a; Given b; When f(); When g(); Holds c", "T: Given a; Holds d"]);
    let roles: Vec<_> = Spec::parse(text).unwrap().scenarios.iter().map(|it| it.role).collect();
    assert_eq!(roles, [Some(Role::Preserves), None]);
}

#[test]
fn a_file_as_windows_saves_it_reads_the_same() {
    let text = format!("{CALL}    Then it is\n      \"\"\"\n      a\n      b\n      \"\"\"\n");
    assert_eq!(read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), read(&text));
}

#[test]
fn a_later_format_and_a_huge_file_are_refused() {
    refuses(&format!("# regreen-spec: 2\n{CALL}"), 1, "Upgrade regreen");
    refuses(&"#\n".repeat(20_000), 1, "Split it");
}

#[test]
fn code_that_is_not_python_is_doubted() {
    let spec = Spec::parse(&format!("{CALL}    Then it returns `(1,`\n")).unwrap();
    assert_eq!(spec.doubts().iter().map(|doubt| doubt.line).collect::<Vec<_>>(), [4]);
}

#[test]
fn a_scenario_reaches_from_its_tags_to_its_last_row() {
    let text = "Feature: F\n\n  @slow\n  Scenario Outline: A\n    Given <x>\n    Examples:\n      | x |\n      | 1 |\n\n  Scenario: B";
    let items = scenarios_in(text).unwrap();
    assert_eq!(
        items.iter().map(|it| (&*it.path[0], it.lines.clone())).collect::<Vec<_>>(),
        [("A", 3..=8), ("B", 10..=10)]
    );
    assert_eq!(&text[items[1].name_range.clone()], "Scenario: B");
}
