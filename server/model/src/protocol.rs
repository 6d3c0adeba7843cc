//! The wire formats that providers speak.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    /// Chat completions.
    OpenAi,
    /// OpenAI's Responses API.
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

impl Protocol {
    /// That of each provider that is built in.
    pub const OF_PROVIDERS: [(&str, Self); 4] = [
        ("openai", Self::OpenAi),
        ("anthropic", Self::Anthropic),
        ("gemini", Self::Gemini),
        ("ollama", Self::Ollama),
    ];

    pub fn of_provider(name: &str) -> Option<Self> {
        Self::OF_PROVIDERS.into_iter().find(|it| it.0 == name).map(|it| it.1)
    }

    pub fn home(self) -> &'static str {
        match self {
            Self::OpenAi | Self::Responses => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/",
            Self::Gemini => "https://generativelanguage.googleapis.com/",
            Self::Ollama => "http://127.0.0.1:11434/",
        }
    }

    pub fn url_variable(self) -> &'static str {
        match self {
            Self::OpenAi | Self::Responses => "OPENAI_BASE_URL",
            Self::Anthropic => "ANTHROPIC_BASE_URL",
            Self::Gemini => "GOOGLE_GEMINI_BASE_URL",
            Self::Ollama => "OLLAMA_HOST",
        }
    }

    /// The first that is set counts.
    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::OpenAi | Self::Responses => &["OPENAI_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY", BEARER_TOKEN],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Self::Ollama => &[],
        }
    }
}

/// Anthropic takes this one in another header than its keys.
pub(crate) const BEARER_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
