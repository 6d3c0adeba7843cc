//! The models of the user's editor, which only the editor can ask.

use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use serde_json::Value as Json;

/// The provider in such a model's name.
pub(crate) const EDITOR: &str = "editor";

/// The model's text, or why the editor has none.
pub type Relayed = Result<String, NoAnswer>;

pub struct NoAnswer {
    pub why: String,
    /// The user has not allowed it.
    pub lacks_consent: bool,
}

#[derive(Clone)]
pub struct Relay {
    /// Is given `{model, messages}`, and must not wait.
    pub send: Arc<dyn Fn(Json) -> Receiver<Relayed> + Send + Sync>,
    /// In tokens, if the editor knows it.
    pub context: Option<usize>,
}

impl fmt::Debug for Relay {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str("Relay")
    }
}
