//! Asking the editor's own model.

use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use regreen_core::Cancel;
use serde_json::{Value as Json, json};

use crate::Fault;
use crate::budget::Budget;
use crate::conversation::Conversation;
use crate::relay::{Relay, Relayed};

const POLL: Duration = Duration::from_millis(10);

impl Relay {
    pub(crate) fn ask(
        &self,
        model: &str,
        conversation: &Conversation,
        deadline: Instant,
        cancel: &Cancel,
    ) -> Result<Relayed, Fault> {
        let turns = [("system", &*conversation.system)].into_iter().chain(conversation.turns());
        let messages: Json =
            turns.map(|(role, content)| json!({ "role": role, "content": content })).collect();
        let reply = (self.send)(json!({ "model": model, "messages": messages }));
        while Instant::now() < deadline {
            match reply.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => cancel.check().map_err(|_| Fault::Cancelled)?,
                reply => return reply.map_err(|_| Fault::Cancelled),
            }
        }
        Err(Budget::out_of_time())
    }
}
