//! What a plug-in hears beyond LSP, if it says that it shows it.

use regreen_api::{FilePatch, Report, json};
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::Url;
use tower_lsp::lsp_types::notification::Notification;

use crate::session::{Job, Offer, Project, Session, shown};

macro_rules! notifications {
    ($($name:ident = $method:literal),*) => {$(
        enum $name {}
        impl Notification for $name {
            type Params = Json;
            const METHOD: &'static str = $method;
        }
    )*};
}

notifications!(Told = "regreen/report", Previewed = "regreen/preview", Asked = "regreen/question");

/// `stage` is `located`, `provisional`, `specified` or `concluded`.
pub async fn report(
    session: &Session,
    job: &Job,
    project: &Project,
    stage: &str,
    report: &Report,
    offers: &[Offer],
) {
    if session.capabilities().shows.reports {
        let told = json!({
            "uri": job.uri,
            "test": job.test.path,
            "root": Url::from_file_path(&project.spelled).ok(),
            "stage": stage,
            "report": json::repair(report, &project.root),
            "offers": offers.iter().map(|it| describe(session, it)).collect::<Json>(),
        });
        session.client.send_notification::<Told>(told).await;
    }
}

pub async fn preview(session: &Session, offer: &Offer) {
    let offers: Vec<Offer> =
        session.state().offers.iter().filter(|it| it.test == offer.test).cloned().collect();
    let previewed = json!({
        "uri": offer.uri,
        "test": offer.test.path,
        "id": offer.id,
        "offers": offers.iter().map(|it| describe(session, it)).collect::<Json>(),
    });
    session.client.send_notification::<Previewed>(previewed).await;
}

pub async fn question(session: &Session, job: &Job, id: u64, text: &str, choices: &[String]) {
    let asked = json!({ "uri": job.uri, "test": job.test.path, "id": id, "text": text, "choices": choices });
    session.client.send_notification::<Asked>(asked).await;
}

fn describe(session: &Session, offer: &Offer) -> Json {
    let file = |file: &FilePatch| {
        let open = offer.project.document(session, &file.path).map(|it| it.uri);
        let uri = open.or_else(|| Url::from_file_path(offer.project.spelled.join(&file.path)).ok());
        json!({ "uri": uri, "before": shown(&file.before), "after": shown(&file.after()) })
    };
    json!({
        "id": offer.id,
        "summary": offer.patch.summary,
        "evidence": offer.evidence(),
        "doubt": offer.patch.doubt,
        "votes": offer.patch.votes,
        "author": offer.patch.author,
        "gates": json::gates(&offer.patch.gates),
        "files": offer.patch.files.iter().map(file).collect::<Json>(),
    })
}
