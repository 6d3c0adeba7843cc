//! What a model or an agent has replied.

use serde::{Deserialize, Serialize};

use crate::budget::Usage;

#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub ending: Ending,
    /// The model or agent.
    pub author: String,
    /// The prompt as it was sent.
    pub asked: String,
    pub(crate) usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Complete,
    CutOff,
    Refused(String),
}

impl Ending {
    pub(crate) fn filtered() -> Self {
        Self::Refused("its content filter stopped the reply".into())
    }
}

impl Reply {
    /// For what an agent did, which costs none of the repair's tokens.
    pub fn of_an_agent(author: &str, asked: String, text: String) -> Self {
        Self { text, ending: Ending::Complete, author: author.into(), asked, usage: Usage::default() }
    }

    /// Its text without the thinking that some local models put first, or why it is of no use.
    pub fn answer(&self) -> Result<&str, String> {
        let thought = self.text.trim_start().strip_prefix("<think>");
        let text = thought.map_or(&*self.text, |rest| rest.split_once("</think>").unwrap_or_default().1);
        match &self.ending {
            Ending::Refused(why) => Err(format!("the model refused ({})", why.trim_end_matches('.'))),
            Ending::CutOff if text.trim().is_empty() => {
                Err("the model used up `max-output` before it wrote anything, and needs a higher limit"
                    .into())
            }
            Ending::CutOff => {
                Err("the reply was cut off at `max-output`: it needs fewer words or a higher limit".into())
            }
            Ending::Complete if text.trim().is_empty() => Err("the reply is empty".into()),
            Ending::Complete => Ok(text),
        }
    }
}
