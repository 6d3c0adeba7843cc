//! The models of the user's editor, which only the editor can ask.

use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use regreen_core::Cancel;
use serde_json::{Value as Json, json};

use crate::Fault;
use crate::budget::Budget;
use crate::prompt::Conversation;

/// The provider in such a model's name.
pub(crate) const EDITOR: &str = "editor";
const POLL: Duration = Duration::from_millis(10);

/// The model's text, or why the editor has none.
pub type Relayed = Result<String, String>;

#[derive(Clone)]
pub struct Relay {
    /// Is given `{model, messages}`, and must not wait.
    pub send: Arc<dyn Fn(Json) -> Receiver<Relayed> + Send + Sync>,
    /// In tokens, if the editor knows it.
    pub context: Option<usize>,
}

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

impl fmt::Debug for Relay {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str("Relay")
    }
}
