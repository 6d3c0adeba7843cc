//! A feature that is damaged is refused by a line that it has, or read.

use regreen_spec::{Spec, is_gherkin, scenarios_in, with_usual_headings};
use regreen_test_utils::survives;

const ENGLISH: &str = r#"# regreen-spec: 1
@slow
Feature: Bulk discount
  Ten items get 10% off.

  Background:
    Given `from cart import total`

  Rule: Sizes
    @reproduces
    Scenario Outline: <n> items
      Given this order
        ```python
        prices = [5] * <n>
        ```
      When I call `total(prices)`
      Then it returns `{"sum": <sum>, "id": 1}`
      But not `50`
      And only `sum` matter
      And `result` holds

      Examples:
        | n  | sum      |
        | 10 | 45 \| 0  |
"#;
const FRENCH: &str = "# language: fr\nFonctionnalité: Remise\n  Scénario: Rien\n    Quand I call `total(None)`\n    Alors it raises `TypeError`\n";

#[test]
fn a_damaged_feature_is_refused_by_line_or_has_a_scenario() {
    survives(&[ENGLISH, FRENCH], |text| {
        let _ = (scenarios_in(text), is_gherkin(text), with_usual_headings(text));
        match Spec::parse(text) {
            Ok(spec) => drop(spec.doubts()),
            Err(problems) => {
                let lines = 1..=text.split(['\n', '\r']).count() as u32;
                assert!(!problems.is_empty() && problems.iter().all(|it| lines.contains(&it.line)));
                return false;
            }
        }
        true
    });
}
