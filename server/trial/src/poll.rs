//! What regreen and a worker say to each other to compare candidates on generated inputs.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Batch, Result, Worker};

/// A call, in a form that only the runtime reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input(pub(crate) String);

/// Where inputs come from: the calls that these tests make into these files.
#[derive(Clone, Debug, Serialize)]
pub struct Seeds {
    pub tests: Vec<String>,
    pub files: Vec<String>,
    /// A call counts if it runs a function of one of these names, or if there are none.
    pub functions: Vec<String>,
    /// For all the tests.
    #[serde(skip)]
    pub seconds: f64,
}

/// What is done with each candidate, and what that gives a list of.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step<'s> {
    /// [`Input`].
    Inputs(&'s Seeds),
    /// A text that is the same for equal results, or `None` for an input on which it breaks down.
    Outcomes { inputs: &'s [Input] },
    /// [`Input`].
    Smaller { inputs: [&'s Input; 1] },
    /// [`Words`], or `None` for a call or a result that cannot be written.
    Words { inputs: &'s [Input] },
}

/// A call and its result as code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Words {
    pub input: String,
    /// The same for a reader, if that is shorter.
    pub shown: Option<String>,
    /// Where that code runs, and the names that it takes from there.
    pub module: String,
    pub imports: Vec<String>,
    /// Outside Python, the steps that lead up to the call.
    #[serde(default)]
    pub given: Vec<crate::Action>,
    /// A value, or the type of an error.
    pub result: String,
    /// The same for results that a test would take as equal.
    pub key: String,
    pub raises: bool,
    /// Right code may differ from it by rounding.
    pub is_inexact: bool,
}

impl Input {
    pub fn size(&self) -> usize {
        self.0.len()
    }
}

impl Worker<'_> {
    /// `None` for a candidate that cannot be swapped in. A list ends early where a candidate kills its process.
    pub fn poll<T: DeserializeOwned>(&mut self, batch: &Batch, step: Step) -> Result<Vec<Option<Vec<T>>>> {
        #[derive(Deserialize)]
        struct Reply<T> {
            candidates: Vec<Option<Vec<T>>>,
        }
        if let Some(it) = self.switched() {
            let answer = crate::timed(format_args!("worker: poll"), || it.poll(batch, step))?;
            return Ok(serde_json::from_value(answer).unwrap_or_default());
        }
        let seconds = if let Step::Inputs(seeds) = step { seeds.seconds } else { 0.0 };
        let mut request = json!(step);
        (request["units"], request["candidates"], request["seconds"]) =
            (json!(batch.units), json!(batch.candidates), seconds.into());
        let reply: Reply<T> = self.ask("poll", &request, (2.0 + seconds) * batch.candidates.len() as f64)?;
        self.restore_tree()?;
        Ok(reply.candidates)
    }
}
