//! What a plug-in hears beyond LSP, if it says that it shows it.

use std::path::Path;

use regreen_api::{FilePatch, Review, json};
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::Url;
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::Request;

use crate::repairs::{Kind, Offer, Open, Repair, shown};
use crate::session::{Session, Verdict};

macro_rules! notifications {
    ($($name:ident = $method:literal),*) => {$(
        enum $name {}
        impl Notification for $name {
            type Params = Json;
            const METHOD: &'static str = $method;
        }
    )*};
}

notifications!(
    Told = "regreen/report",
    Previewed = "regreen/preview",
    Asked = "regreen/question",
    Moved = "regreen/moved",
    Judged = "regreen/verdict"
);

enum Reviewed {}

impl Request for Reviewed {
    type Params = Json;
    type Result = Json;
    const METHOD: &'static str = "regreen/review";
}

/// The whole of a repair's state, after each change to it.
pub async fn draw(session: &Session, repair: &Repair) {
    let Some(place) = repair.place.as_ref().filter(|_| session.capabilities().shows.reports) else { return };
    let stage = match repair.offers.first() {
        _ if repair.is_newly_specified => "specified",
        Some(offer) if offer.kind == Kind::Provisional => "provisional",
        _ if repair.has_a_verdict => "concluded",
        _ => "located",
    };
    let told = json!({
        "uri": place.uri,
        "test": repair.test.path,
        "root": Url::from_file_path(&place.project.spelled).ok(),
        "stage": stage,
        "report": json::repair(&repair.report, &place.project.root),
        "offers": offers(session, repair),
        "chosen": repair.in_view().map(|it| it.id),
        "question": repair.question().map(|it| question(repair, it)),
        "status": repair.status().name(),
        "news": repair.news(),
        "headline": repair.headline(),
        "actions": repair.actions(),
        "isBusy": repair.is_busy(),
    });
    session.client.send_notification::<Told>(told).await;
}

/// Asks for the diff of the offer in view to be opened.
pub async fn preview(session: &Session, repair: &Repair) {
    let Some((place, offer)) = repair.place.as_ref().zip(repair.in_view()) else { return };
    let previewed = json!({ "uri": place.uri, "test": repair.test.path, "id": offer.id, "offers": offers(session, repair) });
    session.client.send_notification::<Previewed>(previewed).await;
}

pub async fn ask(session: &Session, repair: &Repair, open: &Open) {
    session.client.send_notification::<Asked>(question(repair, open)).await;
}

/// `text` is the draft as it was approved.
pub async fn moved(session: &Session, draft: &Path, text: &str) {
    if session.capabilities().shows.reports {
        let moved = json!({ "uri": Url::from_file_path(draft).ok(), "text": text });
        session.client.send_notification::<Moved>(moved).await;
    }
}

pub async fn verdict(session: &Session, Verdict { project, report, is_stale, .. }: &Verdict) {
    if session.capabilities().shows.verdicts {
        let root = Url::from_file_path(&project.spelled).ok();
        let judged = json!({ "root": root, "report": json::gate(report), "isStale": is_stale });
        session.client.send_notification::<Judged>(judged).await;
    }
}

/// Waits for as long as the user takes. True if they approve.
pub async fn review(session: &Session, review: &Review) -> bool {
    let [before, after] = &review.sketch;
    let shown = json!({
        "name": review.case.name,
        "feature": review.feature(),
        "notes": review.report.notes,
        "before": before,
        "after": after,
    });
    session.client.send_request::<Reviewed>(shown).await.is_ok_and(|reply| reply["approved"] == true)
}

fn question(repair: &Repair, Open { id, question, is_skipped }: &Open) -> Json {
    let offers_of = |positions: &[usize]| {
        Vec::from_iter(positions.iter().filter_map(|at| Some(repair.offers.get(*at)?.id)))
    };
    json!({
        "uri": repair.place.as_ref().map(|it| &it.uri),
        "test": repair.test.path,
        "id": id,
        "text": question.text(),
        "choices": question.choices.iter().map(|it| it.result()).collect::<Json>(),
        "leadsTo": question.choices.iter().map(|it| json!(offers_of(&it.patches))).collect::<Json>(),
        "isSkipped": is_skipped,
    })
}

/// With the one that is applied, which a later repair may no longer offer.
fn offers(session: &Session, repair: &Repair) -> Json {
    let applied = repair.applied().filter(|applied| repair.offers.iter().all(|it| it.id != applied.id));
    repair.offers.iter().chain(applied).map(|it| describe(session, repair, it)).collect()
}

fn describe(session: &Session, repair: &Repair, offer: &Offer) -> Json {
    let file = |file: &FilePatch| {
        let open = offer.project.document(&session.documents, &file.path).map(|it| it.uri);
        let uri = open.or_else(|| Url::from_file_path(offer.project.spelled.join(&file.path)).ok());
        json!({ "uri": uri, "before": shown(&file.before), "after": shown(&file.after()) })
    };
    let standing = match repair.applied() {
        Some(applied) if applied.id == offer.id => "applied",
        None if offer.is_current => "current",
        _ => "stale",
    };
    json!({
        "id": offer.id,
        "kind": offer.kind.name(),
        "standing": standing,
        "summary": offer.patch.summary,
        "lines": offer.patch.changed_lines(),
        "evidence": offer.evidence(),
        "doubt": offer.patch.doubt,
        "votes": offer.patch.votes,
        "author": offer.patch.author,
        "gates": json::gates(&offer.patch.gates),
        "files": offer.patch.files.iter().map(file).collect::<Json>(),
    })
}
