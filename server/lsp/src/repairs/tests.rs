use regreen_api::Request;
use regreen_core::Cancel;
use regreen_test_utils::{Fake, Fixture};
use tower_lsp::lsp_types::{DocumentChangeOperation, DocumentChanges, OneOf};

use super::view::Status;
use super::*;
use crate::positions::Units;

const CART: &str = "\
def total(prices):
    amount = sum(prices)
    if len(prices) > 10:
        amount *= 0.9
    return amount
";
const TESTS: &str = "\
from cart import total
def test_few():
    assert total([5] * 9) == 45
def test_bulk():
    assert total([5] * 10) == 45
";

struct Editor {
    files: Fixture,
    documents: Documents,
    repairs: Repairs,
    test: TestKey,
}

fn fixed() -> String {
    CART.replace("> 10", ">= 10")
}

impl Editor {
    /// With a confirmed patch on offer, from the job 1, which is still under way.
    fn new() -> Self {
        let files = Fixture::new(&format!("# cart.py\n{}# test_cart.py\n{TESTS}", fixed()));
        files.write("pyproject.toml", "");
        files.commit("Green");
        files.write("cart.py", CART);
        let test = TestKey { file: files.root.join("test_cart.py"), path: vec!["test_bulk".into()] };
        let mut editor = Self { files, test, documents: Documents::default(), repairs: Repairs::default() };
        let place = Place { uri: Url::from_file_path(&editor.test.file).unwrap(), project: editor.project() };
        editor.change(Change::Began { job: 1, place, keeps_offers: false });
        editor.change(editor.found());
        editor
    }

    fn project(&self) -> Project {
        Project { root: self.files.root.clone(), spelled: self.files.root.clone() }
    }

    fn found(&self) -> Change {
        let request =
            Request::new(Arc::new(Fake::default()), self.files.workspace(), Vec::new(), Cancel::default());
        let request =
            Request { cache: self.files.cache.clone(), state: self.files.state.clone(), ..request.unwrap() };
        let inputs = Inputs::of(&request, &self.documents);
        let report = regreen_api::repair(&request, &()).unwrap();
        let offers = Offer::all_in(&report, &self.project(), &inputs, &self.documents);
        let finding = Some(Finding { message: "red".into(), related: Vec::new() });
        Change::Found(Found { job: 1, report: Arc::new(report), is_final: true, finding, offers })
    }

    fn change(&mut self, change: Change) -> Vec<Effect> {
        self.repairs.change(&self.test, change, &self.documents)
    }

    fn type_in(&mut self, name: &str, text: &str) -> Vec<Effect> {
        let path = self.files.root.join(name);
        self.documents.open(Url::from_file_path(&path).unwrap(), 1, text);
        self.repairs.look_again(Some(&path), Author::Anyone, &self.documents)
    }

    fn repair(&self) -> &Repair {
        self.repairs.of(&self.test).unwrap()
    }
}

#[test]
fn undoing_a_patch_brings_back_the_mark_the_cause_and_the_offer() {
    let mut editor = Editor::new();
    assert_eq!(editor.repair().cause().unwrap().line_in(&format!("\n{CART}")), Some(3));
    assert!(matches!(editor.type_in("cart.py", &fixed())[0], Effect::NoteTaken(_)));
    assert_eq!(
        (editor.repair().news(), editor.repair().finding(), editor.repair().cause()),
        ("patch applied", None, None)
    );
    assert!(matches!(editor.type_in("cart.py", CART)[0], Effect::NoteTakenBack(_)));
    assert_eq!(editor.repair().news(), "patch ready");
    assert!(editor.repair().finding().is_some() && editor.repair().cause().is_some());
}

#[test]
fn taking_a_patch_back_keeps_what_was_typed_since() {
    let mut editor = Editor::new();
    editor.type_in("cart.py", &fixed());
    editor.type_in("cart.py", &format!("# typed\n{}", fixed()));
    assert!(editor.repair().headline().starts_with("Applied, and edited since"));
    let edit = editor.repair().applied().unwrap().reversal(&editor.documents, Units::Utf8).unwrap();
    let Some(DocumentChanges::Operations(changes)) = edit.document_changes else { panic!() };
    let [DocumentChangeOperation::Edit(change)] = &changes[..] else { panic!() };
    let [OneOf::Left(edit)] = &change.edits[..] else { panic!() };
    assert_eq!(
        (edit.range.start.line, edit.range.end.line, &*edit.new_text),
        (3, 4, "    if len(prices) > 10:\n")
    );

    editor.type_in("cart.py", &CART.replace("> 10", ">= 12"));
    assert!(editor.repair().applied().unwrap().reversal(&editor.documents, Units::Utf8).is_none());
}

#[test]
fn a_patch_is_stale_while_its_test_differs() {
    let mut editor = Editor::new();
    editor.change(Change::Ended { job: 1 });
    editor.type_in("test_cart.py", &TESTS.replace("10) == 45", "10) == 40"));
    assert_eq!(editor.repair().status(), Status::Stale);
    editor.type_in("test_cart.py", &TESTS.replace('\n', "\r\n"));
    assert_eq!(editor.repair().status(), Status::Ready);
}

#[test]
fn a_new_rule_makes_a_patch_stale_and_one_of_the_users_own_starts_the_repair_again() {
    let mut editor = Editor::new();
    editor.change(Change::Ended { job: 1 });
    editor.files.write(".regreen/specs/new.feature", "Feature: New\n");
    let starts_again = |effects: Vec<Effect>| effects.iter().any(|it| matches!(it, Effect::RepairAgain(..)));
    assert!(!starts_again(editor.repairs.look_again(None, Author::Anyone, &editor.documents)));
    assert_eq!(editor.repair().status(), Status::Stale);
    assert!(starts_again(editor.repairs.look_again(None, Author::UserOnPurpose, &editor.documents)));
    assert!(editor.repair().offers.is_empty() && editor.repair().report.confidence.is_none());
}

#[test]
fn a_job_cannot_bring_back_what_the_user_has_declined() {
    let mut editor = Editor::new();
    assert!(editor.change(Change::Dismissed).iter().any(|it| matches!(it, Effect::Cancel(1))));
    assert!(editor.change(editor.found()).is_empty());
    assert_eq!(Vec::from_iter(editor.repair().actions().into_iter().map(|it| it.title)), ["Repair again"]);
}

#[test]
fn a_repair_of_the_patched_code_ends_when_the_patch_is_taken_back() {
    let mut editor = Editor::new();
    editor.type_in("cart.py", &fixed());
    let place = editor.repair().place.clone().unwrap();
    editor.change(Change::Began { job: 2, place, keeps_offers: false });
    assert!(editor.type_in("cart.py", CART).iter().any(|it| matches!(it, Effect::Cancel(2))));
    assert!(editor.repair().finding().is_some());
}
