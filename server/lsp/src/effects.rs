//! Carrying out what follows from the changes to the repairs, in their order.

use std::sync::Arc;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::spawn_blocking;

use crate::repairs::Effect;
use crate::session::{Batch, Purpose, Session};
use crate::{diagnostics, jobs, plugin};

pub async fn carry_out(session: Arc<Session>, mut batches: UnboundedReceiver<Batch>) {
    while let Some((effects, done)) = batches.recv().await {
        for effect in effects {
            match effect {
                Effect::NoteTaken(_) | Effect::NoteTakenBack(_) => {
                    let session = Arc::clone(&session);
                    let _ = spawn_blocking(move || session.fates.write()).await;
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
