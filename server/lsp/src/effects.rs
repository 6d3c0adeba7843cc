//! Carrying out what follows from the changes to the repairs, in their order.

use std::sync::Arc;

use regreen_core::state_folder;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::spawn_blocking;

use crate::repairs::{Effect, Offer};
use crate::session::{Batch, Purpose, Session};
use crate::{diagnostics, jobs, plugin};

pub async fn carry_out(session: Arc<Session>, mut batches: UnboundedReceiver<Batch>) {
    while let Some((effects, done)) = batches.recv().await {
        for effect in effects {
            match effect {
                // The patch is where the user wants it, whether or not the history hears of that.
                Effect::NoteTaken(Offer { run, project, patch, .. }) => {
                    let note = move || {
                        run.map(|run| regreen_api::note_taken(&state_folder(), &project.root, run, &patch))
                    };
                    let _ = spawn_blocking(note).await;
                }
                Effect::NoteTakenBack(Offer { run, project, targets, .. }) => {
                    let note = move || {
                        run.map(|run| {
                            regreen_api::note_taken_back(&state_folder(), &project.root, run, &targets)
                        })
                    };
                    let _ = spawn_blocking(note).await;
                }
                Effect::Mark(file) => diagnostics::publish(Arc::clone(&session), file).await,
                Effect::Draw(repair) => plugin::draw(&session, &repair).await,
                Effect::Say(level, message) => session.say(level, &message).await,
                Effect::Cancel(id) => session
                    .state()
                    .jobs
                    .extract_if(.., |job| job.id == id)
                    .for_each(|job| job.cancel.cancel()),
                Effect::RepairAgain(uri, test) => {
                    jobs::start(Arc::clone(&session), Purpose::Repair, uri, test)
                }
            }
        }
        let _ = done.send(());
    }
}
