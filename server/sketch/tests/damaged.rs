//! Rules that are damaged are refused or read, and never end the program.

use regreen_audit::FileChange;
use regreen_sketch::{Case, CaseStatus, Revision, Sketch, Stamp, WrongPatch, breaches};
use regreen_test_utils::survives;

const CLAUSE: &str = "\
## money: Amounts stay exact

- Scope: `shop/billing`, `Cart.total`, `cart.py`
- Anchors: `to_cents`, `VAT_RATE`
- Forbid: `float($X)`, `round(...)`
- Permit: `float(\"inf\")`
- Forbid paths: `shop/generated`

Round once, at the end.

```python
## no heading
```
";
const CASE: &str = "\
Feature: No upper limit
  The discount applies however many items there are.

  Scenario: Thirty items
    When I call `total([10] * 30)`
    Then it returns `270`
";

fn change() -> [FileChange; 1] {
    [FileChange::new(
        "cart.py",
        "def total(x):\n    return x\n",
        "def total(x):\n    return round(float(x))\n",
    )]
}

#[test]
fn a_sketch_can_be_revised_and_applied_whatever_became_of_it() {
    let sample =
        format!("<!-- regreen-sketch: 1 -->\n# Rules\n\n{CLAUSE}\n## tax: Tax comes last\n\nAlways.\n");
    survives(&[&sample], |text| {
        let Ok(sketch) = Sketch::parse(text) else { return false };
        assert_eq!(sketch.text().trim_start_matches('\u{feff}'), text.trim_start_matches('\u{feff}'));
        breaches(&sketch, &change());
        if let Ok(revision) = Revision::towards(&CLAUSE.replace("VAT_RATE", "RATE"), &sketch)
            && let Ok(revised) = Sketch::parse(&revision.made_in(&sketch))
        {
            revision.taken_back(&revised, &[]);
        }
        true
    });
}

#[test]
fn a_damaged_case_is_approved_only_with_its_own_words() {
    let revision = Revision::parse(CLAUSE, "").unwrap();
    let stamp = Stamp { status: CaseStatus::Approved, ..Stamp::default() };
    let sample = Case(&Case(CASE).with_revision(&revision)).stamped(&stamp);
    survives(&[&sample], |text| {
        let case = Case(text);
        let _ = (case.feature(), case.is_as_drafted(), case.was_approved(), case.with_revision(&revision));
        if case.stamp().is_ok_and(|it| it.status == CaseStatus::Approved) {
            assert!(text.contains("270"));
        }
        case.revision().is_ok() && Case(&case.stamped(&stamp)).stamp().is_ok()
    });
}

#[test]
fn a_damaged_wrong_patch_is_refused_or_read() {
    let sample = WrongPatch::of("Round the total", &change()).text();
    survives(&[&sample], |text| WrongPatch::parse(&WrongPatch::with_case(text, Some("limit"))).is_ok());
}
