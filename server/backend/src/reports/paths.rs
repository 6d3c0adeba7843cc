//! From a path as a tool writes it to the project's file.

use std::collections::HashMap;
use std::path::Path;

use regreen_core::Frame;

use crate::lab::Lab;

#[derive(Default)]
pub struct Paths {
    /// What an absolute path into the project begins with.
    roots: Vec<String>,
    by_name: HashMap<String, Vec<String>>,
}

impl Paths {
    pub fn of(lab: &Lab, tree: &Path) -> Self {
        let roots = [tree, &lab.workspace().root].map(|root| format!("{}/", root.display()));
        Self::new(
            roots.into(),
            lab.snapshot()
                .files()
                .map(|(path, _)| path)
                .filter(|it| lab.snapshot().language_of(it).is_some()),
        )
    }

    pub fn new<'f>(roots: Vec<String>, files: impl Iterator<Item = &'f str>) -> Self {
        let mut by_name: HashMap<String, Vec<String>> = HashMap::new();
        files.for_each(|path| {
            by_name.entry(path.rsplit('/').next().unwrap_or(path).into()).or_default().push(path.into())
        });
        Self { roots, by_name }
    }

    /// A relative path may be from any folder, so its end will do if only one file has that.
    pub fn find(&self, path: &str) -> Option<&str> {
        let path = path.trim().trim_start_matches("file://");
        let path = self.roots.iter().find_map(|root| path.strip_prefix(root)).unwrap_or(path);
        let tail = path.rsplit("../").next()?.trim_start_matches("./");
        let known = self.by_name.get(tail.rsplit('/').next()?).filter(|_| !path.starts_with('/'))?;
        let mut alike =
            known.iter().filter(|it| Path::new(it).ends_with(tail) || Path::new(tail).ends_with(it));
        known
            .iter()
            .find(|it| **it == tail)
            .or_else(|| alike.next().filter(|_| alike.next().is_none()))
            .map(String::as_str)
    }

    /// Each `PATH:LINE` in a failure's text. Tools print the innermost first, and this gives it last.
    pub fn frames(&self, text: &str) -> Vec<Frame> {
        let frame = |word: &str| {
            let (path, rest) = word.trim_start_matches("file://").split_once(':')?;
            Some(Frame {
                file: self.find(path)?.into(),
                line: rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|it| *it > 0)?,
            })
        };
        let mut frames: Vec<Frame> =
            text.split(|c: char| c.is_whitespace() || "()[]'\",".contains(c)).filter_map(frame).collect();
        frames.dedup();
        frames.reverse();
        frames
    }
}
