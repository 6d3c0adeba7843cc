//! The wire formats that providers speak.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}
