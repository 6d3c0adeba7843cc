//! Prompts and their replies as files, so that a run can be repeated, or answered by other means.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use regreen_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::budget::Usage;
use crate::conversation::tokens_in;
use crate::{Ending, Fault, Reply};

const FORMAT: &str = "1";
const FORMAT_FILE: &str = "regreen-recording";
const LARGEST_REPLY: u64 = 8 << 20;

#[derive(Clone, Debug)]
pub struct Recording {
    folder: PathBuf,
}

/// What a reply's text does not say. A reply that a person wrote needs none.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Facts {
    author: Option<String>,
    ending: Ending,
    /// Of the prompt and of the reply.
    tokens: Option<[usize; 2]>,
}

impl Recording {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        let marker = folder.join(FORMAT_FILE);
        match fs::read_to_string(&marker) {
            Ok(format) if format.trim() == FORMAT => {}
            Ok(format) => {
                return Err(Error::Usage(format!(
                    "{} is a recording in format {}, and this regreen reads {FORMAT}. Upgrade regreen.",
                    folder.display(),
                    format.trim()
                )));
            }
            // A folder that cannot be written can still be replayed.
            Err(_) => drop(fs::write(&marker, format!("{FORMAT}\n"))),
        }
        Ok(Self { folder: folder.canonicalize().map_err(Error::io("open", folder))? })
    }

    pub fn keep(&self, name: &str, reply: &Reply) -> Result<()> {
        let Usage { input, output, is_estimate, .. } = reply.usage;
        let tokens = (!is_estimate).then_some([input, output]);
        let facts = Facts { author: Some(reply.author.clone()), ending: reply.ending.clone(), tokens };
        self.keep_prompt(name, &reply.asked)?;
        self.write(name, "json", &serde_json::to_string(&facts).expect("facts are plain data"))?;
        self.write(name, "reply.md", &reply.text)
    }

    pub fn keep_prompt(&self, name: &str, prompt: &str) -> Result<()> {
        self.write(name, "prompt.md", prompt)
    }

    pub fn has_a_reply(&self, name: &str) -> bool {
        self.file(name, "reply.md").exists()
    }

    /// Whether the question has been put, with or without a reply.
    pub fn has(&self, name: &str) -> bool {
        self.has_a_reply(name) || self.file(name, "prompt.md").exists()
    }

    /// Whether any question whose name begins so has a reply.
    pub fn has_replies_to(&self, start: &str) -> bool {
        let mut names = self.folder.read_dir().into_iter().flatten().flatten().map(|it| it.file_name());
        names.any(|it| it.to_str().is_some_and(|it| it.starts_with(start) && it.ends_with(".reply.md")))
    }

    pub fn reply_to(&self, name: &str, asked: String) -> Result<Reply, Fault> {
        let text =
            self.read(name, "reply.md")?.ok_or_else(|| Fault::Unanswered(self.file(name, "prompt.md")))?;
        let facts = self.read(name, "json")?.map(|facts| serde_json::from_str(&facts)).transpose();
        let Facts { author, ending, tokens } =
            facts.map_err(|error| self.unreadable(name, "json", &error.to_string()))?.unwrap_or_default();
        let [input, output] = tokens.unwrap_or([tokens_in(&asked), tokens_in(&text)]);
        let usage = Usage { input, cached: 0, output, is_estimate: tokens.is_none() };
        Ok(Reply {
            text,
            ending,
            author: author.unwrap_or_else(|| "the replayed model".into()),
            asked,
            usage,
        })
    }

    fn read(&self, name: &str, ending: &str) -> Result<Option<String>, Fault> {
        let (file, refuse) =
            (self.file(name, ending), |problem: &str| self.unreadable(name, ending, problem));
        if fs::metadata(&file).is_ok_and(|found| found.len() > LARGEST_REPLY) {
            return Err(refuse(&format!("it is over {} MB", LARGEST_REPLY >> 20)));
        }
        match fs::read_to_string(&file) {
            Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(refuse("it must be saved as UTF-8")),
            Err(error) => Err(refuse(&error.to_string())),
        }
    }

    fn unreadable(&self, name: &str, ending: &str, problem: &str) -> Fault {
        let file = self.file(name, ending);
        Fault::Failed(format!("{} cannot be replayed: {problem}. Correct it, or remove it.", file.display()))
    }

    fn write(&self, name: &str, ending: &str, text: &str) -> Result<()> {
        let file = self.file(name, ending);
        fs::write(&file, regreen_core::secrets::redact(text)).map_err(Error::io("write", &file))
    }

    fn file(&self, name: &str, ending: &str) -> PathBuf {
        self.folder.join(format!("{name}.{ending}"))
    }
}
